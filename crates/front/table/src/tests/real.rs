//! What real tables hold: other names, gaps, thousands, answers and sheets.

use std::io::Write;

use super::*;
use crate::Score;

const NAMED: &str = "inputs = { age = 'u8', weight = 'u8' }";

fn ignoring(columns: &str) -> Options {
    Options { ignore: vec![columns.into()], ..Options::default() }
}

#[test]
fn columns_go_by_position_only_where_there_are_no_names_to_go_by() {
    let text = "Weight (kg),Age (years)\n90,20\n";
    assert_refused(NAMED, text, "pass --by-position");
    assert_refused("inputs.x = 'u8[2]'\ncolumns.x.source = ['age', 'weight']", text, "pass --by-position");
    assert_refused("inputs.price = 'u8'", "weight\n90\n", "pass --by-position");
    assert_eq!(read("inputs.float_input = 'u8'", "weight\n90\n"), [[90]]);
    let by_position = Options { by_position: true, ..Options::default() };
    assert_eq!(read_with(NAMED, text, &by_position).unwrap(), [[90, 20]]);
    assert_eq!(read_with(NAMED, "weight,z,age\n90,1,20\n", &by_position).unwrap(), [[90, 20]]);
    assert_eq!(read("inputs.x = 'u8[2]'", text), [[90, 20]]);
    assert_eq!(read("inputs.x = 'u8[2]'", ",a,b\n0,90,20\n1,55,70\n"), [[90, 20], [55, 70]]);
}

#[test]
fn ignored_columns_are_passed_over() {
    assert_eq!(read_with("inputs.x = 'u8[2]'", "id,a,b\n7,1,2\n", &ignoring("id")).unwrap(), [[1, 2]]);
    assert_eq!(read_with(NAMED, "age,age,weight\n7,1,2\n", &ignoring("1")).unwrap(), [[1, 2]]);
    assert_eq!(read_with(NAMED, "7,1,8,2\n", &Options { no_header: true, ..ignoring("1,3") }).unwrap(), [[1, 2]]);
    assert_eq!(read_with("inputs.x = 'u8'\ncolumns.x.source = 3", "1,1,3\n", &ignoring("1")).unwrap(), [[3]]);
    let message = read_with(NAMED, "age,weight\n1,2\n", &ignoring("age")).unwrap_err().to_string();
    assert!(message.contains("`age` cannot be ignored"), "{message}");
}

#[test]
fn a_column_that_may_hold_thousands_is_ambiguous() {
    const PRICE: &str = "inputs.price = 'u32'\ncolumns.price.scale = 1000";
    let (cheap, dear) = ("950\n".repeat(300), "1.200\n".repeat(300));
    for text in [
        "item\tprice\na\t950\nb\t1.200\nc\t2.500\n",
        "item;price\na;950\nb;1,234\n",
        "price,weight\n950,2.5\n1.200,3\n",
        "price\n0\n1.200\n",
        &format!("price\n{cheap}1.200\n"),
        &format!("price\n{dear}950\n"),
    ] {
        assert_refused(PRICE, text, "ambiguous");
    }
    for (cells, wanted) in [
        ("1.200\n2.500\n", [1200, 2500]),
        ("1.125\n2\n", [1125, 2000]),
        ("0.125\n950\n", [125, 950_000]),
        ("950.000\n1.200\n", [950_000, 1200]),
    ] {
        assert_eq!(read(PRICE, format!("price\n{cells}")).concat(), wanted);
    }
    // What one column has made of a cell does not settle it for the next.
    assert_refused("inputs.x = 'u16[2]'", "x[0],x[1]\n1.000,950\n2.000,1.000\n", "ambiguous");
}

