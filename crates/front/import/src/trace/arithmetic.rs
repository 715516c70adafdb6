//! Sums, scalings, normalization and activations.

use nngen_spec::Rounding;

use super::call::Call;
use super::tensor::{Cell, Tensor, common_shape, size};
use crate::flow::Op;
use crate::onnx::DataType;

pub fn run(call: &mut Call) -> Result<Option<Tensor>, String> {
    let unary = match call.operator() {
        "Neg" => Op::Mul(-1.0),
        "Relu" => Op::Clip(0.0, f64::INFINITY),
        "LeakyRelu" => leaky(call.float("alpha", 0.01)),
        "Sigmoid" => Op::Sigmoid,
        "Tanh" => Op::Tanh,
        "Sign" => Op::Sign,
        "Round" => Op::Round(Rounding::HalfEven),
        "Floor" => Op::Round(Rounding::Floor),
        "Ceil" => Op::Round(Rounding::Ceiling),
        _ => return compound(call),
    };
    call.map(&call.tensor(0)?, unary).map(Some)
}

fn leaky(slope: f64) -> Op {
    if slope == 0.0 { Op::Clip(0.0, f64::INFINITY) } else { Op::Leaky(slope) }
}

fn compound(call: &mut Call) -> Result<Option<Tensor>, String> {
    let x = || call.tensor(0);
    Ok(Some(match call.operator() {
        "Add" | "Sub" | "Mul" | "Div" | "Max" | "Min" | "Sum" => {
            let operator = call.operator();
            (1..call.operands.len()).try_fold(x()?, |a, i| binary(call, operator, &a, &call.tensor(i)?))?
        }
        "PRelu" => call.map_with(&x()?, &call.tensor(1)?, leaky)?,
        "Clip" => clip(call)?,
        "HardSigmoid" => {
            let scaled = call.map(&x()?, Op::Mul(call.float("alpha", 0.2)))?;
            let shifted = call.map(&scaled, Op::Add(call.float("beta", 0.5)))?;
            call.map(&shifted, Op::Clip(0.0, 1.0))?
        }
        "MatMul" => product(call, &x()?, &call.tensor(1)?, 1.0, None)?,
        "Gemm" => gemm(call)?,
        "LinearRegressor" if call.text("post_transform", "NONE") == "NONE" => linear(call, call.int("targets", 1))?,
        "BatchNormalization" => batch_normalization(call)?,
        "Scaler" => {
            let x = cast(call, &x()?, DataType::Float)?;
            let offset = call.floats("offset").unwrap_or(Tensor::scalar(0.0, x.ty));
            let centred = call.map_with(&x, &offset, |offset| Op::Add(-offset))?;
            call.map_with(&centred, &call.floats("scale").unwrap_or(Tensor::scalar(1.0, x.ty)), Op::Mul)?
        }
        "Cast" => cast(call, &x()?, DataType::from_code(call.int("to", 0))?)?,
        "CastLike" => cast(call, &x()?, call.tensor(1)?.ty)?,
        "Sqrt" => fold(&x()?, &x()?, |value, _| value.sqrt())?,
        "Reciprocal" => fold(&x()?, &x()?, |value, _| value.recip())?,
        "Abs" => fold(&x()?, &x()?, |value, _| value.abs())?,
        "Pow" => fold(&x()?, &call.tensor(1)?, f64::powf)?,
        _ => return Ok(None),
    }))
}

/// A function that is supported only of constants.
pub fn fold(a: &Tensor, b: &Tensor, function: impl Fn(f64, f64) -> f64) -> Result<Tensor, String> {
    let shape = common_shape(&a.shape, &b.shape)?;
    let pairs = a.broadcast(&shape)?.numbers()?.into_iter().zip(b.broadcast(&shape)?.numbers()?);
    Tensor::list(pairs.map(|(x, y)| a.ty.store(function(x, y))), a.ty).reshape(shape)
}

fn binary(call: &mut Call, operator: &str, a: &Tensor, b: &Tensor) -> Result<Tensor, String> {
    let (shape, ty) = (common_shape(&a.shape, &b.shape)?, a.ty);
    call.spend(size(&shape)?)?;
    if ty.is_integer() && !(a.is_known() && b.is_known()) && !matches!(operator, "Max" | "Min") {
        return Err("arithmetic in an integer type, which can wrap, is not supported".into());
    }
    let (a, b) = (a.broadcast(&shape)?, b.broadcast(&shape)?);
    let cells = a.cells.iter().zip(b.cells.iter()).map(|(&a, &b)| match (operator, a, b) {
        ("Add" | "Sum", x, Cell::Known(c)) | ("Add" | "Sum", Cell::Known(c), x) => call.apply(x, Op::Add(c), ty),
        ("Mul", x, Cell::Known(c)) | ("Mul", Cell::Known(c), x) => call.apply(x, Op::Mul(c), ty),
        ("Max", x, Cell::Known(c)) | ("Max", Cell::Known(c), x) => call.apply(x, Op::Clip(c, f64::INFINITY), ty),
        ("Min", x, Cell::Known(c)) | ("Min", Cell::Known(c), x) => call.apply(x, Op::Clip(f64::NEG_INFINITY, c), ty),
        ("Div", x, Cell::Known(c)) => call.apply(x, Op::Div(c), ty),
        ("Sub", x, Cell::Known(c)) => call.apply(x, Op::Add(-c), ty),
        ("Sub", Cell::Known(c), x) => call.apply(x, Op::Mul(-1.0), ty).and_then(|x| call.apply(x, Op::Add(c), ty)),
        ("Add" | "Sum" | "Sub", a, b) => {
            let sign = if operator == "Sub" { -1.0 } else { 1.0 };
            call.sum([(a, Cell::Known(1.0)), (b, Cell::Known(sign))].into_iter(), ty, false)
        }
        _ => Err("this is supported only where the second operand is constant".into()),
    });
    Ok(Tensor { cells: cells.collect::<Result<_, _>>()?, shape, ty })
}

