//! What only tells the rows apart stays out of a spec.

use super::*;

/// The notes on a table of 30 rows with this column before `age` and `y`, and whether the column became an input.
fn with_column(name: &str, cell: impl Fn(usize) -> String, plan: &Plan) -> (Vec<String>, bool) {
    let row = |row: usize| format!("{},{},{}\n", cell(row), 20 + row * 7 % 11 * 5, u8::from(row * 7 % 11 > 5));
    let trained = learnt(&format!("{name},age,y\n{}", (0..30).map(row).join("")), plan);
    (trained.notes, trained.spec.inputs().len() > 1)
}

type Cell = fn(usize) -> String;

#[test]
fn identifiers_row_numbers_and_times_are_left_out_unless_asked_for() {
    let columns: [(&str, Cell); 15] = [
        ("n", |row| (row + 1).to_string()),
        ("shuffled", |row| (row * 7 % 30).to_string()),
        ("PatientID", |row| (1000 + row / 3 * 17).to_string()),
        ("Account No.", |row| (row * 7919 % 1000).to_string()),
        ("", |row| (row * row).to_string()),
        ("what", |row| format!("R-{:04}", row * 37)),
        ("zip", |row| format!("{:06}", row * 37)),
        ("who", |row| format!("{}{}son", ["Ann", "Ben", "Cy"][row % 3], char::from(b'a' + row as u8 / 3))),
        ("day", |row| format!("2024-03-{:02}", row / 10 + 1)),
        ("day", |row| format!("3/{}/24", row + 1)),
        ("day", |row| format!("{}.03.2024", row + 1)),
        ("day", |row| format!("{} Mar 2024", row + 1)),
        ("at", |row| format!("9:{row:02}")),
        ("Time (s)", |row| format!("0.{:02}", row * 2)),
        ("seen", |row| (1_700_000_000 + row * 7 % 30 * 3600).to_string()),
    ];
    for (name, cell) in columns {
        let mut plan = tlu_plan(crate::tlu::Rule::Exact);
        let (notes, is_input) = with_column(name, cell, &plan);
        assert!(!is_input && notes.len() == 1 && notes[0].contains("is left out"), "{name} {}: {notes:?}", cell(1));
        plan.columns.keep = vec!["1".into()];
        assert!(with_column(name, cell, &plan).1, "{name}");
    }
}

#[test]
fn measurements_and_categories_stay() {
    let columns: [(&str, Cell); 7] = [
        ("price", |row| (150_000 + row * 7919 % 1000 * 300).to_string()),
        ("sorted", |row| (row * row).to_string()),
        ("body mass index", |row| format!("2{}.5", row * 7 % 30)),
        ("reaction time", |row| (200 + row * 7 % 30 * 9).to_string()),
        ("band", |row| ["10-19", "20-29", "30-39"][row % 3].into()),
        ("month", |row| ["jan", "mar", "may"][row % 3].into()),
        ("number", |row| (row % 4).to_string()),
    ];
    for (name, cell) in columns {
        assert_eq!(with_column(name, cell, &tlu_plan(crate::tlu::Rule::Exact)), (Vec::new(), true), "{name}");
    }
    let only = format!("digit,y\n{}", (0..10).map(|digit| format!("{digit},{}\n", digit % 2)).join(""));
    assert!(learnt(&only, &kb_plan(Default::default())).notes.is_empty());
}

#[test]
fn a_spec_holds_no_rows() {
    let text = "record,weight,y\nR-0074,61.37,low\nR-0111,92.29,high\nR-0148,80.53,low\nR-0185,99.71,high\n";
    let trained = learnt(text, &kb_plan(Default::default()));
    let (spec, kept) = (trained.spec.to_toml(), trained.kept.unwrap().to_toml());
    assert!(["R-0", "61.37", "92.29", "[training]"].iter().all(|cell| !spec.contains(cell)), "{spec}");
    assert!(kept.contains("61.37") && !kept.contains("R-0"), "{kept}");
}

#[test]
fn a_table_that_needed_its_row_numbers_says_where_they_went() {
    let text = format!("id,a,y\n{}", (1..=10).map(|id| format!("{id},{},{}\n", id % 3, id / 6)).join(""));
    let message = refusal(&text, &tlu_plan(crate::tlu::Rule::Exact));
    assert!(message.contains("contradict") && message.contains("column `id` is left out"), "{message}");
}
