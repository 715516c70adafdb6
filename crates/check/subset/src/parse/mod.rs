//! A recursive-descent parser that knows only the subset, so that anything else is refused where it stands.

mod expression;
mod item;
mod statement;

use crate::lex::{Class, Lexer, Token};
use crate::syntax::{Module, Name};
use crate::{Result, refuse};

const DEEPEST_NESTING: usize = 10_000;
/// These guide placement and mapping, and leave the function alone.
const ATTRIBUTES: [&str; 17] = [
    "keep",
    "keep_hierarchy",
    "dont_touch",
    "mark_debug",
    "async_reg",
    "ram_style",
    "rom_style",
    "ramstyle",
    "romstyle",
    "no_rw_check",
    "use_dsp",
    "syn_keep",
    "syn_preserve",
    "syn_hier",
    "syn_ramstyle",
    "syn_romstyle",
    "src",
];
/// The keywords that the subset uses.
const KEYWORDS: [&str; 27] = [
    "module",
    "endmodule",
    "input",
    "output",
    "wire",
    "reg",
    "integer",
    "signed",
    "parameter",
    "localparam",
    "genvar",
    "generate",
    "endgenerate",
    "function",
    "endfunction",
    "assign",
    "always",
    "initial",
    "posedge",
    "begin",
    "end",
    "if",
    "else",
    "case",
    "endcase",
    "default",
    "for",
];

pub fn modules(text: &str) -> Result<Vec<Module<'_>>> {
    let mut lexer = Lexer::new(text);
    let mut parser = Parser { next: lexer.token()?, lexer, depth: 0 };
    let mut modules = Vec::new();
    while parser.next.class != Class::End {
        modules.push(parser.module()?);
    }
    Ok(modules)
}

struct Parser<'a> {
    lexer: Lexer<'a>,
    next: Token<'a>,
    depth: usize,
}

impl<'a> Parser<'a> {
    fn advance(&mut self) -> Result<Token<'a>> {
        Ok(std::mem::replace(&mut self.next, self.lexer.token()?))
    }

    fn accept(&mut self, text: &str) -> Result<bool> {
        if self.next.text == text { self.advance().map(|_| true) } else { Ok(false) }
    }

    fn expect(&mut self, text: &str) -> Result<()> {
        if self.accept(text)? { Ok(()) } else { self.unexpected(&format!("`{text}`")) }
    }

    fn at_name(&self) -> bool {
        self.next.class == Class::Word && !KEYWORDS.contains(&self.next.text) && objection(self.next.text).is_none()
    }

    fn name(&mut self) -> Result<Name<'a>> {
        if !self.at_name() {
            return self.unexpected("a name");
        }
        self.advance().map(|Token { text, line, .. }| Name { text, line })
    }

    /// One or more, with commas between them.
    fn list<T>(&mut self, mut each: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut list = vec![each(self)?];
        while self.accept(",")? {
            list.push(each(self)?);
        }
        Ok(list)
    }

    fn nested<T>(&mut self, inner: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth == DEEPEST_NESTING {
            return refuse(self.next.line, format!("this is nested more than {DEEPEST_NESTING} deep"));
        }
        self.depth += 1;
        let result = inner(self);
        self.depth -= 1;
        result
    }

    fn attributes(&mut self) -> Result<()> {
        while self.accept("(*")? {
            self.list(|parser| {
                let Name { text, line } = parser.name()?;
                if !ATTRIBUTES.contains(&text.to_ascii_lowercase().as_str()) {
                    return refuse(line, format!("simulators ignore the attribute `{text}`, and synthesis may not"));
                }
                if parser.accept("=")? {
                    match parser.next.class {
                        Class::Number(_) | Class::String => drop(parser.advance()?),
                        Class::Word | Class::Symbol | Class::End => return parser.unexpected("a number or a string"),
                    }
                }
                Ok(())
            })?;
            self.expect("*)")?;
        }
        Ok(())
    }

    fn unexpected<T>(&self, wanted: &str) -> Result<T> {
        let Token { class, text, line } = self.next;
        match objection(text) {
            Some(reason) => refuse(line, format!("`{text}` {reason}")),
            None if class == Class::End => refuse(line, format!("the file ends where {wanted} should be")),
            None => refuse(line, format!("`{text}` stands where plain Verilog-2005 has {wanted}")),
        }
    }
}

/// Why a well-known construct is left out. This only words the refusal: what is not listed is refused too.
fn objection(token: &str) -> Option<&'static str> {
    Some(match token {
        "#" | "wait" | "specify" => "is a delay, which synthesis ignores",
        "." => "reaches into another module, which tools resolve differently; use a port",
        "===" | "!==" | "casex" => "tells x and z apart in some simulators only",
        "force" | "release" | "deassign" | "defparam" => "overrides other code, in some tools only",
        "inout" | "tri" | "tri0" | "tri1" | "wand" | "wor" | "supply0" | "supply1" | "pullup" | "pulldown" => {
            "resolves drivers by strength, which logic cells cannot"
        }
        "negedge" => "races with the inputs; use only rising edges",
        "while" | "repeat" | "forever" | "fork" | "task" | "disable" | "real" | "time" | "event" => {
            "is not synthesised alike by all tools"
        }
        "logic" | "always_ff" | "always_comb" | "always_latch" => "is SystemVerilog, not Verilog-2005",
        _ if token.starts_with('$') => "is a system task or function, which synthesis does not run as simulators do",
        _ => return None,
    })
}
