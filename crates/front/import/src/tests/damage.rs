//! Damaged files give a spec or an error, and never a panic.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};

use fastrand::Rng;
use itertools::Itertools;
use prost::Message;

use super::builder::*;
use super::float::calibrated;
use crate::onnx::proto::{Entry, Graph, Model};
use crate::{Error, Options, import};

const OPERATORS: &str = "Add Sub Mul Div Max Min Sum Neg Relu LeakyRelu PRelu Sigmoid Tanh HardSigmoid Sign Round Floor \
    Clip MatMul Gemm BatchNormalization Scaler Cast CastLike Sqrt Pow Quant BipolarQuant Trunc MultiThreshold \
    QuantizeLinear DequantizeLinear QLinearMatMul Concat Shape Reshape Flatten Squeeze Unsqueeze Transpose Gather Slice \
    Expand ArrayFeatureExtractor Constant Identity Softmax ArgMax ArgMin TopK LinearClassifier LinearRegressor \
    Conv MaxPool AveragePool GlobalMaxPool ReduceMean ReduceSum Pad Split Elu Gelu HardSwish Abs Greater";

fn folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../examples/models")
}

fn mutate(graph: &mut Graph, rng: &mut Rng) {
    let integer = rng.choice([0, 1, -1, 2, 3, -2, 6, 7, 10, 11, 22, 65, 1 << 40, i64::MAX, i64::MIN]).unwrap();
    let float =
        rng.choice([0.0, -1.0, 0.5, 1.0, 8.0, 1e-45, 1e-20, 1e20, 3e38, -3e38, f32::INFINITY, f32::NAN]).unwrap();
    let initializers = graph.initializers.iter().map(|tensor| &tensor.name);
    let names = graph.nodes.iter().flat_map(|node| &node.outputs).chain(initializers).collect_vec();
    let name = rng.choice(names).cloned().unwrap_or_default();
    let node = rng.choice(&mut graph.nodes).unwrap();
    match (rng.u8(..10), rng.choice(&mut graph.initializers)) {
        (0, _) => node.operator = rng.choice(OPERATORS.split_whitespace().collect_vec()).unwrap().into(),
        (1, _) => rng.choice(&mut node.inputs).into_iter().for_each(|input| input.clone_from(&name)),
        (2, _) if rng.bool() => node.inputs.push(name),
        (2, _) => drop(node.inputs.pop()),
        (3, _) => graph.outputs.iter_mut().for_each(|output| output.name.clone_from(&name)),
        (4, Some(tensor)) => tensor.dims.insert(rng.usize(..=tensor.dims.len()), integer),
        (5, Some(tensor)) => (tensor.dims, tensor.raw) = (vec![0], Some(Vec::new())),
        (6, Some(tensor)) => {
            (tensor.dims, tensor.data_type, tensor.raw) = (vec![1], 7, Some(integer.to_le_bytes().into()))
        }
        (7, Some(tensor)) if tensor.data_type == 1 && tensor.location == 0 => {
            let words = tensor.raw.iter_mut().flat_map(|raw| raw.chunks_exact_mut(4));
            words.filter(|_| rng.bool()).for_each(|word| word.copy_from_slice(&float.to_le_bytes()));
            tensor.floats.iter_mut().filter(|_| rng.bool()).for_each(|value| *value = float);
        }
        (8, _) => rng.choice(&mut node.attributes).into_iter().for_each(|attribute| {
            (attribute.int, attribute.float, attribute.ints) = (Some(integer), Some(float), vec![integer]);
        }),
        _ => (node.operator, node.domain) = ("Identity".into(), String::new()),
    }
}

