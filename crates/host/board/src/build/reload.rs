//! Gives a finished build the weights of another spec.

use std::path::Path;

use nngen_design::Design;
use nngen_spec::Spec;
use nngen_tools::{Outputs, cache};

use super::Built;
use super::flow::{FLASH, WEIGHTS};
use crate::choose::Chooser;
use crate::top::loader;
use crate::{Error, Target, Wiring};

/// Replaces the weights in the build's folder. No tool runs.
pub fn reload(spec: &Spec, built: Built, inputs: &[&Path]) -> Result<Built, Error> {
    let (manifest, record) = (&built.manifest, &built.record);
    let Some(image) = manifest.image.as_ref().filter(|_| manifest.options.reloadable) else {
        return Err(Error::NotReloadable(built.bitstream()));
    };
    // Only the room that the wiring takes matters here.
    let wiring = match (record.requested.bus, record.baud) {
        (Some(bus), _) => Wiring::Bus(bus),
        (None, None) => Wiring::Pins(Default::default()),
        (None, baud) => Wiring::Serial { baud },
    };
    let target = Target { board: record.board.clone(), options: record.requested.clone(), wiring };
    let core_spec = target.wiring.core_spec(spec);
    let cores = nngen_driver::Search::new(&core_spec);
    let mut chooser = Chooser::new(&cores, &target)?;
    chooser.cells = record.room;
    let design = chooser.fit(manifest.options.timing)?;
    let shape = design.manifest.image.as_ref().map(|image| &image.shape);
    match shape.map_or(Some("it has no weights to load".into()), |shape| shape.difference(&image.shape)) {
        Some(difference) => Err(Error::OtherShape { bitstream: built.bitstream(), difference }),
        None => built.with_weights(nngen_link::protocol::design_id(spec), &design, None, inputs),
    }
}

/// The files of a design's weights, by their extensions.
pub fn weight_files(design: &Design, design_id: u64) -> Vec<(&'static str, Vec<u8>)> {
    let Design { manifest, image, .. } = design;
    let flash = loader::is_loaded(manifest).then(|| (FLASH, loader::flash_image(manifest, image, design_id)));
    manifest.image.iter().map(|_| (WEIGHTS, image.clone())).chain(flash).collect()
}

impl Built {
    /// The same bitstream, for a design of the same shape.
    pub(super) fn with_weights(
        mut self,
        design_id: u64,
        design: &Design,
        verified: Option<nngen_verify::Report>,
        inputs: &[&Path],
    ) -> Result<Self, Error> {
        let mut outputs = Outputs::apart_from(inputs);
        for (extension, bytes) in weight_files(design, design_id) {
            outputs.add(&self.file(extension), &bytes)?;
            self.record.sha256.insert(format!("{}.{extension}", self.manifest.ports.module), cache::sha256(bytes));
        }
        (self.record.design_id, self.record.verified) = (format!("{design_id:016x}"), verified);
        outputs.add(&self.file("json"), self.to_json())?;
        outputs.commit()?;
        Ok(self)
    }
}
