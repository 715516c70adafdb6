//! The options of every command that reads a table.

use std::path::Path;

use nngen_sensor::{Assignment, Sensors};
use nngen_spec::Window;
use nngen_table::{DecimalMark, Delimiter, Options, Table};

use super::one_of;

#[derive(clap::Args, Clone)]
#[command(next_help_heading = "Tables")]
pub struct TableArgs {
    /// The first row is data; columns go by number from 1
    #[arg(long)]
    no_header: bool,
    /// Pass over this many lines at the top
    #[arg(long, value_name = "N", default_value_t = 0, hide_default_value = true)]
    skip_lines: usize,
    /// What separates the cells [default: judged from the first lines]
    #[arg(long, value_parser = one_of(&[
        ("comma", Delimiter::Comma),
        ("semicolon", Delimiter::Semicolon),
        ("tab", Delimiter::Tab),
        ("spaces", Delimiter::Spaces),
    ]))]
    delimiter: Option<Delimiter>,
    /// The decimal mark; the other one then separates thousands [default: judged from the first lines]
    #[arg(long, value_parser = one_of(&[("point", DecimalMark::Point), ("comma", DecimalMark::Comma)]))]
    decimal: Option<DecimalMark>,
    /// The sheet of an .xlsx workbook, by name or number [default: the only one with cells]
    #[arg(long, value_name = "NAME")]
    sheet: Option<String>,
    /// Columns to pass over: names or numbers from 1, as in `id`, `7,8` or `2-5`
    #[arg(long, value_name = "COLUMNS")]
    ignore: Vec<String>,
    /// Give the columns to the inputs in order, whatever the header calls them
    #[arg(long)]
    by_position: bool,
}

impl TableArgs {
    pub fn options(&self) -> Options {
        let Self { no_header, skip_lines, delimiter, decimal, sheet, ignore, by_position } = self.clone();
        Options { no_header, skip_lines, delimiter, decimal, sheet, ignore, by_position }
    }

    /// Opens a file, or standard input for `-`.
    pub fn open(&self, path: impl AsRef<Path>) -> Result<Table, nngen_table::Error> {
        Table::open(path, &self.options())
    }
}

#[derive(clap::Args)]
#[command(next_help_heading = "Sensors and recordings")]
pub struct StreamArgs {
    /// The ports of these columns, or of all numbers, take raw counts worth count * SCALE + OFFSET, as in ax,ay=i12:1/256
    #[arg(long, value_name = "[COLUMNS=]TYPE[:SCALE[:OFFSET]]")]
    sensor: Vec<Assignment>,
    /// Rows are consecutive samples, and each result comes from the last N of them
    #[arg(long, value_name = "N", value_parser = samples())]
    window: Option<u32>,
    /// Give a result every M samples [default: 1]
    #[arg(long, value_name = "M", requires = "window", value_parser = samples())]
    stride: Option<u32>,
}

fn samples() -> clap::builder::RangedI64ValueParser<u32> {
    clap::value_parser!(u32).range(1..=nngen_spec::limits::AGE as i64)
}

impl StreamArgs {
    pub fn window(&self) -> Window {
        let [length, stride] = [self.window, self.stride].map(|samples| samples.unwrap_or(1) as usize);
        Window { length, stride }
    }

    pub fn sensors(&self) -> Sensors {
        Sensors(self.sensor.clone())
    }
}

#[derive(clap::Args)]
pub struct RawArg {
    /// Read and write the ports' own integers, passing over the spec's [columns] and [decode]
    #[arg(long)]
    pub raw: bool,
}
