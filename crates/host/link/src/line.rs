//! A serial port that is written and read at once.

use std::collections::VecDeque;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use serial2::{KeepSettings, SerialPort};

use crate::{Error, Port};

const POLL: Duration = Duration::from_millis(2);

/// The time on the board, by which silence is judged. A simulated board's runs slower than the wall's.
pub type Clock = Box<dyn Fn() -> Duration>;

/// Opening a port pulls its DTR pin low. Some adapters wait for that, and on some boards it fights the FPGA.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dtr {
    Kept,
    Released,
}

pub struct Line {
    port: Box<dyn Port>,
    clock: Clock,
    last_write: Duration,
    pub(crate) path: PathBuf,
    pub(crate) baud: u32,
    pub(crate) outbox: VecDeque<u8>,
    pub(crate) inbox: VecDeque<u8>,
}

impl Line {
    pub fn open(path: &Path, dtr: Dtr) -> Result<Self, Error> {
        let port = open_alone(path).map_err(|cause| Error::Open { path: path.into(), hint: hint(&cause), cause })?;
        if dtr == Dtr::Released {
            // A port without the pin has nothing to release.
            let _ = port.set_dtr(false);
        }
        let opened = Instant::now();
        Ok(Self::over(Box::new(port), path, Box::new(move || opened.elapsed())))
    }

    /// `path` names the port in errors.
    pub fn over(port: Box<dyn Port>, path: &Path, clock: Clock) -> Self {
        let (outbox, inbox) = Default::default();
        Self { port, clock, last_write: Duration::ZERO, path: path.into(), baud: 0, outbox, inbox }
    }

    /// Forgets all that is on its way in either direction, and goes on at this rate.
    pub(crate) fn restart(&mut self, baud: u32) -> Result<(), Error> {
        self.port.discard().map_err(|cause| self.lost(cause))?;
        if baud != self.baud {
            self.port.set_baud(baud).map_err(|cause| Error::Baud { path: self.path.clone(), baud, cause })?;
        }
        (self.baud, self.last_write) = (baud, (self.clock)());
        self.outbox.clear();
        self.inbox.clear();
        Ok(())
    }

    /// How long some bytes take.
    pub(crate) fn time_of(&self, bytes: usize) -> Duration {
        Duration::from_secs_f64(bytes as f64 * 10.0 / f64::from(self.baud))
    }

    /// Moves bytes until `find` finds something in the inbox, or `patience` has passed since the last write.
    pub(crate) fn wait_for<T>(
        &mut self,
        patience: Duration,
        mut find: impl FnMut(&mut VecDeque<u8>) -> Option<T>,
    ) -> Result<Option<T>, Error> {
        let mut is_late = false;
        loop {
            if let Some(found) = find(&mut self.inbox) {
                return Ok(Some(found));
            }
            if is_late {
                return Ok(None);
            }
            // The clock is read first, so that an answer that came while this process was suspended still counts.
            let now = (self.clock)();
            self.exchange().map_err(|cause| self.lost(cause))?;
            is_late = now > self.last_write + patience;
        }
    }

    fn exchange(&mut self) -> io::Result<()> {
        if !self.outbox.is_empty()
            && let written @ 1.. = self.port.write(self.outbox.make_contiguous())?
        {
            self.outbox.drain(..written);
            self.last_write = (self.clock)();
        }
        let mut buffer = [0; 4096];
        match self.port.read(&mut buffer, POLL)? {
            Some(0) => return Err(io::Error::new(ErrorKind::UnexpectedEof, "it was closed")),
            read => self.inbox.extend(&buffer[..read.unwrap_or(0)]),
        }
        Ok(())
    }

    fn lost(&self, cause: io::Error) -> Error {
        Error::Lost { path: self.path.clone(), cause }
    }
}

fn open_alone(path: &Path) -> io::Result<SerialPort> {
    let port = SerialPort::open(path, KeepSettings)?;
    // Windows lets only one program open a port.
    #[cfg(unix)]
    std::fs::File::from(std::os::fd::AsFd::as_fd(&port).try_clone_to_owned()?).try_lock().map_err(
        |error| match error {
            std::fs::TryLockError::WouldBlock => ErrorKind::ResourceBusy.into(),
            std::fs::TryLockError::Error(error) => error,
        },
    )?;
    Ok(port)
}

fn hint(cause: &io::Error) -> String {
    match cause.kind() {
        ErrorKind::PermissionDenied => "join the group that owns it, often `dialout`".into(),
        ErrorKind::ResourceBusy => "close the other program that is using it".into(),
        _ => {
            "give --port the board's serial device; that of a two-channel FTDI chip is its second, such as /dev/ttyUSB1"
                .into()
        }
    }
}
