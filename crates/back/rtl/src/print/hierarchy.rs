//! The distinct modules of a design, and their names in its file.

use rustc_hash::FxHashMap;

use crate::module::Item;
use crate::names::is_reserved;
use crate::{Module, Namer};

pub struct Hierarchy<'a> {
    pub top: &'a Module,
    /// Each after those that it instantiates.
    distinct: Vec<(&'a Module, String)>,
    /// Equal modules have one place in `distinct`.
    places: FxHashMap<*const Module, usize>,
    names: Namer,
}

impl<'a> Hierarchy<'a> {
    pub fn of(top: &'a Module) -> Self {
        let mut hierarchy = Self { top, distinct: Vec::new(), places: FxHashMap::default(), names: Namer::default() };
        // Those modules are in files of their own.
        ["tb", "board", "board_clock"].into_iter().for_each(|role| hierarchy.names.bar(role));
        hierarchy.visit(top);
        hierarchy
    }

    fn visit(&mut self, module: &'a Module) {
        if self.places.contains_key(&std::ptr::from_ref(module)) {
            return;
        }
        let place = self.distinct.iter().position(|(known, _)| *known == module).unwrap_or_else(|| {
            for item in &module.items {
                if let Item::Instance { module: inner, .. } = item {
                    self.visit(inner);
                }
            }
            let keeps_name = module.primitive.is_some() || std::ptr::eq(module, self.top);
            let name = if keeps_name { module.name.clone() } else { self.fresh(&module.name) };
            self.distinct.push((module, name));
            self.distinct.len() - 1
        });
        self.places.insert(module, place);
    }

    /// A name that starts with the top module's, so that several designs can meet in one project.
    fn fresh(&mut self, role: &str) -> String {
        let names = std::iter::repeat_with(|| format!("{}_{}", self.top.name, self.names.fresh(role)));
        names.into_iter().find(|name| !is_reserved(name)).expect("names never run out")
    }

    pub fn modules(&self) -> impl Iterator<Item = &'a Module> {
        self.distinct.iter().map(|(module, _)| *module)
    }

    pub fn name(&self, module: &Module) -> &str {
        &self.distinct[self.places[&std::ptr::from_ref(module)]].1
    }
}
