//! One sheet of an .xlsx workbook as CSV, with a line for each of the sheet's rows.

use std::io::{self, Cursor, Read};

use calamine::{DataRef, Reader, SheetType, SheetVisible, Xlsx};

use super::number::Marks;
use super::options::{DecimalMark, Options};
use crate::error::{listed, quoted};

/// How a zip file starts.
pub const SIGNATURE: &[u8] = b"PK\x03\x04";
/// The most bytes in the file, in a sheet's text, and in any part of the file that is held whole.
const MOST_BYTES: usize = 128 << 20;

#[derive(Debug, thiserror::Error)]
pub enum Fault {
    #[error("{0}")]
    Io(#[from] io::Error),
    #[error("this zip file cannot be read as an .xlsx workbook ({0}); save the table as .xlsx or CSV")]
    Broken(String),
    #[error("the workbook is past the limit of {} MiB; save the sheet as CSV, which has none", MOST_BYTES >> 20)]
    TooLarge,
    #[error("the workbook has the sheets {0}; choose one with --sheet")]
    WhichSheet(String),
}

fn broken(error: impl ToString) -> Fault {
    Fault::Broken(error.to_string())
}

type Workbook<'a> = Xlsx<Cursor<&'a [u8]>>;

pub fn as_csv(source: impl Read, options: &Options) -> Result<String, Fault> {
    let mut bytes = Vec::new();
    if source.take(MOST_BYTES as u64).read_to_end(&mut bytes)? == MOST_BYTES {
        return Err(Fault::TooLarge);
    }
    check_unpacked_size(&bytes)?;
    let mut workbook = Xlsx::new(Cursor::new(&bytes[..])).map_err(broken)?;
    let sheet = choose_sheet(&mut workbook, options.sheet.as_deref())?;

    // A first reading finds the columns in use, since a sheet's own record of them may be missing or wrong.
    let (mut left, mut right, mut bottom) = (usize::MAX, 0, 0);
    each_cell(&mut workbook, &sheet, |row, column, _| {
        (left, right, bottom) = (left.min(column), right.max(column), bottom.max(row));
        if (right - left + 1).saturating_mul(bottom) > MOST_BYTES { Err(Fault::TooLarge) } else { Ok(true) }
    })?;
    let (mut text, mut at) = (String::new(), (0, left));
    each_cell(&mut workbook, &sheet, |row, column, value| {
        if (row, column) < at {
            return Err(broken("its cells are out of order"));
        }
        if row > at.0 {
            let padding = if text.is_empty() { 0 } else { right - at.1 };
            text.extend([",".repeat(padding), "\n".repeat(row - at.0)]);
            at = (row, left);
        }
        text.extend([",".repeat(column - at.1), cell(value, options.decimal)]);
        at.1 = column;
        if text.len() > MOST_BYTES { Err(Fault::TooLarge) } else { Ok(true) }
    })?;
    Ok(text + &",".repeat(right.saturating_sub(at.1)))
}

/// A sheet is read a cell at a time, so it may be larger than the parts that are held whole.
fn check_unpacked_size(bytes: &[u8]) -> Result<(), Fault> {
    let mut archive = zip::ZipArchive::new(Cursor::new(bytes)).map_err(broken)?;
    for index in 0..archive.len() {
        let part = archive.by_index_raw(index).map_err(broken)?;
        let is_sheet = memchr::memmem::find(part.name_raw(), b"worksheets/").is_some();
        if part.size() > MOST_BYTES as u64 * if is_sheet { 4 } else { 1 } {
            return Err(Fault::TooLarge);
        }
    }
    Ok(())
}

/// The one that is asked for, or else the only visible one with anything in it.
fn choose_sheet(workbook: &mut Workbook, wanted: Option<&str>) -> Result<String, Fault> {
    let sheets = workbook.sheets_metadata().to_vec();
    if let Some(wanted) = wanted {
        let numbered = || sheets.get(wanted.parse::<usize>().ok()?.checked_sub(1)?);
        let found = sheets.iter().find(|sheet| sheet.name.to_lowercase() == wanted.to_lowercase()).or_else(numbered);
        let all = || Fault::WhichSheet(listed(sheets.iter().map(|sheet| quoted(&sheet.name))));
        return found.map(|sheet| sheet.name.clone()).ok_or_else(all);
    }
    let mut filled = Vec::new();
    for sheet in
        sheets.iter().filter(|sheet| sheet.typ == SheetType::WorkSheet && sheet.visible == SheetVisible::Visible)
    {
        each_cell(workbook, &sheet.name, |_, _, _| {
            filled.push(&sheet.name);
            Ok(false)
        })?;
    }
    match filled[..] {
        [] => Err(broken("no sheet has any cells")),
        [only] => Ok(only.clone()),
        _ => Err(Fault::WhichSheet(listed(filled.iter().map(|name| quoted(name))))),
    }
}

/// Visits the cells that are not empty, by row and column, for as long as `visit` returns true.
fn each_cell(
    workbook: &mut Workbook,
    sheet: &str,
    mut visit: impl FnMut(usize, usize, &DataRef) -> Result<bool, Fault>,
) -> Result<(), Fault> {
    let mut cells = workbook.worksheet_cells_reader(sheet).map_err(broken)?;
    while let Some(cell) = cells.next_cell().map_err(broken)? {
        let (row, column) = cell.get_position();
        if *cell.get_value() != DataRef::Empty && !visit(row as usize, column as usize, cell.get_value())? {
            break;
        }
    }
    Ok(())
}

fn cell(value: &DataRef, decimal: Option<DecimalMark>) -> String {
    let text = match value {
        DataRef::Empty => String::new(),
        DataRef::Int(number) => number.to_string(),
        DataRef::Float(number) if decimal == Some(DecimalMark::Comma) => digits(*number).replace('.', ","),
        DataRef::Float(number) => digits(*number),
        DataRef::Bool(flag) => flag.to_string().to_uppercase(),
        DataRef::SharedString(text) => text.to_string(),
        DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => text.clone(),
        DataRef::DateTime(time) => {
            let (year, month, day, hour, minute, second, _) = time.to_ymd_hms_milli();
            format!("{year:04}-{month:02}-{day:02} {hour:02}:{minute:02}:{second:02}").replace(" 00:00:00", "")
        }
        DataRef::Error(error) => error.to_string(),
    };
    let text = text.replace(['\r', '\n', '\0'], " ");
    if text.contains([',', '"']) { format!("\"{}\"", text.replace('"', "\"\"")) } else { text }
}

/// To the 15 digits that a spreadsheet shows, so that 0.1 + 0.2 is 0.3, and never like a number with thousands.
fn digits(number: f64) -> String {
    let shown = if number.fract() == 0.0 { number } else { format!("{number:.14e}").parse().unwrap_or(number) };
    let text = shown.to_string();
    if shown.is_finite() && Marks::UNDECIDED.parse(&text).is_err() { text + "0" } else { text }
}