/// Set `NNGEN_FUZZ_ROUNDS` for a longer run.
#[test]
fn mutated_models() {
    let paths = folder().read_dir().unwrap().map(|entry| entry.unwrap().path()).sorted();
    let files = paths.filter(|path| path.extension().unwrap() == "onnx" && !path.ends_with("digits_cnn.onnx"));
    let files = files.map(|path| std::fs::read(path).unwrap());
    let files = files.collect_vec();
    let rows = std::fs::read_to_string(folder().join("rows.csv")).unwrap().lines().take(6).join("\n");
    let rounds = std::env::var("NNGEN_FUZZ_ROUNDS").map_or(2000, |rounds| rounds.parse().unwrap());
    let mut imported = 0;
    for seed in 0..rounds {
        let mut rng = Rng::with_seed(seed);
        let mut bytes = rng.choice(&files).unwrap().clone();
        if rng.u8(..3) == 0 {
            (0..rng.u8(1..5)).for_each(|_| *rng.choice(&mut bytes).unwrap() = rng.u8(..));
        } else {
            let mut model = Model::decode(&bytes[..]).unwrap();
            (0..rng.u8(1..4)).for_each(|_| mutate(model.graph.as_mut().unwrap(), &mut rng));
            bytes = model.encode_to_vec();
        }
        let mut options =
            if rng.bool() { calibrated(rows.clone().into(), rng.u32(1..7), None) } else { Options::default() };
        (options.classify, options.input_type) = (rng.bool(), rng.choice(["", "", "i32", "u3"]).unwrap().parse().ok());
        let outcome =
            catch_unwind(AssertUnwindSafe(|| import(&bytes, &folder(), &options).map(|found| found.spec.to_toml())));
        if let Ok(text) = outcome.unwrap_or_else(|_| panic!("seed {seed}")) {
            nngen_spec::parse(&text, "mutant.toml").unwrap_or_else(|error| panic!("seed {seed}: {error}"));
            imported += 1;
        }
    }
    assert!(imported > rounds / 20, "only {imported} mutants reach the later stages");
}

#[test]
fn mutated_tensorflow_lite_models() {
    let (whole, mut imported) = (std::fs::read(folder().join("streaming.tflite")).unwrap(), 0);
    let rounds = std::env::var("NNGEN_FUZZ_ROUNDS").map_or(1000, |rounds| rounds.parse().unwrap());
    for seed in 0..rounds {
        let (mut rng, mut bytes) = (Rng::with_seed(seed), whole.clone());
        for _ in 0..rng.u8(1..3) {
            let any = rng.u8(..);
            *rng.choice(&mut bytes).unwrap() = rng.choice([0, 1, 2, 3, 9, 127, 255, any]).unwrap();
        }
        if rng.u8(..10) == 0 {
            bytes.truncate(rng.usize(..bytes.len()));
        }
        let outcome = catch_unwind(|| import(&bytes, &folder(), &Options::default()).is_ok());
        imported += u64::from(outcome.unwrap_or_else(|_| panic!("seed {seed}")));
    }
    assert!((rounds / 20..rounds).contains(&imported), "{imported} mutants are imported");
}

#[test]
fn a_file_cut_anywhere_is_refused() {
    let bytes = Builder::new(2).matmul(2, &[1.0, 2.0]).bytes();
    for length in 0..bytes.len() {
        let refusal = import(&bytes[..length], Path::new(""), &with_type("u4")).err();
        assert!(matches!(refusal, Some(Error::NotModel(_))), "{length}: {refusal:?}");
    }
}

#[test]
fn external_data_is_read_from_the_models_folder_only() {
    let outer = tempfile::tempdir().unwrap();
    let inner = outer.path().join("model");
    std::fs::create_dir(&inner).unwrap();
    for folder in [outer.path(), &inner] {
        std::fs::write(folder.join("w.bin"), [9.0f32, 2.0, -3.0].map(f32::to_le_bytes).concat()).unwrap();
    }
    let attempt = |location: &str, offset: &str| {
        let mut model = Builder::new(2).matmul(2, &[0.0; 2]);
        let entry = |(key, value): (&str, &str)| Entry { key: key.into(), value: value.into() };
        let tensor = &mut model.graph.initializers[0];
        (tensor.location, tensor.external) = (1, [("location", location), ("offset", offset)].map(entry).into());
        import(&model.bytes(), &inner, &with_type("u4")).map_err(|error| error.to_string())
    };
    assert_eq!(run(&attempt("w.bin", "4").unwrap().spec, &[vec![5.0, 1.0]]), [7.0]);
    let mut outside = vec!["../w.bin".to_string(), outer.path().join("w.bin").display().to_string()];
    #[cfg(unix)]
    {
        std::os::unix::fs::symlink("../w.bin", inner.join("link.bin")).unwrap();
        outside.push("link.bin".into());
    }
    for location in outside {
        assert!(attempt(&location, "4").err().unwrap().contains("outside the model's folder"), "{location}");
    }
    for (location, offset) in [("missing.bin", "4"), ("w.bin", "8")] {
        assert!(attempt(location, offset).err().unwrap().contains(location));
    }
}
