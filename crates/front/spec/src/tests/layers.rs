//! Shapes, and the files and errors of convolutions, pools and additions.

use itertools::Itertools;

use super::files::npy;
use super::*;
use crate::*;

fn text(input: &str, keys: &str) -> String {
    format!("outputs = ['y']\ninputs.x = '{input}'\nneurons.y = {{ {keys} }}")
}

#[test]
fn shapes_follow_from_references_and_windows() {
    for (input, keys, shape) in [
        ("u2[49,10,2]", "inputs = ['x'], kernel = [10, 4], stride = 2, padding = 'same'", &[25, 5, 2][..]),
        ("u2[9]", "inputs = ['x'], kernel = 2, dilation = 3, stride = 1, padding = [[2, 0]]", &[8, 1]),
        ("u2[3,4,6]", "inputs = ['x'], kernel = 2, channels_first = true", &[2, 3, 3]),
        ("u2[3]", "inputs = ['prev(x, 1..9)'], kernel = 3, ceil_mode = true", &[3, 3]),
        ("u2[4]", "inputs = ['x'], kernel = 2, padding = [[0, 1]], ceil_mode = true", &[2, 1]),
        ("u2[6]", "inputs = ['x', 'x'], shape = [2, 3, 2]", &[1, 1, 2]),
    ] {
        let spec = parsed(&text(input, &format!("kind = 'max-pool', {keys}")));
        assert_eq!(named(&spec, "y").shape(), shape, "{keys}");
    }
}

#[test]
fn a_layer_may_come_before_the_one_whose_shape_it_takes() {
    let chain =
        (0..3000).map(|at| format!("neurons.n{at} = {{ kind = 'add', operands = ['n{}'] }}", at + 1)).join("\n");
    let spec = parsed(&format!("outputs = ['n0']\ninputs.n3000 = 'u2[2,1]'\n{chain}"));
    assert_eq!(named(&spec, "n0").shape(), [2, 1]);
}

#[test]
fn padding_widens_a_port_only_where_there_is_some() {
    let conv = "kind = 'conv', inputs = ['x'], kernel = 2, weights = [[1, 1]], pad_value = -9";
    let port = |keys: &str| parsed(&text("u2[4]", keys)).port_type(SignalId(1));
    assert_eq!(port(conv), Some(Type::Unsigned(3)));
    assert_eq!(port(&format!("{conv}, padding = 1")), Some(Type::Signed(6)));
}