#[test]
fn no_row_vanishes() {
    assert_refused(
        "inputs.price = 'u16'",
        "price\n950\n\"\"\n1200\n",
        "line 3 (row 2), column `price`: the cell is blank",
    );
    assert_refused(NAMED, "age,weight\n1,2\n\"\",\"\"\n", "line 3 (row 2)");
    assert_refused("inputs.x = 'u8'\ncolumns.x.source = 1", "1,,\n2,red,big\n3,red,big\n", "titles or rows");
    // A header that has lost its last name is not R's.
    assert_refused(NAMED, "id,age,weight\n1,30,70,0\n2,40,80,1\n", "the row has 4 cells");

    for text in ["age,weight\n1,2\n,\n\n3,4\n", "age\n1\n\n3\n"] {
        let mut rows = table(text, &Options::default()).unwrap();
        while rows.next_row().unwrap().is_some() {}
        assert_eq!(rows.notes(), ["rows.csv: passed over 1 blank row"]);
    }
}

#[test]
fn missing_cells_take_the_spec_s_value_and_are_counted() {
    let spec = spec(
        "inputs = { t = 'bit[2]', c = 'bit[2]' }
        columns.t = { source = 't', threshold = [1, 5], missing = 2.5 }
        columns.c = { source = 'c', categories = ['p', 'q'], missing = 0, other = 'none' }",
    );
    let spec = nngen_spec::parse(&spec.to_toml(), "again.toml").unwrap();
    let mut rows = table("t,c\nNA,p\nNA,r\n9,\n", &Options::default()).unwrap();
    let values = Inputs::bind(&spec, &mut rows, false).unwrap().read_all(&mut rows).unwrap();
    assert_eq!(values, [[1, 0, 1, 0], [1, 0, 0, 0], [1, 1, 0, 0]].map(|row| row.map(Int::from)));
    assert_eq!(rows.notes(), ["rows.csv: filled in 3 missing cells"]);
}

#[test]
fn names_that_compute_are_written_as_text() {
    for (name, cell) in [("-2+3", "'-2+3"), ("+A1+A2", "'+A1+A2"), ("@x", "'@x"), ("-2.5", "-2.5"), ("++", "++")] {
        let spec = spec(&format!("{NAMED}\ndecode.z.classes = ['{name}', 'b']"));
        assert_eq!(Writer::new(&spec, false).rows(&[0i64, 0, 0]), format!("0,0,{cell}\n").as_bytes());
    }
}

#[test]
fn answers_are_scored_where_they_are_given() {
    let score = |decode: &str, text: &str| {
        let (spec, mut rows) = (spec(&format!("{NAMED}\n{decode}")), table(text, &Options::default()).unwrap());
        let (expected, mut score) = (Expected::bind(&spec, &rows, false).unwrap(), Score::default());
        while let Some(row) = rows.next_row().unwrap() {
            expected.score(&row, &[1i64, 0, 1], &mut score);
        }
        score
    };
    let accuracy = |decode, text| score(decode, text).accuracy().map(|accuracy| (accuracy.rows, accuracy.errors));
    assert_eq!(accuracy("", "z\n1\n0\nyes\nNA\nwhat\n"), Some((4, 2)));
    assert_eq!(accuracy("decode.z.classes = ['no', 'yes']", "z\nyes\n1\nTRUE\nno\nNA\n"), Some((4, 1)));
    assert_eq!(accuracy("", "z\nNA\n"), None);
    let deviation = score("decode.z.scale = 10", "z\n7\n14\n?\n").deviation().unwrap();
    assert_eq!((deviation.values, deviation.mean_error, deviation.rms_error), (2, 3.5, 12.5f64.sqrt()));
}

/// A place and its content, which is text unless it is a number.
type Cell<'a> = (&'a str, &'a str);

