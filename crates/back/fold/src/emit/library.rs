//! The modules below the top one, and what they add up to.

use itertools::Itertools;
use nngen_design::{Frame, Manifest, Options, render};
use nngen_spec::{Network, Spec};
use serde_json::json;

use super::wires::literal;
use crate::Error;
use crate::layer::index_bits;
use crate::plan::{Cost, Price};

const TABLE: &str = include_str!("../../hdl-templates/fold/table.v.tera");
const QUEUE: &str = include_str!("../../hdl-templates/fold/queue.v.tera");

pub struct Library<'a> {
    pub frame: Frame<'a>,
    /// For the parts that the compiler makes.
    options: Options,
    pub modules: Vec<String>,
    pub cost: Cost,
    pub mhz: f64,
}

impl<'a> Library<'a> {
    pub fn new(frame: Frame<'a>, options: Options) -> Self {
        Self { frame, options, modules: Vec::new(), cost: Cost::default(), mhz: f64::INFINITY }
    }

    /// Notes a path that takes this many nanoseconds on an HX part.
    pub fn add_path(&mut self, delay: f64) {
        self.mhz = self.mhz.min(1000.0 / (delay * self.options.part.slowness()));
    }

    /// Compiles an unrolled part, of which there will be so many instances.
    pub fn compile(&mut self, role: &str, spec: Spec, instances: usize) -> Result<Manifest, Error> {
        let spec = Spec::new(Network { name: self.frame.submodule(role), ..spec.into_network() })?;
        let design = nngen_compiler::compile(&spec, &self.options)?;
        self.modules.push(design.verilog);
        self.cost = self.cost + Cost::cells(design.manifest.estimated_cells * instances);
        self.mhz = self.mhz.min(design.manifest.estimated_mhz);
        Ok(design.manifest)
    }

    /// A read-only table with a registered output, and its name.
    pub fn table(&mut self, role: &str, purpose: &str, words: &[Vec<bool>], price: Price) -> String {
        let (name, width) = (self.frame.submodule(role), words[0].len());
        // Synthesis drops the bits that are the same in every word.
        let varying = (0..width).filter(|&bit| !words.iter().map(|word| word[bit]).all_equal()).count();
        let cost = Cost::table(words.len(), varying, price);
        self.cost = self.cost + cost;
        let context = json!({
            "name": name,
            "purpose": purpose,
            "style": if cost.rams > 0 { "block" } else { "logic" },
            "address_bits": index_bits(words.len()),
            "width": width,
            "words": words.iter().map(|word| literal(word)).collect_vec(),
        });
        self.modules.push(render(TABLE, &context));
        name
    }

    /// A queue in flip-flops, and its name.
    pub fn queue(&mut self, role: &str, purpose: &str, depth: usize, width: usize) -> String {
        let (name, bits) = (self.frame.submodule(role), index_bits(depth));
        let choosing = if depth > 1 { width * (2 * depth).div_ceil(3).min(depth - 1) + depth + 3 * bits } else { 0 };
        self.cost = self.cost + Cost::cells(depth * width + choosing);
        let context = json!({ "name": name, "purpose": purpose, "depth": depth, "width": width, "bits": bits });
        self.modules.push(render(QUEUE, &context));
        name
    }
}
