//! What the host does around the network: scaling raw values into inputs, and showing outputs.

use dashu_int::ops::BitTest;
use itertools::Itertools;
use nngen_spec::{Column, Decode, Encoding, Int, Number, Rounding, Source, Spec, Type, common_step, legal_name};

use crate::Error;
use crate::code::{Code, Counter, index, literal, string};
use crate::error::Fault;
use crate::names::Names;
use crate::ports::Port;

/// A `double` holds every whole number of this many bits.
const EXACT_BITS: usize = 53;

/// An output of bits, and the class that each stands for.
type Flags<'a> = (Port<'a>, &'a [String]);

pub fn write(code: &mut Code, spec: &Spec, names: &Names) -> Result<(), Error> {
    let mut class_columns: Vec<(&str, Vec<Flags>)> = Vec::new();
    let mut taken = nngen_spec::Names::default();
    let mut function = |column: &str| taken.fresh(&format!("class_{}", legal_name(column)));
    for &id in spec.inputs().iter().chain(&spec.outputs) {
        let (signal, port) = (spec.signal(id), Port::new(spec, id, names)?);
        let blame = |fault: Fault| fault.of(&signal.name);
        match &signal.source {
            Source::Input { columns: Some(columns), .. } => scale(code, &port, columns).map_err(blame)?,
            Source::Neuron { decode: Some(Decode::Scaled { scale, offset }), .. } => {
                decode(code, &port, scale, offset).map_err(blame)?;
            }
            Source::Neuron { decode: Some(Decode::Classes { column, classes }), .. } => {
                class(code, &function(column), &port, classes);
            }
            Source::Neuron { decode: Some(Decode::OneOf { column, classes }), .. } => {
                match class_columns.iter_mut().find(|(name, _)| name == column) {
                    Some((_, ports)) => ports.push((port, classes)),
                    None => class_columns.push((column, vec![(port, classes)])),
                }
            }
            Source::Input { columns: None, .. } | Source::Neuron { decode: None, .. } => {}
        }
    }
    for (column, ports) in class_columns {
        one_of(code, &function(column), &ports);
    }
    Ok(())
}

fn scale(code: &mut Code, port: &Port, columns: &[Column]) -> Result<(), Fault> {
    let comment = format!(
        "Sets `{}` from one raw value an element: 1 or 0 for a category, and NaN where it is missing.\n\
         Returns false if a value does not fit.",
        port.field
    );
    let signature = format!("scale_{}(const double *raw, {}_inputs *inputs)", port.field, code.prefix);
    code.function(&comment, "bool", &signature, |code| {
        let mut first = 0;
        for run in columns.chunk_by(share_a_loop) {
            code.scoped("element", run.len(), |code, at| {
                let element = index(&[(at, 1)], first as isize);
                code.line(format!("const double cell = raw[{element}];\nint64_t value;"));
                let missing = run[0].missing.as_ref().and_then(|number| run[0].encoding.apply(number, port.ty));
                let missing = missing.filter(|value| port.ty.contains(value));
                let fill = missing.map_or("return false;".into(), |value| format!("value = {};", literal(&value)));
                code.line(format!("if (cell != cell) {fill}"));
                code.block("else", |code| encode(code, port.ty, run, at))?;
                let (low, high) = (literal(&port.ty.low()), port.ty.high());
                let gap = if port.ty == Type::Bipolar { " || value == 0" } else { "" };
                code.line(format!("if (value < {low} || value > {high}{gap}) return false;"));
                code.line(format!("{} = ({})value;", port.element("inputs", element), port.integer));
                Ok(())
            })?;
            first += run.len();
        }
        code.line("return true;");
        Ok(())
    })
}

