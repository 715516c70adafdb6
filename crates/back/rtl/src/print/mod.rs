//! From a module, and all below it, to the text of one file.

mod hierarchy;
mod layout;
mod verilog;
mod vhdl;

use itertools::Itertools;

use self::hierarchy::Hierarchy;
use crate::{Language, Module};

impl Language {
    /// A file of the module and every module below it but vendors' primitives, under one comment.
    pub fn print(self, top: &Module, banner: &str) -> String {
        let hierarchy = Hierarchy::of(top);
        let modules = hierarchy.modules().filter(|module| module.primitive.is_none());
        match self {
            Language::Verilog => verilog::file(&hierarchy, modules, banner),
            Language::Vhdl => vhdl::file(&hierarchy, modules, banner),
        }
    }

    /// A file of models for the primitives below the module, if it has any, to be read before its own.
    pub fn print_models(self, top: &Module, banner: &str) -> Option<String> {
        let hierarchy = Hierarchy::of(top);
        let primitives = hierarchy.modules().filter(|module| module.primitive.is_some());
        let mut modules = primitives.unique_by(|module| &module.name).peekable();
        modules.peek()?;
        Some(match self {
            Language::Verilog => verilog::file(&hierarchy, modules, banner),
            Language::Vhdl => vhdl::file(&hierarchy, modules, banner),
        })
    }
}
