//! Weights in a file beside the spec.

use itertools::Itertools;

use super::*;
use crate::*;

/// The weights that a file gives a neuron of two inputs, with `;` between rows and in brackets if it is a layer.
pub(super) fn weights(name: &str, contents: impl AsRef<[u8]>) -> Result<String, String> {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join(name), contents).unwrap();
    let text = format!(
        "outputs = ['y']\ninputs.x = 'u2[2]'\nneurons.y = {{ kind = 'tlu', inputs = ['x'], weights = '{name}' }}"
    );
    let spec = parse(&text, folder.path().join("spec.toml")).map_err(|error| error.to_string())?;
    let Some(Neuron::Tlu(tlu)) = named(&spec, "y").as_neuron() else { unreachable!() };
    let rows = tlu.sums.weights.iter().map(|row| row.iter().map(format_number).join(" ")).join("; ");
    Ok(if named(&spec, "y").is_vector { format!("[{rows}]") } else { rows })
}

pub(super) fn npy(dtype: &str, by_column: &str, shape: &str, data: &[u8]) -> Vec<u8> {
    let header = format!("{{'descr': '{dtype}', 'fortran_order': {by_column}, 'shape': ({shape}), }}\n");
    [b"\x93NUMPY\x01\x00", &(header.len() as u16).to_le_bytes()[..], header.as_bytes(), data].concat()
}

#[test]
fn an_npy_file_gives_the_exact_values() {
    for (file, expected) in [
        (
            npy("<f4", "False", "2,", [0.1f32, -2.0].map(f32::to_le_bytes).as_flattened()),
            "0.100000001490116119384765625 -2",
        ),
        (npy(">f8", "False", "1, 2", [0.5f64, 1e18].map(f64::to_be_bytes).as_flattened()), "[0.5 1000000000000000000]"),
        (npy("<f2", "False", "2,", &[0x00, 0xbe, 0x01, 0x00]), "-1.5 0.000000059604644775390625"),
        (npy("|i1", "True", "3, 2", &[1, 2, 3, 255, 254, 128]), "[1 -1; 2 -2; 3 -128]"),
        (npy("<u2", "False", "2,", &[255, 255, 0, 1]), "65535 256"),
    ] {
        assert_eq!(weights("w.npy", file).unwrap(), expected);
    }
}

#[test]
fn a_text_file_is_read_as_people_save_it() {
    for text in
        ["1,-0.5\n2,3", "\u{feff}1;-0,5\r\n;\r\n2,0;3\r\n", "# w\n1.0e+00 -5.0e-01\n2  3\n", "\"1\"\t-.5\t\n2\t3\t\n"]
    {
        assert_eq!(weights("w.csv", text).unwrap(), "[1 -0.5; 2 3]", "{text:?}");
    }
    assert_eq!(weights("w.CSV", "1, 1/3\n").unwrap(), "1 1/3");
}

#[test]
fn a_bad_file_is_explained() {
    for (name, contents, expected) in [
        ("w.csv", b"a,b\n1,2".to_vec(), "line 1, column 1: `a` is not a finite number"),
        ("w.csv", b"1,2\n\n3".to_vec(), "line 3 has 1 number, but the first row has 2"),
        ("w.csv", b"1,234\t2".to_vec(), "decimals or thousands"),
        ("w.csv", b"1,2,3\n4,5,6".to_vec(), "transposed"),
        ("w.csv", Vec::new(), "no numbers"),
        ("w.npy", b"PK".to_vec(), "not a .npy file"),
        ("w.npy", npy("<i4", "False", "2,", &[0; 7]), "needs 8 bytes, but it has 7"),
        ("w.npy", npy("<f4", "False", "2,", &[255; 8]), "[0, 0] is not finite"),
        ("w.npy", npy("|O", "False", "2,", &[]), "dtype is `|O`"),
        ("w.npy", npy("|u1", "False", "1, 1, 2", &[0; 2]), "shape is [1, 1, 2]"),
        ("w.npy", npy("|u1", "False", "99999999999, 99999999999", &[]), "past the limit"),
    ] {
        let message = weights(name, contents).unwrap_err();
        assert!(message.contains(expected) && message.contains("spec.toml:3"), "{message}");
    }
}
