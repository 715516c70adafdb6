//! The languages that RTL is written in.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Language {
    /// Verilog-2005.
    #[default]
    Verilog,
    /// VHDL-2008.
    Vhdl,
}

impl Language {
    /// How the names of its files end.
    pub fn extension(self) -> &'static str {
        match self {
            Language::Verilog => "v",
            Language::Vhdl => "vhd",
        }
    }
}
