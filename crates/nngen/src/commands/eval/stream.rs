//! Turns a table into the text of its outputs on several cores, with a few batches of rows in memory at a time.

use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::sync::{Arc, Mutex};

use nngen_reference::Reference;
use nngen_spec::{Int, Spec};
use nngen_table::{Error, Expected, Inputs, Rows, Score, Table, Value, Writer};

/// About this many values make a batch.
const BATCH_VALUES: usize = 1 << 16;
/// The reference is fastest on multiples of this many rows.
const BATCH_ROWS: usize = 128;
/// More than these would only wait for the table.
const MOST_WORKERS: usize = 8;

/// The outputs of a batch of rows.
#[derive(Default)]
pub struct Answers {
    pub rows: usize,
    pub text: Vec<u8>,
    pub score: Score,
}

type Outcome = Result<Answers, Error>;

/// The batches in order. Nothing after an error is of use.
pub fn answers(
    spec: &Spec,
    table: Table,
    inputs: Inputs,
    expected: Option<Expected>,
    writer: Writer,
) -> impl Iterator<Item = Outcome> + use<> {
    let workers = rayon::current_num_threads().min(MOST_WORKERS);
    let (reference, (queue, outcomes)) = (Reference::new(spec), sync_channel(2 * workers));
    let widest = inputs.width().max(writer.width());
    let batch = (BATCH_VALUES / widest).max(1).next_multiple_of(if widest < BATCH_VALUES { BATCH_ROWS } else { 1 });
    let past = spec.has_state().then(|| {
        let (sender, past) = sync_channel(1);
        sender.send(reference.clone()).expect("the channel has room");
        past
    });
    let source = Arc::new(Mutex::new(Source { table, batch, queue, past }));
    let ports = spec.inputs().iter().chain(&spec.outputs).filter_map(|&id| spec.port_type(id));
    let bits = ports.map(|ty| ty.bits()).max();
    // They are never joined: one that waits for a slow pipe must not hold up an error.
    for worker in
        std::iter::repeat_n(Worker { source, inputs, expected: expected.map(Arc::new), reference, writer }, workers)
    {
        std::thread::spawn(move || match bits {
            Some(..16) => worker.work::<i16>(Reference::run),
            Some(..64) => worker.work::<i64>(Reference::run),
            _ => worker.work::<Int>(Reference::run),
        });
    }
    outcomes.into_iter().map(|outcome| outcome.recv().expect("a worker does not panic"))
}

/// What the workers take turns at.
struct Source {
    table: Table,
    batch: usize,
    /// Where the outcome of each batch will be, in order.
    queue: SyncSender<Receiver<Outcome>>,
    /// If the spec has state: where the reference will be once it has seen every batch so far.
    past: Option<Receiver<Reference>>,
}

/// The reference comes from the batch before, and goes on to the batch after.
type Relay = (Receiver<Reference>, SyncSender<Reference>);

struct Batch {
    /// `None` past the end of the table.
    rows: Result<Option<Rows>, Error>,
    relay: Option<Relay>,
    reply: SyncSender<Outcome>,
}

impl Source {
    /// `None` if nobody wants more.
    fn next(&mut self, spent: Option<Rows>) -> Option<Batch> {
        let ((reply, outcome), (onward, past)) = (sync_channel(1), sync_channel(1));
        // The outcome is awaited before the rows are read, so a worker that dies cannot pass for the table's end.
        self.queue.send(outcome).ok()?;
        let relay = self.past.as_mut().map(|before| (std::mem::replace(before, past), onward));
        Some(Batch { rows: self.table.next_rows(self.batch, spent), relay, reply })
    }
}

#[derive(Clone)]
struct Worker {
    source: Arc<Mutex<Source>>,
    inputs: Inputs,
    expected: Option<Arc<Expected>>,
    reference: Reference,
    writer: Writer,
}

impl Worker {
    fn work<T: Value>(mut self, run: fn(&mut Reference, &[T]) -> Vec<T>) -> Option<()> {
        let mut spent = None;
        loop {
            let Batch { rows, relay, reply } = self.source.lock().ok()?.next(spent.take())?;
            let read = |rows: Rows| Ok((rows.left(), self.inputs.read_rows(spent.insert(rows))?));
            let (rows, values) = match rows.and_then(|rows| rows.map(read).transpose()) {
                Ok(Some(batch)) => batch,
                end => return reply.send(end.map(|_| Answers::default())).ok(),
            };
            let mut borrowed = relay.as_ref().map(|(before, _)| before.recv()).transpose().ok()?;
            let reference = borrowed.as_mut().unwrap_or(&mut self.reference);
            let outputs = if values.is_empty() { without_inputs(reference, rows) } else { run(reference, &values) };
            if let Some((reference, (_, onward))) = borrowed.zip(relay) {
                // The next batch may have ended the table, and be gone.
                let _ = onward.send(reference);
            }
            let (mut score, batch) = (Score::default(), spent.as_mut()?);
            batch.rewind(rows);
            self.writer.seek(batch.position());
            if let Some(expected) = &self.expected {
                for outputs in outputs.chunks_exact(self.writer.width()) {
                    expected.score(&batch.next_row().ok()??, outputs, &mut score);
                }
            }
            reply.send(Ok(Answers { rows, text: self.writer.samples(&values, &outputs), score })).ok()?;
        }
    }
}

fn without_inputs<T: Value>(reference: &mut Reference, rows: usize) -> Vec<T> {
    let outputs = (0..rows).flat_map(|_| reference.step(&[]));
    outputs.map(|value| T::try_from(value).ok().expect("the type holds every port")).collect()
}
