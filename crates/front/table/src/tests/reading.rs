//! Dialects, numbers, faults and outputs.

use super::*;

#[test]
fn every_spelling_of_a_table_gives_the_same_rows() {
    for text in [
        "skin_rash,x[0],x[1]\n1,-3,100\n0,7,0",
        "\u{feff}skin_rash,x[0],x[1]\r\n1,-3,100\r\n0,7,0\r\n",
        "skin_rash,x[0],x[1]\r1,-3,100\r0,7,0\r",
        "\n\nskin_rash,x[0],x[1]\n\n1,-3,100\n,,\n  \n0,7,0\n\n",
        "skin_rash;x[0];x[1]\n1,0;-3,0;100,0\n0,0;7,00;0,0\n",
        "sep=;\nskin_rash;x[0];x[1]\n1;-3;100\n0;7;0\n",
        "skin_rash\tx[0]\tx[1]\nYES\t\u{2212}3\t1e2\nfalse\t+7\t0,0\n",
        "  skin_rash  x[0] \tx[1] \n  1   -3 100\n 0 7 0  \n",
        "\"skin_rash\" \"x[0]\" \"x[1]\" \"a note\"\n1 -3 100 \"a b\"\n0  7 0 \"\"  \n",
        " Skin Rash , X [0],x[1],\n1.0, -3 ,100.000,\n0,7,-0\n",
        "# skin_rash,x[0],x[1]\n1,-3,100\n0,7,0\n",
        "# made today\n# by hand, quickly\nskin_rash,x[0],x[1]\n1,-3,100\n0,7,0\n",
        "Ward 7\n\nPrinted,today\nskin_rash,x[0],x[1]\n1,-3,100\n0,7,0\n",
        "Ward 7,,\n,,\nskin_rash,x[0],x[1]\n1,-3,100\n0,7,0\n",
        ",x[1],note,x[0],skin_rash\n0,\"100\", \"a, \"\"b\"\"\nc\",-3,1\n1,0,5\" tall,7,0\n",
        "\"skin_rash\" \"x[0]\" \"x[1]\"\n\"1\" 1 -3 100\n\"4\" 0 7 0\n",
        "Ward 7\nskin_rash\tx[0]\tx[1]\nAnn\t1\t-3\t100\nBen\t0\t7\t0\n",
        "skin_rash,x[0],x[1]\n100%,-300 %,100\n0%,7,0\n",
    ] {
        assert_eq!(read(PLAIN, text), CLEAN, "{text:?}");
        let utf16 = "\u{feff}".encode_utf16().chain(text.trim_start_matches('\u{feff}').encode_utf16());
        assert_eq!(read(PLAIN, utf16.flat_map(u16::to_le_bytes).collect::<Vec<_>>()), CLEAN, "{text:?}");
    }
    let options = Options { no_header: true, skip_lines: 1, ..Options::default() };
    assert_eq!(read_with(PLAIN, "Ward 7\n1,-3,100\n0,7,0\n", &options).unwrap(), CLEAN);
}

