//! Seeded mutations of good files: each is refused with a message, or loads and round-trips.
//! `FUZZ_RUNS` makes the search longer.

use fastrand::Rng;

use super::*;

const PIECES: &[&str] = &[
    "0",
    "-1",
    "1.5",
    "1e999999999",
    "18446744073709551615",
    "nan",
    "[]",
    "[[]]",
    "{}",
    "\"\"",
    "true",
    "[",
    "]",
    "\"",
    ",",
    "..",
    "!",
    "prev(",
    ")",
    "\n",
    "\r",
    "\t",
    "é",
    "語",
    "\u{301}",
    "\"1/3\"",
    "bipolar",
    "u0",
    "i64",
    "=",
    ".",
    "1979-05-27",
];

fn runs() -> u64 {
    std::env::var("FUZZ_RUNS").map_or(10_000, |runs| runs.parse().unwrap())
}

fn mutate(rng: &mut Rng, text: &str, donor: &str) -> String {
    let splits: &[char] = if rng.bool() { &['\n'] } else { &['\n', ' ', '"', ',', '[', ']', '(', '.'] };
    let mut parts: Vec<&str> = text.split_inclusive(splits).collect();
    let spares: Vec<&str> = donor.split_inclusive(splits).collect();
    for _ in 0..rng.u8(1..=2) {
        let (at, piece) = (rng.usize(..parts.len()), PIECES[rng.usize(..PIECES.len())]);
        match rng.u8(..5) {
            0 => parts[at] = "",
            1 => parts.insert(at, piece),
            2 => parts.insert(at, spares[rng.usize(..spares.len())]),
            3 => parts[at] = spares[rng.usize(..spares.len())],
            _ => drop(parts.splice(at..=at, [piece, parts[at].trim_start_matches(|c| !splits.contains(&c))])),
        }
    }
    parts.concat()
}

#[test]
fn a_mutated_spec_never_panics() {
    let seeds = [small_specs(), (0..40).map(|seed| crate::random::spec(seed).to_toml()).collect()].concat();
    let mut loaded = 0;
    for mut rng in (0..runs()).map(Rng::with_seed) {
        let [text, donor] = [(); 2].map(|()| &seeds[rng.usize(..seeds.len())]);
        let donor = if rng.bool() { text } else { donor };
        let text = mutate(&mut rng, text, donor);
        match std::panic::catch_unwind(|| crate::parse(&text, "fuzz.toml")).unwrap_or_else(|_| panic!("{text}")) {
            Ok(spec) => {
                assert_round_trips(&spec);
                loaded += 1;
            }
            Err(error) => assert!(error.to_string().contains("fuzz.toml:"), "{error}"),
        }
    }
    assert!(loaded > runs() / 50, "the mutations are too coarse to reach the checks");
}

#[test]
fn a_mutated_file_of_weights_never_panics() {
    let seeds = [("w.npy", files::npy("<f2", "False", "2, 2", &[60; 8])), ("w.csv", b"1.5;-2e1\n3/4;0,5\n".to_vec())];
    for mut rng in (0..runs() / 20).map(Rng::with_seed) {
        let (name, mut bytes) = seeds[rng.usize(..2)].clone();
        let (at, other) = (rng.usize(..bytes.len()), bytes[rng.usize(..bytes.len())]);
        match rng.u8(..3) {
            0 => bytes.truncate(at),
            1 => bytes[at] = other,
            _ => bytes[at] = rng.u8(..),
        }
        if let Err(message) = files::weights(name, bytes) {
            assert!(message.contains("spec.toml:3"), "{message}");
        }
    }
}
