//! Streams rows through a board, and starts over from the right row when the line fails.

use std::collections::VecDeque;
use std::time::Duration;

use nngen_design::Ports;
use nngen_reference::Reference;
use nngen_spec::{Int, Spec};

use crate::memory::rows_remembered;
use crate::protocol::{self, Checksum, FILL, Greeting, HELLO, OVERHEAD, ROW, Weights};
use crate::{Error, Line};

/// Requests in flight cover this much of the line's time. USB bridges hold replies back for up to 16 ms.
const WINDOW: Duration = Duration::from_millis(50);
/// The allowance for USB and the operating system, on top of the line's own time.
const SLACK: Duration = Duration::from_millis(200);
/// Failures in a row, with no new answer between them, before giving up.
const TRIES: usize = 8;

pub struct Session {
    line: Line,
    ports: Ports,
    reference: Reference,
    design: u64,
    greeting: Greeting,
    remembered: Option<usize>,
    /// The rows that are unanswered, after those that it would take to bring the board's state back.
    rows: VecDeque<Row>,
    /// These count rows from the start of the table: `first <= answered <= sent`, and `answered <= delivered`.
    first: usize,
    answered: usize,
    sent: usize,
    delivered: usize,
    requests: Checksum,
    replies: Checksum,
    recoveries: usize,
}

struct Row {
    inputs: Box<[u8]>,
    expected: Box<[u8]>,
}

enum Failure {
    Silence,
    Damage,
    Wrong(Vec<u8>),
}

impl Session {
    /// Finds the board at one of these rates, and checks that it holds this spec.
    pub fn open(line: Line, spec: &Spec, bauds: &[u32]) -> Result<Self, Error> {
        let mut session = Self {
            line,
            ports: Ports::of(spec),
            reference: Reference::new(spec),
            design: protocol::design_id(spec),
            greeting: Greeting::default(),
            remembered: rows_remembered(spec),
            rows: VecDeque::new(),
            first: 0,
            answered: 0,
            sent: 0,
            delivered: 0,
            requests: Checksum::START,
            replies: Checksum::START,
            recoveries: 0,
        };
        for &baud in bauds.iter().cycle().take(TRIES.max(2 * bauds.len())) {
            match session.greet(baud) {
                Ok(true) => return Ok(session),
                Err(Error::Baud { .. }) if bauds.len() > 1 => {}
                other => drop(other?),
            }
        }
        let rates = if let [baud] = bauds { format!("{baud} baud") } else { "any usual rate".into() };
        Err(Error::Silent { path: session.line.path, rates })
    }

    pub fn baud(&self) -> u32 {
        self.line.baud
    }

    /// How often the line has failed and the session started over.
    pub fn recoveries(&self) -> usize {
        self.recoveries
    }

    /// The most rows a second that the line can carry.
    pub fn line_rate(&self) -> f64 {
        1.0 / self.line.time_of(self.request_bytes()).as_secs_f64()
    }

    /// Whether another row should be pushed before waiting for an answer, to keep the line full.
    pub fn has_room(&self) -> bool {
        self.first + self.rows.len() - self.delivered < self.window()
    }

    /// Whether the next answer has yet to arrive.
    pub fn is_waiting(&self) -> bool {
        self.line.inbox.len() < self.reply_bytes()
    }

    pub fn push(&mut self, inputs: &[Int]) {
        let expected = self.ports.pack_outputs(&self.reference.step(inputs)).into();
        self.rows.push_back(Row { inputs: self.ports.pack_inputs(inputs).into(), expected });
    }

    /// The board's next answer, which equals the reference's; `None` if every pushed row has had one.
    pub fn answer(&mut self) -> Result<Option<Vec<Int>>, Error> {
        let (mut tries, mut suspect) = (0, None);
        while self.delivered < self.first + self.rows.len() {
            let cause = match self.exchange()? {
                Ok(_) if self.answered <= self.delivered => continue,
                Ok(outputs) => return Ok(Some(self.deliver(&outputs))),
                Err(Failure::Silence) => "the board did not answer",
                Err(Failure::Damage) => "a reply was damaged",
                // Once in 65,536 times, damage gets past the checksum.
                Err(Failure::Wrong(outputs)) => match suspect.replace(self.answered) {
                    Some(row) if row == self.answered => return Err(self.mismatch(&outputs)),
                    _ => "an answer was wrong",
                },
            };
            loop {
                tries += 1;
                if tries == TRIES {
                    return Err(Error::Unreliable { row: self.delivered + 1, tries, cause });
                }
                if self.greet(self.line.baud)? {
                    break;
                }
            }
            self.recoveries += 1;
        }
        Ok(None)
    }

