//! How far back a spec remembers.

use nngen_spec::Spec;

/// How many earlier rows can affect an answer; `None` where a loop through `prev` can remember them all.
pub fn rows_remembered(spec: &Spec) -> Option<usize> {
    let mut readers = vec![Vec::new(); spec.signals.len()];
    let mut waiting = vec![0; spec.signals.len()];
    for (reader, signal) in spec.signals.iter().enumerate() {
        for read in signal.as_neuron().into_iter().flat_map(|neuron| neuron.refs()) {
            readers[read.signal.0].push((reader, read.age));
            waiting[reader] += 1;
        }
    }
    let mut depth = vec![0; spec.signals.len()];
    let mut ready: Vec<usize> = (0..waiting.len()).filter(|&signal| waiting[signal] == 0).collect();
    while let Some(signal) = ready.pop() {
        for &(reader, age) in &readers[signal] {
            depth[reader] = depth[reader].max(depth[signal] + age);
            waiting[reader] -= 1;
            if waiting[reader] == 0 {
                ready.push(reader);
            }
        }
    }
    spec.outputs.iter().try_fold(0, |most, id| (waiting[id.0] == 0).then(|| depth[id.0].max(most)))
}

#[test]
fn delays_add_up_and_loops_never_forget() {
    let remembered = |first: &str, second: &str| {
        let neuron = |name, input| format!("[neurons.{name}]\nkind = 'tlu'\ninputs = ['{input}']\nweights = [1]\n");
        let text = format!("outputs = ['b']\n[inputs]\nx = 'bit'\n{}{}", neuron("a", first), neuron("b", second));
        rows_remembered(&nngen_spec::parse(&text, "t.toml").unwrap())
    };
    assert_eq!(remembered("x", "a"), Some(0));
    assert_eq!(remembered("prev(x, 3)", "prev(a, 2)"), Some(5));
    assert_eq!(remembered("prev(a)", "a"), None);
}