#[test]
fn a_fault_is_named_with_its_place() {
    for (rows, wanted) in [
        ("1,2,3\r\n\r\n1,128,3", "rows.csv, line 4 (row 2), column `x[0]`: `128` does not fit `x[0]`, of type i8"),
        ("2,2,3", "`2` does not fit `skin_rash`"),
        ("1,2,99999999999999999999999", "does not fit"),
        ("1,2.5,3", "`2.5` is not a whole number"),
        ("1,2.000000000000000000001,3", "is not a whole number"),
        ("1,,3", "column `x[0]`: the cell is blank"),
        ("1,NaN,3", "`NaN` is a missing value"),
        ("1,yes,3", "`yes` is not a number"),
        ("1,1e999999999,3", "limit"),
        ("1,\"1,000\",3", "--decimal"),
        ("1,2,3\n1,2\n1,2,3", "line 3: the row has 2 cells, but the table has 3 columns"),
        ("1,2,3\n1,2,5,3\n1,2,3", "line 3: the row has 4 cells"),
        ("1,2,3,4\n1,2,3,4\n1,2,3,4", "line 2: the row has 4 cells"),
        ("1,2,3\n1,2,\"3\n1,2,3", "line 3: a quote opens here"),
        ("1,2,\"\n0,4,5\n1,2,\"\n", "line 2: a quote opens here and takes in the rows below"),
        ("1,45%,3", "`45%`, or 0.45, is not a whole number"),
    ] {
        assert_refused(PLAIN, format!("skin_rash,x[0],x[1]\n{rows}"), wanted);
    }
    assert_refused(PLAIN, "\n", "the table is empty");
    assert_refused(PLAIN, b"skin_rash,x[0],x[1],who\n1,2,3,Ren\xe9", "line 2: this is not UTF-8");
    assert_refused(PLAIN, "skin_rash,x[0],x1\n1,2,3", "no column `x[1]`; the header has `skin_rash`, `x[0]`, `x1`");
    assert_refused(PLAIN, "1,2,3\n1,2,3", "pass --no-header");
    assert_refused(PLAIN, "a,b,c,d\n1,2,3,4", "exactly 3 columns, not 4");
    assert_refused(PLAIN, "a,b,z\n1,2,3", "no column `skin_rash`");
    assert_refused(PLAIN, "skin_rash,x[0],x[1],x[0]\n1,2,3,4", "columns 2, 4 are all named `x[0]`");
    assert_refused("inputs.s = 'bipolar'", "s\n-1\n0", "line 3 (row 2), column `s`: `0` does not fit");
    assert_refused("inputs = { a = 'bit', A = 'bit' }", "a,b\n1,0", "no column `A`");
}

#[test]
fn thousands_are_never_taken_for_decimals() {
    let wide = "inputs = { a = 'i32', b = 'i32' }";
    assert_refused(wide, "a;b\n1.000;2", "--decimal");
    assert_refused(wide, "a\tb\n1,000\t2", "--decimal");
    let stated = |mark, text| read_with(wide, text, &Options { decimal: Some(mark), ..Options::default() });
    assert_eq!(stated(DecimalMark::Comma, "a;b\n-1.234.567,0;2,000").unwrap(), [[-1234567, 2]]);
    assert_eq!(stated(DecimalMark::Point, "a\tb\n1,000\t2.000").unwrap(), [[1000, 2]]);
    assert!(stated(DecimalMark::Point, "a\tb\n1,000,0\t2").is_err());
}

#[test]
fn recorded_columns_become_inputs() {
    let inputs = "inputs = { t = 'u4', hot = 'bipolar', colour = 'bit[2]' }
        columns.t = { source = 'Temp (C)', scale = 2, offset = -70, clamp = [0, 15] }
        columns.hot = { source = 'Temp (C)', threshold = 37.1 }
        columns.colour = { source = { name = 'c', occurrence = 2 }, categories = ['red', '1'] }";
    let text = "c;Temp (C);c\n1;37,1;Red\nred;37,099999999999999999999;1,0\n?;99;red\n";
    assert_eq!(read(inputs, text), [[4, 1, 1, 0], [4, -1, 0, 1], [15, 1, 1, 0]]);
    assert_refused(
        inputs,
        "c;Temp (C);c\n1;37;rde",
        "column 3: `rde` is none of the spec's categories, which are `red`, `1`",
    );
    assert_refused(inputs, "t,hot,colour[0],colour[1]\n1,1,1,1", "--raw");
    assert_refused("inputs.t = 'u4'\ncolumns.t.scale = 2", "t\n8", "`8` scales to `16`, which does not fit `t`");
    let numbered = "inputs.x = 'u4[2]'\ncolumns.x.source = [3, 1]";
    assert_eq!(read(numbered, "1 a 2\n3 b 4"), [[2, 1], [4, 3]]);
}

