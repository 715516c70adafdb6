//! How columns become inputs and classes.

use super::*;
use crate::tlu::Rule;

#[test]
fn a_table_as_people_save_it_gives_the_clean_table_s_spec() {
    let clean = "fever,temperature,y\nno,36.6,no\nyes,39.25,yes\nyes,37,no\n";
    let saved =
        "\u{feff}Ward 3\r\n\r\nfever;temperature;y;\r\nNO;36,6;no;\r\n;;;\r\n TRUE ;39,25;yes;\r\n1;37,0;No;\r\n";
    for plan in both_kinds() {
        assert_eq!(*learnt(saved, &plan).spec, *learnt(clean, &plan).spec);
    }
}

#[test]
fn any_column_names_and_categories_survive() {
    let text = "a b,a b,reg,y[0],\"\"\"<i>\",y\n1,0,?,0,é,\"x;\"\"y\"\n0,1,n,0,,2\n0,0,n,1,#,c\\d\n";
    for plan in both_kinds() {
        let spec = learnt(text, &plan).spec;
        assert_eq!(evaluated(&spec, text).unwrap(), "y\n\"x;\"\"y\"\n2\nc\\d\n");
    }
    let first = learnt(text, &kb_plan(Default::default()));
    let again = attempt(text, &Plan { from: Some(&start(&first)), ..kb_plan(Default::default()) }).unwrap();
    assert_eq!((again.spec, again.kept), (first.spec, first.kept));
}

#[test]
fn columns_named_like_elements_become_one_vector() {
    let spec = learnt("x[0],x[1],y\n0,5,0\n-1,2,1\n", &tlu_plan(Rule::Exact)).spec.to_toml();
    assert!(spec.contains("x = \"i4[2]\"") && !spec.contains("[columns"), "{spec}");
}

#[test]
fn a_class_is_unknown_where_none_or_several_fire() {
    let spec = learnt("a,b,c,y\n1,0,0,cat\n0,1,0,dog\n0,0,1,eel\n", &kb_plan(Default::default())).spec;
    assert_eq!(evaluated(&spec, "a,b,c\n0,1,0\n0,0,0\n1,1,0\n").unwrap(), "y\ndog\nunknown\nunknown\n");
}

#[test]
fn several_targets_each_have_their_own_blanks() {
    for mut plan in both_kinds() {
        plan.columns.targets = vec!["3-4".into()];
        let spec = learnt("a,b,and,Or?\n0,0,0,false\n0,1,,true\n1,0,0,\n1,1,1,true\n", &plan).spec;
        assert_eq!(evaluated(&spec, "a,b\n0,0\n1,1\n").unwrap(), "and,Or?\n0,false\n1,true\n");
    }
}

#[test]
fn a_value_that_does_not_fit_is_an_error_unless_it_may_saturate() {
    for text in ["legs,y\n0,0\n8,1\n", "legs,y\n0.5,0\n7.5,1\n"] {
        let later = "legs\n1000\n";
        let message = evaluated(&learnt(text, &tlu_plan(Rule::Exact)).spec, later).unwrap_err().to_string();
        assert!(message.contains("line 2") && message.contains("`legs`"), "{message}");
        assert_eq!(
            evaluated(&learnt(text, &Plan { clamp: true, ..tlu_plan(Rule::Exact) }).spec, later).unwrap(),
            "y\n1\n"
        );
    }
}

#[test]
fn with_clamp_every_input_saturates_and_without_it_a_test_row_is_only_wrong() {
    let (text, later) = ("a,b,c,y\n0,5,p,0\nyes,9,q,1\n0,4,q,0\n1,8,p,1\n", "a,b,c,y\n2,9.5,r,1\nno,-3,p,0\n1,8,p,1\n");
    for plan in both_kinds() {
        let tested = test(&learnt(text, &plan).spec, &mut table(later)).unwrap();
        assert!(tested.unread_rows > 0 && tested.accuracy == Some(Accuracy::new(3, tested.unread_rows)), "{tested:?}");
        let spec = learnt(text, &Plan { clamp: true, ..plan }).spec;
        assert_eq!(test(&spec, &mut table(later)).unwrap().unread_rows, 0);
        assert_eq!(evaluated(&spec, "a,b,c\n7,9,q\n-7,4,q\n").unwrap(), "y\n1\n0\n");
    }
}

#[test]
fn percentages_are_numbers() {
    for plan in both_kinds() {
        let spec = learnt("fat,y\n13%,well\n53%,sick\n46.5 %,sick\n19%,well\n", &plan).spec;
        assert_eq!(evaluated(&spec, "fat\n15%\n50%\n0.5\n").unwrap(), "y\nwell\nsick\nsick\n");
    }
}

#[test]
fn a_quantity_is_not_taken_for_classes() {
    let text = |answer: fn(usize) -> String| {
        format!("a,y\n{}", (0..200).map(|row| format!("{row},{}\n", answer(row))).join(""))
    };
    let plan = kb_plan(Default::default());
    assert!(refusal(&text(|row| row.to_string()), &plan).contains("`y` is a quantity, with 200 different numbers"));
    assert!(refusal(&text(|row| format!("{}.5", row / 10)), &plan).contains("is a quantity"));
    assert_eq!(learnt(&text(|row| (row / 5).to_string()), &plan).neurons.len(), 40);
}

#[test]
fn contradictions_are_reported_by_line_and_the_majority_wins() {
    let text = "a,y\n1,0\n0,0\n\n1,1\n1,1\n";
    for plan in both_kinds() {
        assert!(refusal(text, &plan).contains("`y` is `0` on line 2 but `1` on line 5"));
        let trained = learnt(text, &Plan { allow_errors: true, ..plan });
        assert_eq!(
            (trained.training.errors, evaluated(&trained.spec, "a\n0\n1\n").unwrap().as_str()),
            (1, "y\n0\n1\n")
        );
    }
}

#[test]
fn a_doubtful_table_is_refused_with_the_cause() {
    for (text, expected) in [
        ("a,y\n1.5,0\n2.5,1\n3..5,1\n", "line 4, column `a`: `3..5` is not a number"),
        ("a,y\n950,0\n1.200,1\n2.500,1\n", "line 3 (row 2), column `a`: `1.200` is ambiguous"),
        ("a,y\n15%,0\n60,1\n", "`60` has no % sign"),
        ("a,y\n1,0\n2,1\na,y\n3,1\n", "line 4 (row 3), column `a`: this row repeats the header"),
        ("a,y\n", "no rows"),
        ("y\n1\n", "no column is left"),
        ("a,z\n1,1\n", "no column `y`"),
        ("1,y\n0,n\n1,y\n", "--no-header"),
    ] {
        let message = refusal(text, &tlu_plan(Rule::Exact));
        assert!(message.contains(expected), "{message}");
    }
}

#[test]
fn a_reading_that_may_be_a_slip_is_noted() {
    for (text, expected) in [
        ("a,y\nRed,0\nred.,1\n", "column `a` has both `Red` and `red.`"),
        ("a,y\n0,Cat\n1,cat\n", "column `y` has both `Cat` and `cat`"),
        ("a,y\n1.5 kg,0\n2 kg,1\n", "`1.5 kg` is not a bare number"),
        ("a,y\n0,0\n1,1\nl,1\n", "categories, because of `l` on line 4"),
    ] {
        let notes = learnt(text, &tlu_plan(Rule::Exact)).notes;
        assert!(notes.len() == 1 && notes[0].contains(expected), "{notes:?}");
    }
}
