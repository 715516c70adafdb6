//! What a build leaves in its folder, and how that is found again.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use nngen_design::{Manifest, Options};
use nngen_tools::cache::sha256;
use serde::{Deserialize, Serialize};

use super::flow::FLASH;
use crate::top::loader;
use crate::{Board, Clocking, Error, Family, Flash, Usage};

/// `NAME.json`: the core's manifest as `compile` writes it, and the record of the build.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Built {
    #[serde(flatten)]
    pub manifest: Manifest,
    #[serde(rename = "build")]
    pub record: Record,
    #[serde(skip)]
    pub folder: PathBuf,
    /// Nothing had changed, so no tool ran.
    #[serde(skip)]
    pub is_reused: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Record {
    pub board: Board,
    /// The options as given. The manifest has those that were chosen.
    pub requested: Options,
    pub clocking: Clocking,
    pub clock_mhz: f64,
    /// The fastest that the clock could be, after routing.
    pub mhz: Option<f64>,
    #[serde(flatten)]
    pub usage: Usage,
    /// None with `--pins`.
    pub baud: Option<u32>,
    pub seed: u32,
    /// The cells that the core and its surroundings were chosen to fit.
    #[serde(default)]
    pub room: usize,
    /// What the board gives as its identity.
    pub design_id: String,
    /// None if no simulator was installed.
    pub verified: Option<nngen_verify::Report>,
    /// A hash of the spec, the options, the board, the sources and the tools.
    pub hash: String,
    /// Of each source and result in the folder.
    pub sha256: BTreeMap<String, String>,
}

impl Built {
    /// The build that made this bitstream, if all its files are as it left them.
    pub fn load(bitstream: &Path) -> Result<Self, Error> {
        let read = |path: &Path| fs::read(path).map_err(nngen_tools::Error::io("read", path));
        let given = sha256(read(bitstream)?);
        let path = bitstream.with_extension("json");
        let mut built: Self = serde_json::from_slice(&read(&path)?)
            .map_err(|_| Error::Record { path, problem: "this is not the record of a build".into() })?;
        built.folder = bitstream.parent().unwrap_or(Path::new("")).into();
        let changed = |path| Err(Error::Record { path, problem: "this has changed since it was built".into() });
        if Family::of(built.record.board.part).is_none() || !built.record.sha256.values().any(|hash| *hash == given) {
            return changed(bitstream.into());
        }
        for (name, hash) in &built.record.sha256 {
            if sha256(read(&built.folder.join(name))?) != *hash {
                return changed(built.folder.join(name));
            }
        }
        Ok(built)
    }

    pub fn file(&self, extension: &str) -> PathBuf {
        self.folder.join(format!("{}.{extension}", self.manifest.ports.module))
    }

    pub fn bitstream(&self) -> PathBuf {
        self.file(self.record.board.family().bitstream())
    }

    /// The file of what goes into the flash beside the bitstream, if anything does.
    pub fn flash_image(&self) -> Option<PathBuf> {
        loader::is_loaded(&self.manifest).then(|| self.file(FLASH))
    }

    /// Whether the bitstream is right for this board's part and pins.
    pub fn suits(&self, board: &Board) -> bool {
        let flash = |board: &Board| board.flash.clone().map(|flash| Flash { programmer: Vec::new(), ..flash });
        let built_for = &self.record.board;
        built_for.is_wired_like(board) && (self.flash_image().is_none() || flash(built_for) == flash(board))
    }

    pub(crate) fn read(&self, extension: &str) -> Result<Vec<u8>, Error> {
        let path = self.file(extension);
        Ok(fs::read(&path).map_err(nngen_tools::Error::io("read", &path))?)
    }

    pub fn to_json(&self) -> String {
        serde_json::to_string_pretty(self).expect("a record is plain data") + "\n"
    }
}
