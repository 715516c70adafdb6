//! Columns as their sensors would have given them.

use itertools::Itertools;
use nngen_sensor::Sensor;
use nngen_spec::Number;

use super::column::{Column, Reading, Value};
use super::rows::Data;
use crate::Error;

/// Gives the `general` sensor to the other columns of numbers, and rounds the values of each column to its counts.
pub fn attach(data: &mut Data, general: Option<&Sensor>, clamp: bool) -> Result<(), Error> {
    for place in 0..data.inputs.len() {
        let column = &data.inputs[place];
        let sensor = column.sensor.as_ref().or(general.filter(|_| column.reading == Reading::Numbers)).cloned();
        let Some(sensor) = sensor else { continue };
        let numbers: Vec<Number> =
            column.values.iter().map(|value| rounded(data, column, value, &sensor, clamp)).try_collect()?;
        let column = &mut data.inputs[place];
        let median = column.values.iter().position(|value| value.number() == column.fill.as_ref());
        column.fill = median.map(|code| numbers[code].clone());
        column.renumber(numbers);
        column.sensor = Some(sensor);
    }
    Ok(())
}

fn rounded(data: &Data, column: &Column, value: &Value, sensor: &Sensor, clamp: bool) -> Result<Number, Error> {
    let ty = sensor.ty;
    match value.number().and_then(|number| sensor.encoding().apply(number, ty)) {
        Some(count) if clamp || ty.contains(&count) => Ok(sensor.worth(&count.clamp(ty.low(), ty.high()))),
        Some(count) => {
            let problem = format!("is {count} counts, which does not fit {ty}; correct --sensor, or pass --clamp");
            Err(data.fault(column, value, &problem))
        }
        None => {
            let problem = format!("is not a whole count; say what one count is worth, as in --sensor {ty}:0.004");
            Err(data.fault(column, value, &problem))
        }
    }
}
