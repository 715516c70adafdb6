//! The operators of `ai.onnx.ml`, in which scikit-learn's models come.

use itertools::Itertools;

use super::classes::{gather, unchanged};
use super::{Operator, Results};
use crate::flow::{Cell, Curve, DataType, Op};
use crate::onnx::call::{Call, Value, unsupported};
use crate::trace::{Class, Tensor, Tracer};

pub fn find(name: &str) -> Option<Operator> {
    Some(match name {
        "Scaler" => Operator::Plain(scaler),
        "Imputer" => Operator::Plain(imputer),
        "LinearRegressor" => Operator::Plain(linear_regressor),
        "LinearClassifier" => Operator::General(linear_classifier),
        "SVMRegressor" => Operator::Plain(svm_regressor),
        "SVMClassifier" => Operator::General(svm_classifier),
        "ArrayFeatureExtractor" => Operator::General(|call, _| gather(call, -1, true)),
        "ZipMap" => Operator::General(|call, _| {
            // It only names the scores.
            call.pass_over(&["classlabels_int64s", "classlabels_strings"]);
            unchanged(call)
        }),
        _ => return None,
    })
}

/// One sample's features, as a row of floats.
fn features(call: &Call, tracer: &mut Tracer) -> Result<Tensor, String> {
    let x = tracer.cast(&call.tensor(0)?, DataType::Float)?;
    match x.shape[..] {
        [count] | [1, count] if count > 0 => x.along(1, 2),
        _ => Err(format!("the shape {:?} is not that of one sample's features", x.shape)),
    }
}

fn required(call: &Call, name: &str) -> Result<Tensor, String> {
    call.floats(name).ok_or_else(|| format!("its attribute {name:?} is missing"))
}

fn scaler(call: &Call, tracer: &mut Tracer) -> Result<Tensor, String> {
    let x = tracer.cast(&call.tensor(0)?, DataType::Float)?;
    let offset = call.floats("offset").unwrap_or(Tensor::scalar(0.0, x.ty));
    let centred = tracer.map_with(&x, &offset, |offset| Op::Add(-offset))?;
    tracer.map_with(&centred, &call.floats("scale").unwrap_or(Tensor::scalar(1.0, x.ty)), Op::Mul)
}

/// The host fills missing cells, so this only records with what.
fn imputer(call: &Call, tracer: &mut Tracer) -> Result<Tensor, String> {
    let (x, replaced) = (call.real(0)?, call.float("replaced_value_float", 0.0));
    if !replaced.is_nan() {
        return Err(format!("it replaces the value {replaced}, and only missing values (NaN) can be filled"));
    }
    for (cell, value) in x.cells.iter().zip(required(call, "imputed_value_floats")?.broadcast(&x.shape)?.numbers()?) {
        let Cell::Live(id, _) = *cell else { continue };
        let input = tracer.flow.inputs.iter_mut().find(|input| input.elements.contains(&id));
        let input = input.ok_or("missing values can be filled only at the inputs; put the imputer first")?;
        if !value.is_finite() || *input.fill[id - input.elements.start].get_or_insert(value) != value {
            return Err("an input is filled with no number, or with two different ones".into());
        }
    }
    Ok(x)
}

/// The weights are given row by row.
fn linear(tracer: &mut Tracer, x: &Tensor, weights: &Tensor, bias: Option<Tensor>) -> Result<Tensor, String> {
    let weights = weights.reshape_free(&[-1, x.cells.len() as i64])?;
    tracer.product(x, &weights.transpose(&[1, 0])?, 1.0, bias)
}

pub fn post_transform(tracer: &mut Tracer, scores: &Tensor, name: &str) -> Result<Tensor, String> {
    match name {
        "NONE" => Ok(scores.clone()),
        "LOGISTIC" => tracer.map(scores, Op::Curve(Curve::Sigmoid)),
        "SOFTMAX" => tracer.softmax(scores, 1, false),
        other => Err(unsupported("post_transform", other)),
    }
}

/// Runtimes disagree on a regressor's transform.
pub fn untransformed(call: &Call) -> Result<(), String> {
    match call.text("post_transform", "NONE").as_str() {
        "NONE" => Ok(()),
        other => Err(unsupported("post_transform", other)),
    }
}

fn linear_regressor(call: &Call, tracer: &mut Tracer) -> Result<Tensor, String> {
    untransformed(call)?;
    let x = features(call, tracer)?;
    let scores = linear(tracer, &x, &required(call, "coefficients")?, call.floats("intercepts"))?;
    scores.reshape(vec![1, call.int("targets", 1) as usize])
}

/// `ints` is the attribute that holds whole-number labels.
pub fn labels(call: &Call, ints: &str) -> Result<Vec<String>, String> {
    let numbers = call.ints(ints).map(|labels| labels.iter().map(i64::to_string).collect_vec());
    let names = call.texts("classlabels_strings").filter(|names| !names.is_empty()).or(numbers);
    names.filter(|names| names.len() > 1).ok_or("it has fewer than two classes".into())
}

