//! A column's source in JSON or TOML.

use nngen_spec::ColumnSource;

/// A [`ColumnSource`] as a spec writes it.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
#[serde(untagged)]
pub enum Origin {
    Number(usize),
    Name(String),
    Repeated { name: String, occurrence: usize },
}

impl From<&ColumnSource> for Origin {
    fn from(source: &ColumnSource) -> Self {
        match source.clone() {
            ColumnSource::Number(number) => Self::Number(number),
            ColumnSource::Name { name, occurrence: 0 } => Self::Name(name),
            ColumnSource::Name { name, occurrence } => Self::Repeated { name, occurrence: occurrence + 1 },
        }
    }
}

impl From<&Origin> for ColumnSource {
    fn from(source: &Origin) -> Self {
        match source.clone() {
            Origin::Number(number) => Self::Number(number),
            Origin::Name(name) => Self::named(name),
            Origin::Repeated { name, occurrence } => Self::Name { name, occurrence: occurrence.saturating_sub(1) },
        }
    }
}