/// Whether two columns differ only in numbers that a loop can look up.
fn share_a_loop(a: &Column, b: &Column) -> bool {
    let are_alike = match (&a.encoding, &b.encoding) {
        (Encoding::Scaled { rounding, clamp, .. }, Encoding::Scaled { rounding: other, clamp: limits, .. }) => {
            (rounding, clamp) == (other, limits)
        }
        (Encoding::AtLeast(_), Encoding::AtLeast(_)) | (Encoding::Is(_), Encoding::Is(_)) => true,
        (own, other) => own == other,
    };
    a == b || are_alike && a.missing.is_none() && b.missing.is_none()
}

/// Sets `value` from `cell`.
fn encode(code: &mut Code, ty: Type, run: &[Column], at: Counter) -> Result<(), Fault> {
    const WHOLE: &str = "if (!(exact > -9e18 && exact < 9e18)) return false;\nvalue = (int64_t)exact;";
    let quiet = if ty == Type::Bipolar { -1 } else { 0 };
    match &run[0].encoding {
        Encoding::Plain => {
            code.line(format!("const double exact = cell;\n{WHOLE}\nif ((double)value != exact) return false;"))
        }
        Encoding::Is(_) => {
            let quoted = run.iter().filter_map(|column| match &column.encoding {
                Encoding::Is(category) => Some(string(category).replace('*', "\\052")),
                Encoding::Plain | Encoding::Scaled { .. } | Encoding::AtLeast(_) | Encoding::Steps { .. } => None,
            });
            code.line(format!("/* {} */\nvalue = cell != 0 ? 1 : {quiet};", quoted.format(", ")));
        }
        Encoding::AtLeast(_) => {
            let edge = doubles(code, "edge", run.iter().map(|column| line(&column.encoding).1), at)?;
            code.line(format!("value = cell >= {edge} ? 1 : {quiet};"));
        }
        Encoding::Steps { first, thresholds } => {
            code.line(format!("value = {};", literal(first)));
            if !thresholds.is_empty() {
                let steps =
                    code.array("double", "steps", thresholds.iter().map(double).collect::<Result<Vec<_>, _>>()?);
                let count = thresholds.len();
                code.line(format!("for (int32_t step = 0; step < {count} && cell >= {steps}[step]; step++) value++;"));
            }
        }
        Encoding::Scaled { rounding, clamp, .. } => {
            let exact = affine(code, "cell", run.iter().map(|column| line(&column.encoding)), at)?;
            code.line(format!("double exact = {exact};"));
            if let Some((low, high)) = clamp {
                code.line(format!("exact = exact < {low}.0 ? {low}.0 : exact > {high}.0 ? {high}.0 : exact;"));
            }
            code.line(format!("{WHOLE}\nvalue -= (double)value > exact;"));
            if let Some(condition) = rounds_up(*rounding) {
                code.line(format!("const double rest = exact - (double)value;\nvalue += {condition};"));
            }
        }
    }
    Ok(())
}

/// The scale and offset of a column, or its threshold in the offset's place.
fn line(encoding: &Encoding) -> (&Number, &Number) {
    static IDENTITY: (Number, Number) = (Number::ONE, Number::ZERO);
    match encoding {
        Encoding::Scaled { scale, offset, .. } => (scale, offset),
        Encoding::AtLeast(edge) => (&IDENTITY.0, edge),
        Encoding::Plain | Encoding::Steps { .. } | Encoding::Is(_) => (&IDENTITY.0, &IDENTITY.1),
    }
}

/// When to add one to the floor, given the `rest` above it.
fn rounds_up(rounding: Rounding) -> Option<&'static str> {
    Some(match rounding {
        Rounding::Floor => return None,
        Rounding::Ceiling => "rest > 0",
        Rounding::AwayFromZero => "rest > 0 && value >= 0",
        Rounding::TowardZero => "rest > 0 && value < 0",
        Rounding::HalfUp => "rest >= 0.5",
        Rounding::HalfEven => "rest > 0.5 || (rest == 0.5 && value % 2 != 0)",
        Rounding::HalfAwayFromZero => "rest > 0.5 || (rest == 0.5 && value >= 0)",
        Rounding::HalfTowardZero => "rest > 0.5 || (rest == 0.5 && value < 0)",
    })
}

