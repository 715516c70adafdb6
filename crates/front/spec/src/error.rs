//! Errors, and how they are shown against the text at fault.

use std::ops::Range;
use std::path::{Path, PathBuf};

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};

use crate::check::Fault;
use crate::quoted;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot read {}: {cause}", path.display())]
    Unreadable { path: PathBuf, cause: std::io::Error },
    /// What is wrong, where, and what to do; usually several lines.
    #[error("{0}")]
    Invalid(String),
}

impl From<Fault> for Error {
    fn from(fault: Fault) -> Self {
        let place = fault.signal.map(|name| format!("{}: ", quoted(&name))).unwrap_or_default();
        let help = fault.help.map(|help| format!("; {help}")).unwrap_or_default();
        Self::Invalid(format!("{place}{}{help}", fault.message))
    }
}

/// Something wrong at a place in a spec's text.
#[derive(Debug)]
pub(crate) struct Diagnostic {
    pub span: Range<usize>,
    pub message: String,
    pub help: Option<String>,
}

impl Diagnostic {
    pub fn new(span: Range<usize>, message: impl Into<String>) -> Self {
        Self { span, message: message.into(), help: None }
    }

    pub fn of_toml(text: &str, lead: &str, error: &toml::de::Error) -> Self {
        let span = error.span().unwrap_or(0..0);
        let help = slip(text, text.floor_char_boundary(span.start)).map(String::from);
        Self { span, message: format!("{lead}{}", error.message()), help }
    }

    pub fn help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }

    pub fn render(self, text: &str, path: &Path) -> Error {
        // Only the span's first line is shown: a matrix can run to thousands.
        let start = text.floor_char_boundary(self.span.start.min(text.trim_end().len()));
        let line_start = text[..start].rfind('\n').map_or(0, |newline| newline + 1);
        let line = text[line_start..].lines().next().unwrap_or("");
        let column = |offset: usize| line.floor_char_boundary(offset.max(start) - line_start);
        let path = path.display().to_string();
        let snippet = Snippet::source(line)
            .line_start(text[..line_start].matches('\n').count() + 1)
            .path(&path)
            .annotation(AnnotationKind::Primary.span(column(start)..column(self.span.end.min(start + 60))));
        let group = Level::ERROR.no_name().primary_title(&self.message).element(snippet);
        let group = group.elements(self.help.iter().map(|help| Level::HELP.message(help)));
        Error::Invalid(Renderer::plain().term_width(120).render(&[group]))
    }
}

/// Shows what is wrong with some other TOML file, as for a spec.
pub fn explain_toml(text: &str, path: &Path, error: &toml::de::Error) -> Error {
    Diagnostic::of_toml(text, "", error).render(text, path)
}

/// What an editor or a paste has put on the line of this offset, which the eye misses and TOML refuses.
fn slip(text: &str, offset: usize) -> Option<&'static str> {
    let line = text[text[..offset].rfind('\n').map_or(0, |newline| newline + 1)..].lines().next()?;
    let code = line.split('#').next()?;
    let slips = [
        (line.contains('\r'), "the lines end in CR alone; save the file with LF or CRLF"),
        (code.starts_with("```"), "remove the Markdown fences above and below the text"),
        (code.contains(['“', '”', '‘', '’']), "the line has curly quotes; retype them as straight ones"),
        (code.contains(['−', '–']), "the line has a typographic minus or dash; retype it as `-`"),
        (
            code.contains(|c: char| !c.is_ascii() && c.is_whitespace() || c == '\u{200b}'),
            "the line has a no-break or other special space; retype its spaces",
        ),
    ];
    slips.into_iter().find_map(|(is_there, help)| is_there.then_some(help))
}
