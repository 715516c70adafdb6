//! Gaps in a table.

use super::*;

#[test]
fn gaps_among_numbers_get_the_median_in_training_and_in_eval() {
    for (plan, gap) in both_kinds().into_iter().cartesian_product(["", "NA", "NaN", "?", "#N/A", "null"]) {
        let trained = learnt(&format!("a,b,y\n1.5,0,no\n2.5,1,no\n{gap},1,no\n7.5,0,yes\n8.5,1,yes\n"), &plan);
        assert_eq!(trained.missing, Missing { filled_cells: 1, ..Missing::default() });
        let ports = |row: &str| {
            let mut rows = table(&format!("a,b,z\n{row},0\n"));
            Inputs::bind(&trained.spec, &mut rows, false).unwrap().read_all(&mut rows).unwrap()
        };
        assert_eq!(ports("NA,?"), ports("2.5,1"));
    }
}

#[test]
fn a_gap_in_a_later_table_is_an_error_unless_training_provided_for_it() {
    for mut plan in both_kinds() {
        let (text, later) = ("a,c,y\n1,p,0\n2,q,0\n7,p,1\n", "a,c\nNA,\n");
        assert!(evaluated(&learnt(text, &plan).spec, later).unwrap_err().to_string().contains("train --fill"));
        plan.columns.fill = true;
        assert_eq!(evaluated(&learnt(text, &plan).spec, later).unwrap(), "y\n0\n");
    }
}

#[test]
fn a_row_without_a_target_is_skipped_and_counted() {
    for (answers, skipped, classes) in
        [(["p", "NA", "q", ""], 2, 1), (["0", "?", "1", "NaN"], 2, 1), (["p", "?", "None", "q"], 0, 4)]
    {
        let text = format!("a,y\n{}", (1..).zip(answers).map(|(a, y)| format!("{a},{y}\n")).join(""));
        let trained = learnt(&text, &kb_plan(Default::default()));
        assert_eq!((trained.missing.rows_without_target, trained.neurons.len()), (skipped, classes));
    }
}

#[test]
fn a_guess_never_makes_a_table_unlearnable() {
    for plan in both_kinds() {
        let trained = attempt("a,y\n1,0\n2,0\nNA,1\n3,0\n9,1\n", &plan).unwrap();
        assert_eq!((trained.missing.incomplete_rows, trained.training), (1, Accuracy::new(4, 0)));
    }
}

#[test]
fn among_words_and_ticks_a_gap_is_a_category() {
    for (text, later) in [("a,y\nred,0\nNA,1\nblue,0\n", "a\n\"\"\nred\n"), ("a,y\n1,0\n,1\n", "a\nNA\n1\n")] {
        let trained = learnt(text, &kb_plan(Default::default()));
        assert_eq!(trained.missing.category_cells, 1);
        assert_eq!(evaluated(&trained.spec, later).unwrap(), "y\n1\n0\n");
    }
}