/// A workbook with these sheets, each a name and its rows.
fn workbook(sheets: &[(&str, &[&[Cell]])]) -> Vec<u8> {
    const KINDS: &str = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    let mut add = |name: &str, text: String| {
        zip.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
        zip.write_all(text.as_bytes()).unwrap();
    };
    let cell = |(place, content): &(&str, &str)| match content.parse::<f64>() {
        Ok(_) => format!("<c r='{place}'><v>{content}</v></c>"),
        Err(_) => format!("<c r='{place}' t='inlineStr'><is><t>{content}</t></is></c>"),
    };
    let (mut names, mut links) = (String::new(), String::new());
    for (n, (name, rows)) in (1..).zip(sheets) {
        let rows: String =
            rows.iter().map(|row| format!("<row>{}</row>", row.iter().map(cell).collect::<String>())).collect();
        add(&format!("xl/worksheets/sheet{n}.xml"), format!("<worksheet><sheetData>{rows}</sheetData></worksheet>"));
        names += &format!("<sheet name='{name}' sheetId='{n}' r:id='rId{n}'/>");
        links += &format!("<Relationship Id='rId{n}' Type='{KINDS}/worksheet' Target='worksheets/sheet{n}.xml'/>");
    }
    add("xl/workbook.xml", format!("<workbook xmlns:r='{KINDS}'><sheets>{names}</sheets></workbook>"));
    add("xl/_rels/workbook.xml.rels", format!("<Relationships>{links}</Relationships>"));
    let root = format!("<Relationship Id='rId1' Type='{KINDS}/officeDocument' Target='xl/workbook.xml'/>");
    add("_rels/.rels", format!("<Relationships>{root}</Relationships>"));
    zip.finish().unwrap().into_inner()
}

#[test]
fn a_sheet_of_a_workbook_reads_like_its_csv() {
    const SCALED: &str =
        "inputs = { age = 'u8', weight = 'u32' }\ncolumns.weight = { scale = 1000, round = 'ceiling' }";
    let rows: &[&[_]] = &[
        &[("B1", "Ward 7")],
        &[("B3", "age"), ("C3", "weight"), ("D3", "a, note")],
        &[("B4", "3.0000000000000004"), ("C4", "950")],
        &[("B6", "4"), ("C6", "1.125"), ("D6", "\"so\"")],
    ];
    let wanted = [[3, 950_000], [4, 1125]];
    assert_eq!(read(SCALED, workbook(&[("Empty", &[]), ("Data", rows)])), wanted);
    assert_refused(NAMED, workbook(&[("Data", rows)]), "line 4 (row 1), column `weight`: `950` does not fit");

    let two = workbook(&[("Notes", &rows[..1]), ("Data", rows)]);
    assert_refused(SCALED, &two, "the sheets `Notes`, `Data`; choose one with --sheet");
    assert_eq!(read_with(SCALED, &two, &Options { sheet: Some("data".into()), ..Options::default() }).unwrap(), wanted);
    assert_refused(SCALED, &two[..two.len() / 2], "cannot be read as an .xlsx workbook");
    assert_refused(SCALED, workbook(&[("Vast", &[&[("A1", "1")], &[("XFD1048576", "1")]])]), "past the limit");
}

#[test]
fn what_is_left_to_the_host_is_described() {
    let spec = spec(
        "inputs = { raw = 'u8', x = 'u4[3]' }
        columns.x = [{ count = 2, source = ['a', 'b'], scale = 0.5, clamp = [0, 15] }, { threshold = 2, missing = 0 }]
        decode.z.classes = ['low', 'high']",
    );
    let wanted = serde_json::json!({
        "inputs": [
            { "input": "x", "first_element": 0, "columns": ["a", "b"], "conversion": "scale", "scale": 0.5,
              "offset": 0.0, "round": "nearest", "clamp": [0.0, 15.0] },
            { "input": "x", "first_element": 2, "columns": ["x[2]"], "conversion": "threshold", "threshold": 2.0,
              "missing": 0.0 },
        ],
        "outputs": [{ "output": "z", "meaning": "classes", "column": "z", "classes": ["low", "high"] }],
    });
    assert_eq!(serde_json::to_value(crate::Host::of(&spec)).unwrap(), wanted);
}
