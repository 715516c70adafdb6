//! Ports that take a sensor's raw samples, one at a time.

use itertools::Itertools;
use nngen_sensor::{Layout, unroll, windowed};
use nngen_spec::{ColumnSource, Spec, Window};

use crate::Error;
use crate::rows::{Labels, Rows, label_column};

/// How the model's one input is a window over a recording.
pub struct Stream {
    pub layout: Layout,
    window: Window,
    /// The channels' columns, once a recording has shown them.
    pub sources: Option<Vec<ColumnSource>>,
}

impl From<nngen_sensor::Error> for Error {
    fn from(error: nngen_sensor::Error) -> Self {
        Error::Invalid(error.to_string())
    }
}

impl Stream {
    pub fn new(inputs: &[crate::flow::Input], window: Window) -> Result<Option<Self>, Error> {
        match inputs {
            _ if window == Window::default() => Ok(None),
            [input] => Ok(Some(Self { layout: Layout::new(&input.shape, window.length)?, window, sources: None })),
            _ => Err(nngen_sensor::Error::SeveralInputs(inputs.len()).into()),
        }
    }

    /// A recording as a table of the model's rows. Those to calibrate on share no sample, so some can be held out.
    pub fn unroll(&mut self, recording: &Rows, labels: &Labels, is_test: bool) -> Result<Rows, Error> {
        if let Labels::Table(_) = labels {
            return Err(Error::Invalid(
                "a recording's labels have to be a column of it; name that with --label".into(),
            ));
        }
        let mut table = recording.open()?;
        let label = label_column(&table, labels, self.layout.channels(), &[])?;
        let find = |source: &ColumnSource| {
            table.find(source).ok_or_else(|| table.error("its columns are not named like the first recording's"))
        };
        let columns: Vec<usize> = match &self.sources {
            Some(sources) if !table.by_position() => sources.iter().map(find).try_collect()?,
            _ => table.used().filter(|&column| Some(column) != label).collect(),
        };
        self.sources.get_or_insert_with(|| columns.iter().map(|&column| table.source(column)).collect());
        let step = if is_test { self.window.stride } else { self.window.length };
        let bytes = unroll(&mut table, &columns, label, &self.layout, step)?.into();
        Ok(Rows { name: format!("the windows of {}", recording.name), bytes, options: Default::default() })
    }

    pub fn apply(&self, spec: Spec) -> Result<Spec, Error> {
        Ok(windowed(spec, self.window, self.sources.as_deref())?)
    }
}