pub fn named(tracer: &mut Tracer, scores: &Tensor, names: Vec<String>) -> Result<Value, String> {
    let class = tracer.class(&scores.reshape(vec![1, names.len()])?, 1, true)?;
    Ok(Value::Class(Class { names: Some(names), ..class }))
}

fn linear_classifier(call: &Call, tracer: &mut Tracer) -> Result<Results, String> {
    // It says how the model was trained.
    call.pass_over(&["multi_class"]);
    let (x, names) = (features(call, tracer)?, labels(call, "classlabels_ints")?);
    let mut scores = linear(tracer, &x, &required(call, "coefficients")?, call.floats("intercepts"))?;
    if scores.cells.len() == 1 {
        scores = Tensor::concat(&[tracer.map(&scores, Op::Mul(-1.0))?, scores], 1)?;
    }
    let shown = post_transform(tracer, &scores, &call.text("post_transform", "NONE"));
    Ok(vec![Ok(named(tracer, &scores, names)?), shown.map(Value::Tensor)])
}

/// The support vectors, a row each, if there are any.
fn support_vectors(call: &Call, x: &Tensor) -> Result<Option<Tensor>, String> {
    let kernel = call.text("kernel_type", "LINEAR");
    if kernel != "LINEAR" {
        return Err(format!("its kernel is {kernel:?}, and only a linear one is supported"));
    }
    call.pass_over(&["kernel_params"]);
    let vectors = call.floats("support_vectors").filter(|vectors| !vectors.cells.is_empty());
    vectors.map(|vectors| vectors.reshape_free(&[-1, x.cells.len() as i64])).transpose()
}

fn svm_regressor(call: &Call, tracer: &mut Tracer) -> Result<Tensor, String> {
    untransformed(call)?;
    let (x, mut weights) = (features(call, tracer)?, required(call, "coefficients")?);
    let vectors = support_vectors(call, &x)?;
    if call.int("n_supports", 0) != vectors.as_ref().map_or(0, |vectors| vectors.shape[0] as i64) {
        return Err("its attribute \"n_supports\" is not the number of its support vectors".into());
    }
    if let Some(vectors) = vectors {
        weights = tracer.product(&weights, &vectors, 1.0, None)?;
    }
    let score = linear(tracer, &x, &weights, Some(required(call, "rho")?))?.reshape(vec![1, 1])?;
    if call.flag("one_class", false)? {
        tracer.maps(&score, [Op::above(0.0), Op::Mul(2.0), Op::Add(-1.0)])
    } else {
        Ok(score)
    }
}

/// Each pair of classes has a machine, which votes for the first where its score is above zero.
fn svm_classifier(call: &Call, tracer: &mut Tracer) -> Result<Results, String> {
    // These shape only the second output.
    call.pass_over(&["prob_a", "prob_b", "post_transform"]);
    let (x, names) = (features(call, tracer)?, labels(call, "classlabels_ints")?);
    let vectors = support_vectors(call, &x)?.ok_or("it has no support vectors")?;
    let (classes, count) = (names.len(), vectors.shape[0]);
    let sizes = crate::trace::shape::lengths(call.ints("vectors_per_class").unwrap_or_default())?;
    let owners = sizes.iter().enumerate().flat_map(|(class, &size)| std::iter::repeat_n(class, size.min(count + 1)));
    let owners = owners.take(count + 1).collect_vec();
    if sizes.len() != classes || owners.len() != count {
        return Err("its attribute \"vectors_per_class\" does not match its classes and support vectors".into());
    }
    let coefficients = required(call, "coefficients")?.reshape(vec![classes - 1, count])?.numbers()?;
    tracer.spend((classes * classes).saturating_mul(count + classes))?;
    let pairs: Vec<(usize, usize)> = (0..classes).tuple_combinations().collect();
    let share = |(first, second): (usize, usize), vector: usize| match owners[vector] {
        owner if owner == first => coefficients[(second - 1) * count + vector],
        owner if owner == second => coefficients[first * count + vector],
        _ => 0.0,
    };
    let shares = Tensor::list(pairs.iter().cartesian_product(0..count).map(|(&pair, i)| share(pair, i)), x.ty);
    let weights = tracer.product(&shares.reshape(vec![pairs.len(), count])?, &vectors, 1.0, None)?;
    let scores = linear(tracer, &x, &weights, Some(required(call, "rho")?))?;
    let firsts = tracer.map(&scores, Op::above(0.0))?;

    let gain = |(class, pair): (usize, &(usize, usize))| f64::from(pair.0 == class) - f64::from(pair.1 == class);
    let gains = Tensor::list((0..classes).cartesian_product(&pairs).map(gain), x.ty);
    let votes = linear(tracer, &firsts, &gains, Some(Tensor::list((0..classes).map(|class| class as f64), x.ty)))?;
    Ok(vec![Ok(named(tracer, &votes, names)?), Err("only its label is supported, and not its scores".into())])
}
