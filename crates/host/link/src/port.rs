//! What carries bytes: a serial port, or the cable of a simulation.

use std::io;
use std::time::Duration;

use serial2::{IntoSettings, SerialPort};

pub trait Port: Send {
    /// Takes what has come, or else waits up to `wait` for a byte. Zero bytes means that the other end is gone.
    fn read(&mut self, buffer: &mut [u8], wait: Duration) -> io::Result<Option<usize>>;
    /// Takes as many bytes as it can without waiting.
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize>;
    /// Forgets what is on its way in either direction.
    fn discard(&mut self) -> io::Result<()>;
    fn baud(&self) -> io::Result<u32>;
    fn set_baud(&mut self, baud: u32) -> io::Result<()>;
}

impl Port for SerialPort {
    fn read(&mut self, buffer: &mut [u8], wait: Duration) -> io::Result<Option<usize>> {
        self.set_read_timeout(wait)?;
        unless_waiting(SerialPort::read(self, buffer))
    }

    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        // To Windows, a time-out of zero is none at all.
        self.set_write_timeout(Duration::from_millis(cfg!(windows).into()))?;
        Ok(unless_waiting(SerialPort::write(self, bytes))?.unwrap_or(0))
    }

    fn discard(&mut self) -> io::Result<()> {
        self.discard_buffers()
    }

    fn baud(&self) -> io::Result<u32> {
        self.get_configuration()?.get_baud_rate()
    }

    fn set_baud(&mut self, baud: u32) -> io::Result<()> {
        let mut settings = self.get_configuration()?;
        baud.apply_to_settings(&mut settings)?;
        self.set_configuration(&settings)
    }
}

/// `None` in place of the errors that only mean "not yet".
fn unless_waiting(result: io::Result<usize>) -> io::Result<Option<usize>> {
    use io::ErrorKind::{Interrupted, TimedOut, WouldBlock};
    match result {
        Err(error) if [TimedOut, WouldBlock, Interrupted].contains(&error.kind()) => Ok(None),
        result => result.map(Some),
    }
}
