//! Going on from a trained spec loses nothing.

use super::*;

fn go_on(from: &Start, text: &str) -> Trained {
    attempt(text, &Plan { from: Some(from), columns: Selection::default(), ..kb_plan(Default::default()) }).unwrap()
}

fn without_rows(text: &str) -> Start {
    Start::new(learnt(text, &kb_plan(Default::default())).spec, None).unwrap()
}

#[test]
fn every_class_and_neuron_outlives_its_rows() {
    const ALL: &str = "a,b\n0,0\n0,1\n1,0\n1,1\n";
    for (first, more, wanted) in [
        ("0,0,cat\n0,1,dog\n1,0,fox", "dog", "cat dog fox dog"),
        ("0,0,cat\n0,1,dog\n1,0,fox", "ant", "cat dog fox ant"),
        ("0,0,cat\n0,1,dog\n1,0,cat", "ant", "cat dog cat ant"),
        ("0,0,cat\n0,1,dog\n1,0,cat", "cat", "cat dog cat cat"),
        ("0,0,cat\n0,1,cat\n1,0,cat", "dog", "cat cat cat dog"),
        ("0,0,0\n0,1,1\n1,0,0", "2", "0 1 0 2"),
        ("0,0,no\n0,1,yes\n1,0,no", "0", "no yes no no"),
    ] {
        let text = format!("a,b,y\n{first}\n");
        for from in [without_rows(&text), start(&learnt(&text, &kb_plan(Default::default())))] {
            let spec = go_on(&from, &format!("a,b,y\n1,1,{more}\n")).spec;
            assert_eq!(evaluated(&spec, ALL).unwrap().lines().skip(1).join(" "), wanted);
            assert!(from.spec.signals.iter().all(|old| spec.signals.iter().any(|new| new.name == old.name)));
        }
    }
}

#[test]
fn a_target_that_the_new_table_lacks_stays_as_it_was() {
    let mut plan = kb_plan(Default::default());
    plan.columns.targets = vec!["y,z".into()];
    let from = Start::new(learnt("a,b,y,z\n0,1,1,p\n1,0,1,q\n", &plan).spec, None).unwrap();
    let spec = go_on(&from, "a,b,y\n1,1,0\n").spec;
    assert_eq!(evaluated(&spec, "a,b\n0,1\n1,0\n1,1\n").unwrap(), "y,z\n1,p\n1,q\n0,q\n");
}

#[test]
fn terms_are_dropped_only_where_every_row_is_known() {
    let blind = without_rows("a,b,y\n0,1,1\n1,0,0\n");
    let later = start(&go_on(&blind, "a,b,y\n0,0,0\n"));
    for from in [blind, later] {
        let plan = Plan { from: Some(&from), ..kb_plan(crate::kb::Options { compact: true, ..Default::default() }) };
        assert!(refusal("a,b,y\n1,1,0\n", &plan).contains("not all of this spec's rows are kept"));
    }
}

#[test]
fn the_rows_of_another_spec_are_refused() {
    let [one, other] = ["a,y\n0,0\n1,1\n", "a,y\n0,1\n1,0\n"].map(|text| learnt(text, &kb_plan(Default::default())));
    let from = Start::new(one.spec, other.kept).unwrap();
    let message = refusal("a,y\n0,1\n", &Plan { from: Some(&from), ..kb_plan(Default::default()) });
    assert!(message.contains("`y` gets 2 kept rows wrong"), "{message}");
}

#[test]
fn specs_that_0_2_0_wrote_go_on_and_shed_their_rows() {
    for (spec, old_rows, more) in [
        (
            include_str!("../../tests/stored/parcels.toml"),
            include_str!("../../../../../examples/training/parcels.csv"),
            include_str!("../../../../../examples/training/more_parcels.csv"),
        ),
        // It took NA for a class, and percentages for categories.
        (
            include_str!("../../tests/stored/gaps.toml"),
            "fat,y\n10%,well\n50%,sick\n30%,NA\n",
            "fat,y\n10%,well\n70%,sick\n",
        ),
    ] {
        let from = Start::new(nngen_spec::parse(spec, "old.toml").unwrap(), None).unwrap();
        let trained = go_on(&from, more);
        assert_eq!(accuracy(&trained.spec, old_rows), Accuracy::new(old_rows.lines().count() - 1, 0));
        assert_eq!(accuracy(&trained.spec, more).errors, 0);
        assert!(trained.spec.training().is_none() && start(&trained).has_all_rows());
    }
}
