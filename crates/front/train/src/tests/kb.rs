use fastrand::Rng;
use itertools::iproduct;

use super::*;
use crate::kb::Options;

const GIVEN: Options = Options { given_order: true, subsume: false, compact: false, trace: true };
const COMPACT: Options = Options { given_order: false, subsume: false, compact: true, trace: true };

/// Rows of the paper's form: the active symptoms of each, and its diagnosis.
fn symptoms(width: u32, rows: &[(&str, u8)]) -> String {
    let cells = |active: &str| (1..=width).map(|s| u8::from(active.contains(&s.to_string()))).join(",");
    let rows = rows.iter().map(|(active, y)| format!("{},{y}\n", cells(active))).join("");
    format!("{},y\n{rows}", (1..=width).map(|s| format!("s{s}")).join(","))
}

fn polynomial(text: &str, options: Options) -> String {
    learnt(text, &kb_plan(options)).trace.last().unwrap().split_once("F = ").unwrap().1.to_owned()
}

#[test]
fn the_given_order_reproduces_the_paper() {
    assert_eq!(polynomial(&truth_table(2, |x| x == 1 || x == 2), GIVEN), "x0 + x1 - 2 x0 x1");
    let diagnosis = symptoms(8, &[("1", 1), ("23", 1), ("345", 1), ("123", 0), ("34678", 1), ("48", 1)]);
    assert_eq!(
        polynomial(&diagnosis, Options { subsume: true, ..GIVEN }),
        "s1 + s2 s3 + s3 s4 s5 - 2 s1 s2 s3 + s4 s8"
    );
    assert!(polynomial(&diagnosis, GIVEN).contains("s3 s4 s6 s7 s8"));
}

#[test]
fn equation_20_is_mended_into_21_and_the_default_order_needs_no_repair() {
    let parity = symptoms(3, &[("1", 1), ("2", 1), ("3", 1), ("123", 1), ("12", 0), ("13", 0), ("23", 0)]);
    let twenty = "F = s1 + s2 + s3 - 2 s1 s2 - 2 s1 s3 - 2 s2 s3";
    let expected = [
        format!("y: retest, 1 row wrong: {twenty}"),
        format!("y: line 5, affirm with F = -3: add 4 s1 s2 s3; {twenty} + 4 s1 s2 s3"),
        format!("y: retest, 0 rows wrong: {twenty} + 4 s1 s2 s3"),
    ];
    assert_eq!(learnt(&parity, &kb_plan(GIVEN)).trace[7..], expected);
    assert_eq!(learnt(&parity, &kb_plan(Options { given_order: false, ..GIVEN })).trace[7..], expected[2..]);
}

#[test]
fn subsumption_keeps_a_refutation_that_a_trained_row_needs() {
    let rows = symptoms(3, &[("1", 1), ("123", 0), ("2", 1)]);
    let trace = learnt(&rows, &kb_plan(Options { subsume: true, ..GIVEN })).trace;
    assert!(trace.iter().all(|step| !step.contains("subsume")), "{trace:?}");
}

#[test]
fn the_empty_row_fires_by_a_constant_and_a_blank_target_is_left_free() {
    assert_eq!(polynomial("a,b,y\n0,0,1\n1,0,0\n0,1,\n", GIVEN), "1 - a");
}

#[test]
fn a_table_that_needs_no_threshold_is_still_learnt() {
    assert_eq!(polynomial("a,y\n5,1\n", GIVEN), "a");
}

fn random_rows(rng: &mut Rng) -> Vec<String> {
    let row =
        |rng: &mut Rng| format!("{},{},{},{}", rng.u8(..2), rng.u8(..2), rng.alphabetic(), f64::from(rng.i8(..)) / 4.0);
    let inputs = (0..rng.usize(4..60)).map(|_| row(rng)).unique().collect_vec();
    inputs.iter().map(|inputs| format!("{inputs},{}\n", ["red", "green", "blue"][rng.usize(..3)])).collect()
}

