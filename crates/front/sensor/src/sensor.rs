//! What a sensor's counts are worth, and which columns it gives.

use std::str::FromStr;

use nngen_spec::{Encoding, Int, Number, Rounding, Type, parse_number, quoted};
use nngen_table::{Columns, Error};

/// It gives a count of type `ty`, which stands for count · scale + offset in a table or a model.
#[derive(Clone, Debug, PartialEq)]
pub struct Sensor {
    pub ty: Type,
    /// Above zero.
    pub scale: Number,
    pub offset: Number,
}

impl Sensor {
    /// How a table's cell becomes the count that the sensor gave for it.
    pub fn encoding(&self) -> Encoding {
        if self.scale.is_one() && self.offset.is_zero() {
            return Encoding::Plain;
        }
        let (scale, offset) = (Number::ONE / &self.scale, -&self.offset / &self.scale);
        Encoding::Scaled { scale, offset, rounding: Rounding::HalfUp, clamp: None }
    }

    pub fn worth(&self, count: &Int) -> Number {
        &self.scale * count + &self.offset
    }

    /// The opposite of [`worth`](Self::worth), which need not be whole.
    pub fn counts(&self, worth: &Number) -> Number {
        (worth - &self.offset) / &self.scale
    }
}

/// `[COLUMNS=]TYPE[:SCALE[:OFFSET]]`.
#[derive(Clone, Debug)]
pub struct Assignment {
    /// `None` for every column that no other assignment names.
    columns: Option<String>,
    sensor: Sensor,
}

impl FromStr for Assignment {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (columns, rest) =
            text.rsplit_once('=').map_or((None, text), |(columns, rest)| (Some(columns.into()), rest));
        let mut parts = rest.splitn(3, ':').map(str::trim);
        let ty = parts.next().unwrap_or_default().parse()?;
        let mut number = |default| {
            let read =
                |text| parse_number(text).map_err(|_| format!("{} is not a number, as in i12:1/256:0", quoted(text)));
            parts.next().map_or(Ok(default), read)
        };
        let sensor = Sensor { ty, scale: number(Number::ONE)?, offset: number(Number::ZERO)? };
        match ty {
            _ if sensor.scale <= Number::ZERO => Err("the scale must be above 0".into()),
            Type::Unsigned(..=31) | Type::Signed(..=32) => Ok(Self { columns, sensor }),
            Type::Unsigned(_) | Type::Signed(_) | Type::Bipolar => Err("a sensor's type is at most u31 or i32".into()),
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Sensors(pub Vec<Assignment>);

impl Sensors {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The sensor that is named for each column of a table.
    pub fn named(&self, table: &Columns) -> Result<Vec<Option<Sensor>>, Error> {
        if self.0.iter().filter(|assignment| assignment.columns.is_none()).count() > 1 {
            return Err(
                table.error("only one --sensor can be for all columns; name those of the others, as in ax,ay=i12")
            );
        }
        let mut sensors = vec![None; table.width()];
        for Assignment { columns, sensor } in &self.0 {
            for place in table.select_all(columns.as_slice())? {
                if sensors[place].replace(sensor.clone()).is_some() {
                    return Err(table.error(format!("column {} is given two sensors", table.label(place))));
                }
            }
        }
        Ok(sensors)
    }

    /// The sensor for columns that none is named for.
    pub fn general(&self) -> Option<&Sensor> {
        self.0.iter().find(|assignment| assignment.columns.is_none()).map(|assignment| &assignment.sensor)
    }

    /// The sensor for each of some inputs, which go by these names, or by number from 1.
    pub fn for_names(&self, names: &[String]) -> Result<Vec<Option<Sensor>>, Error> {
        let named = self.named(&Columns::with_names("--sensor", names.to_vec()))?;
        Ok(named.into_iter().map(|sensor| sensor.or_else(|| self.general().cloned())).collect())
    }
}
