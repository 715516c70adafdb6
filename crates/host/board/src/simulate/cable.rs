//! A serial cable in memory. Not every system has pseudo-terminals that take any rate.

use std::collections::VecDeque;
use std::io::{self, Read};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use nngen_link::Port;

/// What a driver holds in each direction.
const BUFFER_BYTES: usize = 4096;

#[derive(Default)]
struct Cable {
    /// The bytes on their way to each end.
    towards: [VecDeque<u8>; 2],
    baud: u32,
    is_cut: bool,
}

/// Dropping either end cuts the cable.
pub struct End {
    shared: Arc<(Mutex<Cable>, Condvar)>,
    side: usize,
}

pub fn ends() -> [End; 2] {
    let shared = Arc::default();
    [0, 1].map(|side| End { shared: Arc::clone(&shared), side })
}

impl End {
    fn cable(&self) -> MutexGuard<'_, Cable> {
        self.shared.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Port for End {
    fn read(&mut self, buffer: &mut [u8], wait: Duration) -> io::Result<Option<usize>> {
        let is_quiet = |cable: &mut Cable| cable.towards[self.side].is_empty() && !cable.is_cut;
        let waited = self.shared.1.wait_timeout_while(self.cable(), wait, is_quiet);
        let (mut cable, _) = waited.unwrap_or_else(PoisonError::into_inner);
        (!is_quiet(&mut cable)).then(|| cable.towards[self.side].read(buffer)).transpose()
    }

    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let queue = &mut self.cable().towards[1 - self.side];
        let count = bytes.len().min(BUFFER_BYTES - queue.len());
        queue.extend(&bytes[..count]);
        self.shared.1.notify_all();
        Ok(count)
    }

    fn discard(&mut self) -> io::Result<()> {
        self.cable().towards = Default::default();
        Ok(())
    }

    fn baud(&self) -> io::Result<u32> {
        Ok(self.cable().baud)
    }

    fn set_baud(&mut self, baud: u32) -> io::Result<()> {
        self.cable().baud = baud;
        Ok(())
    }
}

impl Drop for End {
    fn drop(&mut self) {
        self.cable().is_cut = true;
        self.shared.1.notify_all();
    }
}