#[test]
fn every_consistent_table_is_learnt_and_adding_rows_forgets_none() {
    for seed in 0..150 {
        let rng = &mut Rng::with_seed(seed);
        let options = Options { given_order: rng.bool(), subsume: rng.bool(), compact: rng.bool(), trace: false };
        let rows = random_rows(rng);
        let text = |rows: &[String]| format!("a,b,letter,level,y\n{}", rows.concat());
        let mut from = None;
        for lesson in rows.chunks(rng.usize(3..30)) {
            let mut plan = Plan { from: from.as_ref(), ..kb_plan(options) };
            plan.columns.keep = vec!["letter".into()];
            from = Some(start(&attempt(&text(lesson), &plan).unwrap()));
        }
        let classes = rows.iter().map(|row| row.rsplit_once(',').unwrap().1).join("");
        assert_eq!(evaluated(&from.unwrap().spec, &text(&rows)).unwrap(), format!("y\n{classes}"), "seed {seed}");
    }
}

#[test]
fn a_kept_row_is_not_overruled() {
    let first = start(&learnt("a,y\n0,0\n1,1\n", &kb_plan(GIVEN)));
    let again = Plan { from: Some(&first), ..kb_plan(GIVEN) };
    assert!(refusal("a,y\n1,0\n1,0\n", &again).contains("`y` is `1` on kept row 2 but `0` on line 2"));
    let second = attempt("a,y\n1,0\n1,0\n", &Plan { allow_errors: true, ..again }).unwrap().spec;
    assert_eq!(second, first.spec);
}

#[test]
fn training_goes_on_from_a_spec_that_was_typed() {
    let typed =
        nngen_spec::parse(include_str!("../../../../../tests/cases/kb_equation_21.toml"), "typed.toml").unwrap();
    let typed = Start::new(typed, None).unwrap();
    let mut plan = Plan { from: Some(&typed), ..kb_plan(GIVEN) };
    plan.columns.targets = vec!["d".into()];
    let spec = learnt("s[0],s[1],s[2],d\n1,1,1,0\n", &plan).spec;
    assert_eq!(evaluated(&spec, "s[0],s[1],s[2]\n1,1,1\n0,1,0\n1,1,0\n").unwrap(), "d\n0\n1\n0\n");
}

/// The rows of the first MONK's problem (Thrun and others): the first two attributes are equal, or the fifth is 1.
fn monk() -> Vec<String> {
    let row = |(a, b, c, d, e, f): (u8, u8, u8, u8, u8, u8)| {
        format!("{a},{b},{c},{d},{e},{f},{}\n", u8::from(a == b || e == 1))
    };
    iproduct!(1..=3, 1..=3, 1..=2, 1..=3, 1..=4, 1..=2).map(row).collect()
}

#[test]
fn compact_terms_find_the_rule_behind_a_sample() {
    for (seed, categorical) in iproduct!(0..3, [vec![], vec!["all".to_owned()]]) {
        let text = |rows: &[String]| format!("a,b,c,d,e,f,y\n{}", rows.concat());
        let mut plan = kb_plan(COMPACT);
        plan.columns.categorical = categorical;
        let mut rows = monk();
        Rng::with_seed(seed).shuffle(&mut rows);
        let trained = learnt(&text(&rows[..124]), &plan);
        assert_eq!((trained.neurons[0].terms, accuracy(&trained.spec, &text(&rows)).errors), (4, 0));
    }
}

#[test]
fn compact_terms_are_the_lines_of_tic_tac_toe_or_the_votes_of_a_majority() {
    const LINES: [usize; 8] = [0o7, 0o70, 0o700, 0o111, 0o222, 0o444, 0o421, 0o124];
    let no_line = truth_table(9, |x| LINES.iter().all(|line| x & line != *line));
    assert_eq!(learnt(&no_line, &kb_plan(COMPACT)).neurons[0].terms, 9);
    assert_eq!(learnt(&truth_table(9, |x| x.count_ones() > 4), &kb_plan(COMPACT)).neurons[0].terms, 10);
}
