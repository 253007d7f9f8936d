//! The Python literals that occur in a `.npy` header, read in one pass with no backtracking.

use std::fmt::{self, Write};

use crate::error::{Error, Result, ensure, error};
use crate::limits::MAX_NPY_NESTING;

#[derive(Clone)]
pub(super) enum Literal {
    Text(String),
    Size(u64),
    Bool(bool),
    Tuple(Vec<Literal>),
    List(Vec<Literal>),
    /// Keys and values in turn.
    Dict(Vec<Literal>),
}

impl Literal {
    pub(super) fn parse(text: &str) -> Result<Self> {
        let mut parser = Parser(text);
        let literal = parser.literal(0)?;
        if parser.0.trim().is_empty() { Ok(literal) } else { Err(no_literal()) }
    }

    pub(super) fn text(&self) -> Option<&str> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }

    /// The items of a tuple or a list.
    pub(super) fn items(&self) -> Option<&[Self]> {
        if let Self::Tuple(items) | Self::List(items) = self { Some(items) } else { None }
    }

    /// A dictionary's value. As in Python, the last of several counts.
    pub(super) fn get(&self, key: &str) -> Option<&Self> {
        let Self::Dict(items) = self else { return None };
        items.as_chunks().0.iter().rfind(|[found, _]| found.text() == Some(key)).map(|[_, value]| value)
    }
}

/// Python's own form, in printable ASCII.
impl fmt::Display for Literal {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (open, items, close) = match self {
            Self::Text(text) => return quote(text, out),
            Self::Size(size) => return write!(out, "{size}"),
            Self::Bool(truth) => return out.write_str(if *truth { "True" } else { "False" }),
            Self::Tuple(items) => ("(", items, if items.len() == 1 { ",)" } else { ")" }),
            Self::List(items) => ("[", items, "]"),
            Self::Dict(items) => ("{", items, "}"),
        };
        out.write_str(open)?;
        for (index, item) in items.iter().enumerate() {
            let before = match self {
                _ if index == 0 => "",
                Self::Dict(_) if index % 2 == 1 => ": ",
                _ => ", ",
            };
            write!(out, "{before}{item}")?;
        }
        out.write_str(close)
    }
}

fn quote(text: &str, out: &mut fmt::Formatter<'_>) -> fmt::Result {
    out.write_char('\'')?;
    text.chars().try_for_each(|character| match (character, u32::from(character)) {
        ('\\' | '\'', _) => write!(out, "\\{character}"),
        (' '..='~', _) => out.write_char(character),
        (_, code @ ..=0xFF) => write!(out, "\\x{code:02x}"),
        (_, code @ ..=0xFFFF) => write!(out, "\\u{code:04x}"),
        (_, code) => write!(out, "\\U{code:08x}"),
    })?;
    out.write_char('\'')
}

/// The text that is left.
struct Parser<'a>(&'a str);

impl Parser<'_> {
    /// Passes over white space, and then over `token` if that comes next.
    fn takes(&mut self, token: &str) -> bool {
        self.0 = self.0.trim_ascii_start();
        self.0.strip_prefix(token).map(|rest| self.0 = rest).is_some()
    }

    fn next(&mut self) -> Result<char> {
        let mut characters = self.0.chars();
        let character = characters.next().ok_or_else(no_literal)?;
        self.0 = characters.as_str();
        Ok(character)
    }

    /// `depth` is the number of brackets around it.
    fn literal(&mut self, depth: usize) -> Result<Literal> {
        if self.takes("True") {
            return Ok(Literal::Bool(true));
        }
        if self.takes("False") {
            return Ok(Literal::Bool(false));
        }
        // Python 2 wrote `3L` and `u'name'`.
        let (digits, rest) = self.0.split_at(self.0.bytes().take_while(u8::is_ascii_digit).count());
        if !digits.is_empty() {
            self.0 = rest.strip_prefix('L').unwrap_or(rest);
            return digits.parse().map(Literal::Size).map_err(|_| malformed("a size overflows"));
        }
        self.takes("u");
        match self.next()? {
            quote @ ('\'' | '"') => self.text(quote).map(Literal::Text),
            '(' => self.items(depth, &[","], ")").map(Literal::Tuple),
            '[' => self.items(depth, &[","], "]").map(Literal::List),
            '{' => self.items(depth, &[":", ","], "}").map(Literal::Dict),
            _ => Err(no_literal()),
        }
    }

    /// Reads groups of one item for each of the `separators`, which follow them in turn.
    fn items(&mut self, depth: usize, separators: &[&str], close: &str) -> Result<Vec<Literal>> {
        ensure!(depth < MAX_NPY_NESTING, Limit, "the .npy header nests deeper than {MAX_NPY_NESTING} levels");
        let mut items = Vec::new();
        while !self.takes(close) {
            for &separator in separators {
                items.push(self.literal(depth + 1)?);
                if !(self.takes(separator) || (separator == "," && self.0.starts_with(close))) {
                    return Err(no_literal());
                }
            }
        }
        Ok(items)
    }

    fn text(&mut self, quote: char) -> Result<String> {
        let mut text = String::new();
        loop {
            match self.next()? {
                '\\' => text.push(self.escaped()?),
                character if character == quote => return Ok(text),
                character => text.push(character),
            }
        }
    }

    /// The escapes that Python's `repr` writes.
    fn escaped(&mut self) -> Result<char> {
        let digits = match self.next()? {
            same @ ('\\' | '\'' | '"') => return Ok(same),
            'n' => return Ok('\n'),
            'r' => return Ok('\r'),
            't' => return Ok('\t'),
            'x' => 2,
            'u' => 4,
            'U' => 8,
            _ => return Err(no_literal()),
        };
        let code = (0..digits).try_fold(0, |code, _| Some(code << 4 | self.next().ok()?.to_digit(16)?));
        code.and_then(char::from_u32).ok_or_else(no_literal)
    }
}

fn no_literal() -> Error {
    malformed("it is not a Python literal of the kind that NumPy writes")
}

pub(super) fn malformed(why: &str) -> Error {
    error!(Corrupt, "the .npy header is damaged: {why}")
}
