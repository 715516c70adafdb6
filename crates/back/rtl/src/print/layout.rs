//! Lines and indentation, for either language.

const LINE: usize = 120;
const INDENT: &str = "    ";
/// A column is padded only as far as this, so that one long entry does not push all the others out.
const WIDEST_COLUMN: usize = 48;
/// A comment that starts with one of these is an order to some tool.
const PRAGMAS: [&str; 9] =
    ["verilator", "synthesis", "synopsys", "pragma", "cadence", "ambit", "altera", "psl", "rtl_synthesis"];

/// Text that knows where it may be broken.
pub enum Phrase {
    Word(String),
    /// A line may end before any part. It ends before every one, or only where it is full.
    List {
        parts: Vec<Phrase>,
        length: usize,
        breaks_all: bool,
    },
    /// No line ends between the parts.
    Run {
        parts: Vec<Phrase>,
        length: usize,
    },
}

impl<T: Into<String>> From<T> for Phrase {
    fn from(text: T) -> Self {
        Phrase::Word(text.into())
    }
}

impl Phrase {
    /// Parts with a space between them, as many on a line as fit.
    pub fn filled(parts: Vec<Phrase>) -> Phrase {
        Phrase::List { length: parts.iter().map(|part| part.len() + 1).sum(), parts, breaks_all: false }
    }

    /// Parts with a space between them: all on one line, or each on its own.
    pub fn stacked(parts: Vec<Phrase>) -> Phrase {
        Phrase::List { length: parts.iter().map(|part| part.len() + 1).sum(), parts, breaks_all: true }
    }

    /// The parts, with a comma after all but the last.
    pub fn commas(parts: impl IntoIterator<Item = Phrase>) -> Vec<Phrase> {
        let mut parts: Vec<Phrase> = parts.into_iter().collect();
        let last = parts.pop();
        parts.into_iter().map(|part| part.between("", ",")).chain(last).collect()
    }

    pub fn between(self, before: &str, after: &str) -> Phrase {
        match self {
            Phrase::Word(word) => Phrase::Word([before, &word, after].concat()),
            phrase => Phrase::run([before.into(), phrase, after.into()]),
        }
    }

    pub fn run<const N: usize>(parts: [Phrase; N]) -> Phrase {
        Phrase::Run { length: parts.iter().map(Phrase::len).sum(), parts: parts.into() }
    }

    pub fn len(&self) -> usize {
        match self {
            Phrase::Word(word) => word.len(),
            Phrase::List { length, .. } | Phrase::Run { length, .. } => *length,
        }
    }
}

pub struct Page {
    pub text: String,
    pub depth: usize,
    /// What starts a comment.
    marker: &'static str,
    line_start: usize,
}

impl Page {
    pub fn new(marker: &'static str) -> Self {
        Self { text: String::new(), depth: 0, marker, line_start: 0 }
    }

    pub fn line(&mut self, phrase: impl Into<Phrase>) {
        self.noted(phrase, "");
    }

    /// A line with a comment at its end, unless the note is empty.
    pub fn noted(&mut self, phrase: impl Into<Phrase>, note: &str) {
        self.indent(self.depth);
        self.phrase(&phrase.into(), self.depth + 1);
        if !note.is_empty() {
            self.text.push_str("  ");
            self.remark(&note.replace(char::is_control, " "));
        }
        self.end_line();
    }

    /// An empty line, unless there is one already.
    pub fn gap(&mut self) {
        if !self.text.is_empty() && !self.text.ends_with("\n\n") {
            self.end_line();
        }
    }

    /// A comment, with its long lines wrapped.
    pub fn comment(&mut self, text: &str) {
        for line in text.lines() {
            let line = line.replace(char::is_control, " ");
            let room = LINE - self.depth * INDENT.len() - self.marker.len() - 1;
            let mut rest = line.as_str();
            loop {
                let spaces = rest.match_indices(' ').map(|(at, _)| at).take_while(|&at| at <= room);
                let end = spaces.last().filter(|&at| at > 0 && rest.len() > room).unwrap_or(rest.len());
                self.indent(self.depth);
                self.remark(&rest[..end]);
                self.end_line();
                rest = rest[end..].trim_start();
                if rest.is_empty() {
                    break;
                }
            }
        }
    }

    fn remark(&mut self, text: &str) {
        let lower = text.trim_start().to_ascii_lowercase();
        let guard = if PRAGMAS.iter().any(|pragma| lower.starts_with(pragma)) { " ..." } else { "" };
        self.text.extend([self.marker, guard, " ", text]);
    }

    fn indent(&mut self, depth: usize) {
        self.text.extend(std::iter::repeat_n(INDENT, depth));
    }

    fn end_line(&mut self) {
        self.text.truncate(self.text.trim_end_matches(' ').len());
        self.text.push('\n');
        self.line_start = self.text.len();
    }

    fn has_room(&self, length: usize) -> bool {
        self.text.len() - self.line_start + length < LINE
    }

    /// `depth` is that of the lines after the first.
    fn phrase(&mut self, phrase: &Phrase, depth: usize) {
        match phrase {
            Phrase::Word(word) => self.text.push_str(word),
            Phrase::Run { parts, .. } => parts.iter().for_each(|part| self.phrase(part, depth)),
            Phrase::List { parts, length, breaks_all } => {
                let fits = self.has_room(*length);
                for (at, part) in parts.iter().enumerate() {
                    if !fits && (*breaks_all || at > 0 && !self.has_room(part.len() + 1)) {
                        self.end_line();
                        self.indent(depth);
                    } else if at > 0 {
                        self.text.push(' ');
                    }
                    self.phrase(part, depth + usize::from(!fits));
                }
            }
        }
    }
}

/// The width to which a column of these entries is padded.
pub fn column_width(entries: impl IntoIterator<Item = usize>) -> usize {
    entries.into_iter().filter(|&length| length <= WIDEST_COLUMN).max().unwrap_or(0)
}
