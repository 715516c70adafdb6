//! The distinct rows that a spec was trained on, which `--from` tests again. They are kept in a file beside the spec,
//! so that the spec can be shared without them.

use std::io::Cursor;
use std::path::{Path, PathBuf};

use nngen_spec::{ColumnSource, Training};
use nngen_table::{DecimalMark, Delimiter, Options, Origin, Table};

use crate::Error;

#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Kept {
    inputs: Vec<Origin>,
    targets: Vec<Origin>,
    /// Whether the spec also knows rows that are not here, as training once went on without them.
    pub(crate) partial: bool,
    /// A table with a header and semicolons: the columns of `inputs`, then those of `targets`.
    rows: String,
}

impl Kept {
    pub(crate) fn new(Training { inputs, targets, rows }: Training, partial: bool) -> Self {
        let [inputs, targets] = [inputs, targets].map(|sources| sources.iter().map(Origin::from).collect());
        Self { inputs, targets, partial, rows }
    }

    /// Where the rows of a spec are kept.
    pub fn path_beside(spec: &Path) -> PathBuf {
        spec.with_added_extension("rows")
    }

    /// `None` if there is no such file.
    pub fn load(path: &Path) -> Result<Option<Self>, Error> {
        let unreadable =
            |cause: &dyn ToString| Error::Refused(format!("cannot read {}: {}", path.display(), cause.to_string()));
        match std::fs::read_to_string(path) {
            Ok(text) => toml::from_str(&text).map(Some).map_err(|error| unreadable(&error)),
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => Ok(None),
            Err(error) => Err(unreadable(&error)),
        }
    }

    pub fn to_toml(&self) -> String {
        let heading = "# The rows that `nngen train --from` tests again. They are as private as their table.";
        format!("{heading}\n{}", toml::to_string(self).expect("TOML holds any text"))
    }

    pub(crate) fn inputs(&self) -> impl Iterator<Item = ColumnSource> {
        self.inputs.iter().map(ColumnSource::from)
    }

    pub(crate) fn targets(&self) -> impl Iterator<Item = ColumnSource> {
        self.targets.iter().map(ColumnSource::from)
    }

    pub(crate) fn table(&self) -> Result<Table, Error> {
        let options =
            Options { delimiter: Some(Delimiter::Semicolon), decimal: Some(DecimalMark::Point), ..Options::default() };
        let table = Table::new("the kept rows", Cursor::new(self.rows.clone()), &options)?;
        if table.width() != self.inputs.len() + self.targets.len() {
            return Err(table.error("they need one column for each of `inputs` and `targets`").into());
        }
        Ok(table)
    }
}