/// `value · scale + offset`. A short fraction is divided last, so that 17 times 1/17 is exactly 1.
fn affine<'a>(
    code: &mut Code,
    value: &str,
    lines: impl Iterator<Item = (&'a Number, &'a Number)>,
    at: Counter,
) -> Result<String, Fault> {
    let parts = lines.map(|(scale, offset)| {
        let divisor = Number::from(Int::from(common_step(scale, offset).denominator().clone()));
        let whole = [scale * &divisor, offset * &divisor, divisor];
        let is_short = whole.iter().all(|part| part.numerator().bit_len() <= EXACT_BITS);
        if is_short { whole } else { [scale.clone(), offset.clone(), Number::ONE] }
    });
    let parts = parts.collect_vec();
    let mut part = |stem, which: usize| doubles(code, stem, parts.iter().map(|parts| &parts[which]), at);
    Ok(format!("({value} * {} + {}) / {}", part("scale", 0)?, part("offset", 1)?, part("divisor", 2)?))
}

/// The number at an index: a literal if all are alike, and otherwise an element of a new array.
fn doubles<'a>(
    code: &mut Code,
    stem: &str,
    numbers: impl Iterator<Item = &'a Number>,
    at: Counter,
) -> Result<String, Fault> {
    let mut literals: Vec<String> = numbers.map(double).collect::<Result<_, _>>()?;
    Ok(if literals.iter().all_equal() {
        literals.remove(0)
    } else {
        format!("{}[{at}]", code.array("double", stem, literals))
    })
}

fn double(number: &Number) -> Result<String, Fault> {
    let nearest = number.to_f64().value();
    if nearest.is_finite() { Ok(format!("{nearest:?}")) } else { Err(Fault::PastDouble) }
}

fn decode(code: &mut Code, port: &Port, scale: &[Number], offset: &[Number]) -> Result<(), Fault> {
    let signature = format!("decode_{}(const {}_outputs *outputs, double *values)", port.field, code.prefix);
    code.function(
        &format!("The quantity that each element of `{}` stands for.", port.field),
        "void",
        &signature,
        |code| {
            code.each("element", port.len, |code, at| {
                let value =
                    affine(code, &format!("(double){}", port.element("outputs", at)), scale.iter().zip(offset), at)?;
                code.line(format!("values[{at}] = {value};"));
                Ok(())
            })
        },
    )
}

fn class(code: &mut Code, function: &str, port: &Port, classes: &[String]) {
    let comment = format!("The name of the class that `{}` picks, in UTF-8.", port.field);
    code.function(&comment, "const char*", &format!("{function}(const {}_outputs *outputs)", code.prefix), |code| {
        let names = code.array("char *const", "names", classes.iter().map(|class| string(class)));
        let pick = port.element("outputs", 0) + if port.ty == Type::Bipolar { " > 0" } else { "" };
        code.line(format!("const uint64_t pick = (uint64_t)({pick});"));
        code.line(format!("return pick < {} ? {names}[pick] : \"unknown\";", classes.len()));
    });
}

fn one_of(code: &mut Code, function: &str, ports: &[Flags]) {
    let comment = "The name of the one class whose bit is set, in UTF-8, or else \"unknown\".";
    code.function(comment, "const char*", &format!("{function}(const {}_outputs *outputs)", code.prefix), |code| {
        code.line("const char *name = \"unknown\";\nint32_t count = 0;");
        for (port, classes) in ports {
            let names = code.array("char *const", "names", classes.iter().map(|class| string(class)));
            code.each("element", port.len, |code, at| {
                code.line(format!("if ({} > 0) {{ name = {names}[{at}]; count++; }}", port.element("outputs", at)));
            });
        }
        code.line("return count == 1 ? name : \"unknown\";");
    });
}