#[test]
fn steps_are_met_exactly() {
    let inputs = "inputs.x = 'i4'\ncolumns.x = { first = -1, steps = [-0.1, 0, 0.3, 0.30000000000000000001] }";
    let cells = "x\n-5\n-0.100000000000000001\n-0.1\n0\n0.29999999999999999\n3.000000000000000000e-01\n0.31";
    assert_eq!(read(inputs, cells).concat(), [-1, -1, 0, 1, 1, 2, 3]);
}

#[test]
fn scaling_rounds_exactly_in_every_mode() {
    let cells: Vec<String> = (-45..45)
        .flat_map(|n| {
            [
                format!("{n}e-1"),
                format!("{n}.25"),
                format!("{n}.4999999999999999"),
                format!("{n}.00000000000000000000001"),
            ]
        })
        .collect();
    for &(word, rounding) in Rounding::ALL {
        for scale in ["0.5", "-2.5", "0.333333333333333333333333333333333333333"] {
            let inputs =
                format!("inputs.x = 'i16'\ncolumns.x = {{ scale = {scale}, offset = 0.25, round = '{word}' }}");
            let exact = |cell: &String| parse_number(cell).unwrap() * parse_number(scale).unwrap();
            let wanted = cells.iter().map(|cell| rounding.apply(&(exact(cell) + Number::ONE / Int::from(4))));
            let rows = read(&inputs, format!("x\n{}", cells.join("\n")));
            assert!(wanted.eq(rows.concat().into_iter().map(Int::from)), "{word} {scale}");
        }
    }
}

fn written(decode: &str, raw: bool, rows: &[i64]) -> String {
    let mut writer = Writer::new(&spec(&format!("{PLAIN}\n{decode}")), raw);
    String::from_utf8([writer.header(), writer.rows(rows)].concat()).unwrap()
}

const DECODE: &str =
    "decode.y = { column = 'kind', one_of = ['a, b', '=1+1'] }\ndecode.z = { scale = 0.1, offset = 0.2 }";

#[test]
fn outputs_are_shown_as_the_spec_says_and_names_stay_text() {
    let rows = [1, 0, 1, 0, 1, 0, 1, 1, 0, 0, 0, 0];
    assert_eq!(written(DECODE, false, &rows), "kind,z\n\"a, b\",0.3\n'=1+1,0.2\nunknown,0.2\nunknown,0.2\n");
    assert_eq!(written(DECODE, true, &rows[..3]), "y[0],y[1],z\n1,0,1\n");
    assert_eq!(written("decode.z.classes = ['-', '+']", false, &rows[..6]), "y[0],y[1],z\n1,0,+\n0,1,-\n");
}

#[test]
fn expected_columns_catch_a_wrong_output() {
    let check = |decode: &str, text: &str| {
        let mut table = table(text, &Options::default())?;
        let expected = Expected::bind(&spec(&format!("{PLAIN}\n{decode}")), &table, false)?;
        expected.check(&table.next_row()?.unwrap(), &[1, 0, 1].map(Int::from))
    };
    for (decode, text) in [("", "y[0],y[1],z\nyes,0.0,"), ("", "z\n1"), (DECODE, "kind;z\nA, B;0,30001")] {
        check(decode, text).unwrap();
    }
    for (decode, text, wanted) in [
        ("", "y[0],y[1],z\n1,1,1", "column `y[1]`: expected `1`, but the result is `0`"),
        ("", "y[0],z\n1,1", "no column `y[1]`"),
        ("", "x\n1", "no column `y[0]`, `y[1]`, `z`"),
        (DECODE, "kind\nc", "expected `c`, but the result is `a, b`"),
        (DECODE, "z\n0.2", "expected `0.2`, but the result is `0.3`"),
    ] {
        let message = check(decode, text).unwrap_err().to_string();
        assert!(message.contains(wanted), "{message}");
    }
}

