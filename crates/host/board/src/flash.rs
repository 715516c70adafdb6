//! Hands a bitstream, or weights, to the board's programmer.

use std::path::Path;

use nngen_tools::{Job, Tool};

use crate::top::loader;
use crate::{Board, Error};

pub struct Programmer(Job);

impl Programmer {
    /// Finds the program, so that its absence shows before a long build.
    pub fn of(board: &Board) -> Result<Self, Error> {
        Self::running(&board.programmer, board)
    }

    pub fn of_weights(board: &Board) -> Result<Self, Error> {
        Self::running(&loader::flash(board)?.programmer, board)
    }

    fn running(command: &[String], board: &Board) -> Result<Self, Error> {
        let [program, arguments @ ..] = command else {
            return Err(Error::NoProgrammer { board: board.name.clone() });
        };
        let job = match Tool::PROGRAMMERS.iter().find(|tool| tool.program == program) {
            Some(tool) => tool.job()?,
            None => Job::new(program),
        };
        Ok(Self(job.args(arguments)))
    }

    pub fn flash(self, file: &Path) -> Result<(), Error> {
        // An absolute path cannot be taken for an option.
        let path = file.canonicalize().map_err(nngen_tools::Error::io("read", file))?;
        Ok(self.0.arg(path).run().map(drop)?)
    }
}