fn clip(call: &mut Call) -> Result<Tensor, String> {
    let bound = |name, index, default| match call.optional(index)? {
        Some(tensor) => tensor.numbers()?.first().copied().ok_or(format!("its {name} is empty")),
        None => Ok(call.float(name, default)),
    };
    let op = Op::Clip(bound("min", 1, f32::NEG_INFINITY)?, bound("max", 2, f32::INFINITY)?);
    call.map(&call.tensor(0)?, op)
}

pub fn cast(call: &mut Call, x: &Tensor, ty: DataType) -> Result<Tensor, String> {
    let retyped = Tensor { ty, ..x.clone() };
    let widens = ty == x.ty || ty == DataType::Double || (ty == DataType::Float && x.ty != DataType::Double);
    match ty {
        _ if widens && !x.is_known() => Ok(retyped),
        DataType::Integer { bits, .. } if !x.is_known() && (bits < 32 || !x.ty.is_integer()) => {
            Err("a cast to an integer type, which can wrap, is not supported".into())
        }
        _ => call.map(&retyped, Op::Store),
    }
}

/// `factor * a · b + addend`, where `b` is a matrix or a vector.
pub fn product(call: &mut Call, a: &Tensor, b: &Tensor, factor: f64, addend: Option<Tensor>) -> Result<Tensor, String> {
    let mismatch = || format!("the shapes {:?} and {:?} cannot be multiplied", a.shape, b.shape);
    let (&inner, outer) = a.shape.split_last().ok_or_else(mismatch)?;
    let columns = match b.shape[..] {
        [length] if length == inner => None,
        [length, columns] | [1, length, columns] if length == inner => Some(columns),
        _ => return Err(mismatch()),
    };
    let shape: Vec<usize> = outer.iter().copied().chain(columns).collect();
    let (count, columns) = (size(&shape)?, columns.unwrap_or(1));
    call.spend(count * (inner + 1))?;
    let addend = addend.unwrap_or(Tensor::scalar(0.0, a.ty)).broadcast(&shape)?;
    let cells = (0..count).map(|i| {
        let pairs = (0..inner).map(|k| match (a.cells[i / columns * inner + k], b.cells[k * columns + i % columns]) {
            (x, Cell::Known(weight)) | (Cell::Known(weight), x) => (x, Cell::Known(weight * factor)),
            both => both,
        });
        call.sum(pairs.chain([(addend.cells[i], Cell::Known(1.0))]), a.ty, true)
    });
    Ok(Tensor { cells: cells.collect::<Result<_, _>>()?, shape, ty: a.ty })
}

fn gemm(call: &mut Call) -> Result<Tensor, String> {
    let matrix = |index, flag| match call.int(flag, 0) {
        0 => call.tensor(index),
        _ => call.tensor(index)?.transpose(&[1, 0]),
    };
    let (a, b) = (matrix(0, "transA")?, matrix(1, "transB")?);
    let addend = call.optional(2)?.map(|c| call.map(&c, Op::Mul(call.float("beta", 1.0)))).transpose()?;
    product(call, &a, &b, call.float("alpha", 1.0), addend)
}

/// The scores of a linear model of `ai.onnx.ml`.
pub fn linear(call: &mut Call, rows: i64) -> Result<Tensor, String> {
    let x = cast(call, &call.tensor(0)?, DataType::Float)?;
    let weights = call.floats("coefficients").ok_or("its coefficients are missing")?;
    let weights = weights.reshape(vec![rows as usize, x.cells.len()])?.transpose(&[1, 0])?;
    product(call, &x.along(1, 2)?, &weights, 1.0, call.floats("intercepts"))
}

fn batch_normalization(call: &mut Call) -> Result<Tensor, String> {
    if call.int("training_mode", 0) != 0 {
        return Err("it is in training mode; export the model in evaluation mode".into());
    }
    let x = call.tensor(0)?;
    let rank = x.shape.len().max(1);
    let [scale, bias, mean, variance] = [1, 2, 3, 4].map(|index| call.tensor(index)?.along(1.min(rank - 1), rank));
    let epsilon = call.float("epsilon", 1e-5);
    // In onnxruntime's order, each result rounded, so that a value at a threshold falls on the same side.
    let variance = variance?;
    let store = |value| variance.ty.store(value);
    let factor =
        fold(&scale?, &variance, |scale, variance| scale * store(store(store(variance + epsilon).sqrt()).recip()))?;
    let shift = fold(&bias?, &fold(&mean?, &factor, |mean, factor| mean * factor)?, |bias, mean| bias - mean)?;
    let scaled = call.map_with(&x, &factor, Op::Mul)?;
    call.map_with(&scaled, &shift, Op::Add)
}