#[test]
fn cells_come_back_as_the_csv_crate_wrote_them() {
    let mut rng = fastrand::Rng::with_seed(1);
    for _ in 0..200 {
        let mut cell = || {
            format!(
                "<{}>",
                (0..rng.u8(..4))
                    .flat_map(|_| rng.choice([',', ';', '\t', ' ', '"', '\n', 'é', '1']))
                    .collect::<String>()
            )
        };
        let rows: Vec<[String; 3]> = (0..5).map(|_| [cell(), cell(), cell()]).collect();
        let mut writer = csv::Writer::from_writer(Vec::new());
        rows.iter().for_each(|row| writer.write_record(row).unwrap());
        let options = Options { no_header: true, delimiter: Some(crate::Delimiter::Comma), ..Options::default() };
        let mut table = table(writer.into_inner().unwrap(), &options).unwrap();
        for wanted in &rows {
            let row = table.next_row().unwrap().unwrap();
            assert_eq!(&[0, 1, 2].map(|column| row.text(column)), wanted);
        }
        assert!(table.next_row().unwrap().is_none());
    }
}

#[test]
fn no_text_causes_a_panic() {
    let pieces = "skin_rash|x[0]|x[1]|,|,|;|\t| |\n|\n|\r|\"|1|0|234|-|.|e|#|é|\u{feff}|\u{a0}|99999999999999999999";
    let pieces: Vec<&str> = pieces.split('|').collect();
    let spec = spec("inputs.x = 'i8[2]'\ncolumns.x = [{ scale = 1.5 }, { threshold = 2 }]");
    let mut accepted = 0;
    for seed in 0..5000 {
        let mut rng = fastrand::Rng::with_seed(seed);
        let start = rng.choice(["", "x[0],x[1]\n1,", "x[0];x[1]\n1;"]).unwrap();
        let text = (0..rng.u8(..16)).fold(start.to_string(), |text, _| text + pieces[rng.usize(..pieces.len())]);
        let decimal = rng.choice([None, Some(DecimalMark::Comma), Some(DecimalMark::Point)]).unwrap();
        let Ok(mut table) = table(text, &Options { no_header: rng.u8(..4) == 0, decimal, ..Options::default() }) else {
            continue;
        };
        let rows = Inputs::bind(&spec, &mut table, false).and_then(|inputs| inputs.read_all(&mut table));
        accepted += rows.map_or(0, |rows| rows.len());
    }
    assert!(accepted > 25, "the texts hardly reach the cells");
}

#[test]
fn rows_and_faults_keep_their_places_however_the_table_is_cut() {
    for seed in 0..40 {
        let mut rng = fastrand::Rng::with_seed(seed);
        let (mut text, mut places, mut line) = (b"n,note\n".to_vec(), Vec::new(), 2);
        for number in 0..rng.usize(..6000) {
            let end = rng.choice(["\n", "\r\n", "\r"]).unwrap();
            let (note, lines) = match rng.u8(..40) {
                0 => (format!("\"a,{end}b\""), 2),
                1 => (format!("{end} ,{end}"), 3),
                _ => ("é".repeat(rng.usize(..20)), 1),
            };
            text.extend(format!("{number},{note}{end}").bytes());
            places.push(format!("rows.csv, line {line} (row {}), column `n`: {number}", number + 1));
            line += lines;
        }
        text.extend(b"1,\xff\n2,\n");
        let (mut table, count) = (table(text, &Options::default()).unwrap(), rng.usize(1..3000));
        let (mut found, mut spent) = (Vec::new(), None);
        let fault = loop {
            let rows = match table.next_rows(count, spent.take()) {
                Ok(rows) => spent.insert(rows.unwrap()),
                Err(fault) => break fault.to_string(),
            };
            while let Some(row) = rows.next_row().unwrap() {
                found.push(row.error(0, row.text(0)).to_string());
            }
        };
        assert_eq!(found, places, "seed {seed}");
        assert!(fault.starts_with(&format!("rows.csv, line {line}: this is not UTF-8")), "seed {seed}: {fault}");
    }
}
