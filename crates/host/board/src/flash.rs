//! Hands a bitstream to the board's programmer.

use std::path::Path;

use nngen_tools::{Job, Tool};

use crate::{Board, Error};

pub struct Programmer(Job);

impl Programmer {
    /// Finds the program, so that its absence shows before a long build.
    pub fn of(board: &Board) -> Result<Self, Error> {
        let [program, arguments @ ..] = board.programmer.as_slice() else {
            return Err(Error::NoProgrammer { board: board.name.clone() });
        };
        let job = match Tool::PROGRAMMERS.iter().find(|tool| tool.program == program) {
            Some(tool) => tool.job()?,
            None => Job::new(program),
        };
        Ok(Self(job.args(arguments)))
    }

    pub fn flash(self, bitstream: &Path) -> Result<(), Error> {
        // An absolute path cannot be taken for an option.
        let path = bitstream.canonicalize().map_err(nngen_tools::Error::io("read", bitstream))?;
        Ok(self.0.arg(path).run().map(drop)?)
    }
}