    /// Resets the board, and goes back to the first row that is kept. False if there was no answer.
    fn greet(&mut self, baud: u32) -> Result<bool, Error> {
        self.line.restart(baud)?;
        // Fill ends whatever frame the board is in, and lets its receiver find the start of a byte.
        let longest = protocol::request_bits(&self.ports, self.ports.serial_bits() as u32).div_ceil(8) + OVERHEAD;
        (self.requests, self.replies) = (Checksum::START, Checksum::START);
        self.line.outbox.resize(longest + 16, FILL);
        self.line.outbox.extend(self.requests.frame(HELLO, &[]));
        let Some((greeting, replies)) = self.line.wait_for(self.patience(longest + 64), find_greeting)? else {
            return Ok(false);
        };
        let (found, expected) = (greeting.design, self.design);
        match greeting.weights {
            Weights::Fixed if found != expected => return Err(Error::Stale { found, expected }),
            Weights::Loaded if found as u32 != expected as u32 => return Err(Error::StaleWeights),
            Weights::Damaged => return Err(Error::DamagedWeights),
            Weights::Fixed | Weights::Loaded => {}
        }
        (self.greeting, self.replies, self.sent, self.answered) = (greeting, replies, self.first, self.first);
        Ok(true)
    }

    /// Fills the window, and waits for the next reply.
    fn exchange(&mut self) -> Result<Result<Vec<u8>, Failure>, Error> {
        while self.sent < (self.first + self.rows.len()).min(self.answered + self.window()) {
            let payload =
                protocol::spread(&self.ports, self.greeting.stride, &self.rows[self.sent - self.first].inputs);
            self.line.outbox.extend(self.requests.frame(ROW, &payload));
            self.line.outbox.extend(std::iter::repeat_n(FILL, self.greeting.gap as usize));
            self.sent += 1;
        }
        let length = self.reply_bytes();
        let take =
            |inbox: &mut VecDeque<u8>| (inbox.len() >= length).then(|| inbox.drain(..length).collect::<Vec<_>>());
        let Some(frame) = self.line.wait_for(self.patience(self.request_bytes()), take)? else {
            return Ok(Err(Failure::Silence));
        };
        // A replay only brings the state back. Its first answers lack the rows before them, and may differ.
        let is_replay = self.answered < self.delivered;
        Ok(match self.replies.open(ROW, &frame) {
            None => Err(Failure::Damage),
            Some(outputs) if !is_replay && *outputs != *self.rows[self.answered - self.first].expected => {
                Err(Failure::Wrong(outputs.to_vec()))
            }
            Some(outputs) => {
                self.answered += 1;
                Ok(outputs.to_vec())
            }
        })
    }

    fn deliver(&mut self, outputs: &[u8]) -> Vec<Int> {
        self.delivered += 1;
        if self.remembered.is_some_and(|remembered| self.delivered - self.first > remembered) {
            self.rows.pop_front();
            self.first += 1;
        }
        self.ports.unpack_outputs(outputs)
    }

    fn mismatch(&self, found: &[u8]) -> Error {
        let show = |outputs| {
            let columns = self.ports.outputs.iter().flat_map(|port| (0..port.elements).map(|at| port.column(at)));
            let cells = columns.zip(self.ports.unpack_outputs(outputs)).map(|(name, value)| format!("{name}={value}"));
            cells.collect::<Vec<_>>().join(" ")
        };
        let expected = show(&self.rows[self.answered - self.first].expected);
        Error::Mismatch { row: self.answered + 1, found: show(found), expected }
    }

    fn request_bytes(&self) -> usize {
        protocol::request_bits(&self.ports, self.greeting.stride).div_ceil(8) + OVERHEAD + self.greeting.gap as usize
    }

    fn reply_bytes(&self) -> usize {
        self.ports.output_bits().div_ceil(8) + OVERHEAD
    }

    fn window(&self) -> usize {
        (WINDOW.as_secs_f64() * self.line_rate()) as usize + 2
    }

    /// The longest that an answer can take after a write: what is in flight goes first, and its replies.
    fn patience(&self, more_bytes: usize) -> Duration {
        let in_flight = (self.sent - self.answered).max(1) * self.request_bytes();
        SLACK + self.line.time_of(2 * (in_flight + more_bytes + self.reply_bytes()))
    }
}

/// Skips what is left of earlier replies.
fn find_greeting(inbox: &mut VecDeque<u8>) -> Option<(Greeting, Checksum)> {
    let length = Greeting::BYTES + OVERHEAD;
    while let Some(frame) = inbox.make_contiguous().get(..length) {
        let mut checksum = Checksum::START;
        if let Some(greeting) = checksum.open(HELLO, frame).and_then(Greeting::from_bytes) {
            inbox.drain(..length);
            return Some((greeting, checksum));
        }
        inbox.pop_front();
    }
    None
}