#[test]
fn slips_are_explained() {
    let conv = |keys: &str| format!("kind = 'conv', inputs = ['x'], {keys}");
    let pool = |keys: &str| format!("kind = 'average-pool', inputs = ['x'], {keys}");
    for (input, keys, cause) in [
        ("u2[4,4]", conv("kernel = [2, 2], weights = [[1, 1, 1, 1]]"), "a grey image is `[height, width, 1]`"),
        ("u2[4,4,2]", conv("kernel = 2, weights = [[1, 1, 1, 1]]"), "4 taps of 2 channels"),
        ("u2[4,3]", conv("kernel = 2, weights = [[[1, 1], [1, 1], [1, 1]]]"), "from PyTorch"),
        ("u2[4,2]", conv("kernel = 2, weights = [[[1, 1], [1]]]"), "the first like it has 2"),
        ("u2[4,3]", conv("kernel = 1, groups = 2, weights = [[1], [1]]"), "must divide both 3 input channels"),
        ("u2[4]", conv("kernel = 3, dilation = 2, weights = [[1, 1, 1]]"), "spans 5 places"),
        ("u2[4]", conv("kernel = 1, stride = 0, weights = [[1]]"), "at least 1"),
        ("u2[4]", conv("weights = [[1]]"), "`kernel` is missing"),
        ("u2[1,4,4,1]", conv("kernel = 1, weights = [[1]]"), "no window slides over the shape [1, 4, 4, 1]"),
        ("u2[4]", pool("shape = [5, 1]"), "gives 4 values, but the shape is [5, 1]"),
        ("u2[4]", pool("kernel = 2, padding = 2, output = 'u2'"), "wholly on the padding"),
        ("u2[4]", pool("kernel = 2"), "can be fractional"),
        ("u2[4]", pool("zero_point = 1"), "needs an `output` type"),
        ("u2[4]", pool("output = 'u2', clamp = [1, 4]"), "within `u2`"),
        ("u2[4]", pool("activation = 'tanh', scale = 3, output = 'i3', round = 'double'"), "`floor` or `nearest`"),
        ("u2[4]", pool("kernel = 1, padding = 99999999999999999999"), "1 to 8000000 places"),
        ("u2[1000,1000,1]", pool("kernel = 500, stride = 1"), "2000000000 products"),
        ("u2[2000,2000,1]", pool(""), "the limit is 1000000"),
        ("u2[4]", "kind = 'max-pool', inputs = ['x', 'x']".into(), "`shape` is missing"),
        ("u2[4]", "kind = 'add', operands = ['x', 'x[0..3]']".into(), "this operand has 3 values"),
        ("u2[4]", "kind = 'add', operands = [{ inputs = ['x'], scale = 2 }]".into(), "only with `round`"),
        ("u2[4]", "kind = 'add', operands = ['prev(y)', 'x'], output = 'u4'".into(), "give it a `shape`"),
        ("bit", "kind = 'kobylarz-bradley', terms = [[1, 'x']], score = true, threshold = 1".into(), "does not apply"),
        ("u2", "kind = 'kobylarz-bradley', terms = [[1, 'x']], score = true".into(), "needs bits"),
    ] {
        let message = parse(&text(input, &keys), "net.toml").unwrap_err().to_string();
        assert!(message.contains(cause) && message.contains("net.toml:"), "{message}");
    }
}

#[test]
fn filters_come_from_a_file_in_either_order_of_storage() {
    let folder = tempfile::tempdir().unwrap();
    let conv = |weights| text("u2[4,3]", &format!("kind = 'conv', inputs = ['x'], kernel = 2, weights = {weights}"));
    let wanted = parse(&conv("[[0, 1, 2, 3, 4, 5], [6, 7, 8, 9, 10, 11]]"), "net.toml").unwrap();
    let (by_row, by_column) = ([0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11], [0, 6, 3, 9, 1, 7, 4, 10, 2, 8, 5, 11]);
    for (order, data) in [("False", by_row), ("True", by_column)] {
        std::fs::write(folder.path().join("w.npy"), npy("|i1", order, "2, 2, 3", &data)).unwrap();
        assert!(parse(&conv("'w.npy'"), folder.path().join("net.toml")).unwrap() == wanted, "{order}");
    }
}

#[test]
fn large_arrays_go_in_files_that_read_back_exactly() {
    for (weight, dtype) in
        [("-128", "i1"), ("128", "i2"), ("-1e10", "i8"), ("0.5", "f4"), ("8589934592.5", "f8"), ("0.1", "")]
    {
        let conv =
            format!("kind = 'conv', inputs = ['x'], kernel = 3, weights = [[{weight}, {}]]", ["1"; 1199].join(", "));
        let spec =
            parsed(&format!("{}\nneurons.Y = {{ {conv} }}", text("u2[3,400]", &format!("{conv}, output = 'i8'"))));
        let (Files { toml, arrays }, folder) = (spec.to_files("my net"), tempfile::tempdir().unwrap());
        let files = [("my net.toml".to_owned(), toml.into_bytes())].into_iter().chain(arrays).collect_vec();
        files.iter().for_each(|(name, bytes)| std::fs::write(folder.path().join(name), bytes).unwrap());
        let loaded = load(folder.path().join("my net.toml")).unwrap();
        assert!(loaded == spec);
        assert_eq!(loaded.files(), files.iter().map(|(name, _)| folder.path().join(name)).collect_vec());
        assert!(files.iter().map(|(name, _)| name.to_lowercase()).all_unique());
        assert_eq!(files.len(), if dtype.is_empty() { 1 } else { 3 });
        assert!(files[1..].iter().all(|(_, bytes)| bytes[21..24] == *format!("<{dtype}").as_bytes()), "{weight}");
    }
}
