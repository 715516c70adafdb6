//! Sensors and windows.

use nngen_sensor::Sensors;
use nngen_spec::{Statistic, Type, Window};

use super::*;

fn every_kind() -> Vec<Plan<'static>> {
    let discrete = crate::discrete::Options {
        statistic: Statistic::Mean,
        search: Default::default(),
        steps: None,
        max_shift: None,
        plot: None,
    };
    let [kb, tlu] = both_kinds();
    vec![kb, Plan { bits: Some(4), ..tlu.clone() }, tlu, plan(Method::Discrete(discrete))]
}

fn sensors(texts: &[&str]) -> Sensors {
    Sensors(texts.iter().map(|text| text.parse().unwrap()).collect())
}

#[test]
fn a_sensor_s_port_takes_its_counts_and_the_circuit_does_the_rest() {
    let text = "heat,y\n-12.26,0\n3.5,0\n18.0,0\n36.74,1\n41.5,1\n80,1\n";
    for mut plan in every_kind() {
        plan.columns.sensors = sensors(&["heat=u12:1/16:-40"]);
        let spec = learnt(text, &plan).spec;
        assert_eq!(spec.inputs().iter().map(|&id| spec.port_type(id)).collect_vec(), [Some(Type::Unsigned(12))]);
        let counts = [0, 444, 928, 1228, 1920, 4095].map(Int::from);
        assert_eq!(Reference::new(&spec).run(&counts), [0, 0, 0, 1, 1, 1].map(Int::from), "{}", spec.to_toml());
    }
}

#[test]
fn a_table_that_its_sensor_cannot_have_given_is_refused() {
    for (sensor, wanted) in
        [("i8", "`0.5` is not a whole count"), ("i8:0.01", "`2` is 200 counts"), ("y=u1", "not an input")]
    {
        let mut plan = kb_plan(Default::default());
        plan.columns.sensors = sensors(&[sensor]);
        assert!(refusal("a,y\n0.5,0\n2,1\n", &plan).contains(wanted), "{sensor}");
    }
}

#[test]
fn a_window_sees_what_no_one_sample_shows() {
    let recording = |seed| {
        let mut rng = fastrand::Rng::with_seed(seed);
        let levels = (0..600).map(|_| rng.i8(-2..3)).collect_vec();
        let answer = |row: usize| {
            if row < 2 || row.is_multiple_of(50) {
                ""
            } else if levels[row] > levels[row - 2] {
                "up"
            } else {
                "down"
            }
        };
        format!(
            "level,y\n{}",
            (0..600).map(|row| format!("{},{}\n", f64::from(levels[row]) / 2.0, answer(row))).join("")
        )
    };
    for (mut plan, sensor) in both_kinds().into_iter().cartesian_product([&[][..], &["i4:0.5"]]) {
        (plan.columns.window, plan.columns.sensors) = (Window { length: 3, stride: 2 }, sensors(sensor));
        let trained = learnt(&recording(1), &plan);
        assert_eq!((trained.training.rows, trained.kept), (288, None));
        assert_eq!(evaluated(&trained.spec, &recording(2)).unwrap().lines().count(), 1 + 299);
        assert!(accuracy(&trained.spec, &recording(2)).accuracy > 0.9);
    }
}
