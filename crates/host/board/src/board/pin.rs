//! The names of pins and packages.

use std::fmt;

use serde::{Deserialize, Deserializer, Serialize, de};

/// A pin or ball of the package: letters and digits only.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct Pin(String);

impl Pin {
    pub fn new(text: &str) -> Option<Pin> {
        is_word(text).then(|| Pin(text.to_uppercase()))
    }
}

impl fmt::Display for Pin {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(&self.0)
    }
}

impl<'de> Deserialize<'de> for Pin {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match toml::Value::deserialize(deserializer)? {
            toml::Value::Integer(number) => Pin::new(&number.to_string()),
            toml::Value::String(text) => Pin::new(&text),
            _ => None,
        }
        .ok_or_else(|| de::Error::custom("a pin is a number, such as 35, or a ball, such as \"J3\""))
    }
}

/// These go into scripts and constraint files as they are.
fn is_word(text: &str) -> bool {
    !text.is_empty() && text.chars().all(|c| c.is_ascii_alphanumeric())
}

pub fn package<'de, D: Deserializer<'de>>(deserializer: D) -> Result<String, D::Error> {
    let text = String::deserialize(deserializer)?;
    // Gowin's ordering codes have these marks too.
    let is_name = text.split(['-', '/']).all(is_word);
    is_name.then(|| text.to_lowercase()).ok_or_else(|| de::Error::custom("expected a name such as \"sg48\""))
}
