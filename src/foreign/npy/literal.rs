//! The Python literals that occur in a `.npy` header, read in one pass with no backtracking.

use std::fmt::{self, Write};
use std::num::IntErrorKind;

use crate::error::{Error, Result, ensure, error};
use crate::limits::MAX_NPY_NESTING;

#[derive(Clone)]
pub(super) enum Literal {
    Text(String),
    Size(u64),
    Bool(bool),
    None,
    Tuple(Vec<Literal>),
    List(Vec<Literal>),
    /// Keys and values in turn.
    Dict(Vec<Literal>),
}

impl Literal {
    /// With `python_2`, a number may end in `L`.
    pub(super) fn parse(text: &str, python_2: bool) -> Result<Self> {
        let mut parser = Parser { rest: text, python_2 };
        let literal = parser.literal(0)?;
        parser.skip_space();
        if parser.rest.is_empty() && !text.contains('\0') { Ok(literal) } else { Err(no_literal()) }
    }

    pub(super) fn size(&self) -> Option<u64> {
        if let Self::Size(size) = self { Some(*size) } else { None }
    }

    pub(super) fn text(&self) -> Option<&str> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }

    /// The items of a tuple or a list.
    pub(super) fn items(&self) -> Option<&[Self]> {
        if let Self::Tuple(items) | Self::List(items) = self { Some(items) } else { None }
    }

    /// A dictionary's keys.
    pub(super) fn keys(&self) -> impl Iterator<Item = &Self> {
        if let Self::Dict(items) = self { &items[..] } else { &[] }.iter().step_by(2)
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
            Self::None => return out.write_str("None"),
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

struct Parser<'a> {
    rest: &'a str,
    python_2: bool,
}

impl Parser<'_> {
    /// Passes over white space, comments and backslashes that join lines.
    fn skip_space(&mut self) {
        loop {
            self.rest = self.rest.trim_ascii_start();
            if self.rest.starts_with('#') {
                self.rest = self.rest.trim_start_matches(|character| !matches!(character, '\n' | '\r'));
            } else if let Some(rest) = self.rest.strip_prefix("\\\n") {
                self.rest = rest;
            } else {
                return;
            }
        }
    }

    /// Passes over white space, and then over `token` if that comes next.
    fn takes(&mut self, token: &str) -> bool {
        self.skip_space();
        self.takes_at_once(token)
    }

    fn takes_at_once(&mut self, token: &str) -> bool {
        self.rest.strip_prefix(token).map(|rest| self.rest = rest).is_some()
    }

    fn next(&mut self) -> Result<char> {
        let mut characters = self.rest.chars();
        let character = characters.next().ok_or_else(no_literal)?;
        self.rest = characters.as_str();
        Ok(character)
    }

    /// `depth` is the number of brackets around it.
    fn literal(&mut self, depth: usize) -> Result<Literal> {
        for (word, constant) in
            [("True", Literal::Bool(true)), ("False", Literal::Bool(false)), ("None", Literal::None)]
        {
            if self.takes(word) {
                return Ok(constant);
            }
        }
        if self.rest.starts_with(|first| matches!(first, '0'..='9' | '+' | '-')) {
            return self.size().map(Literal::Size);
        }
        if let Some(mut text) = self.text()? {
            // Strings that follow one another are one.
            while let Some(more) = self.text()? {
                text.push_str(&more);
            }
            return Ok(Literal::Text(text));
        }
        match self.next()? {
            '(' => match self.items(depth, &[","], ")")? {
                (mut items, false) if items.len() == 1 => Ok(items.remove(0)),
                (items, _) => Ok(Literal::Tuple(items)),
            },
            '[' => self.items(depth, &[","], "]").map(|(items, _)| Literal::List(items)),
            '{' => self.items(depth, &[":", ","], "}").map(|(items, _)| Literal::Dict(items)),
            _ => Err(no_literal()),
        }
    }

    /// Reads groups of one item for each of the `separators`, which follow them in turn. Says whether any came.
    fn items(&mut self, depth: usize, separators: &[&str], close: &str) -> Result<(Vec<Literal>, bool)> {
        ensure!(depth < MAX_NPY_NESTING, Limit, "the .npy header nests deeper than {MAX_NPY_NESTING} levels");
        let (mut items, mut is_separated) = (Vec::new(), false);
        while !self.takes(close) {
            for &separator in separators {
                items.push(self.literal(depth + 1)?);
                if self.takes(separator) {
                    is_separated = true;
                } else if separator != "," || !self.rest.starts_with(close) {
                    return Err(no_literal());
                }
            }
        }
        Ok((items, is_separated))
    }

    /// An integer that is not negative, in any of Python's four bases.
    fn size(&mut self) -> Result<u64> {
        let is_negative = !self.takes("+") && self.takes("-");
        self.skip_space();
        let len = self.rest.bytes().take_while(|&byte| byte != b'L' && (byte.is_ascii_alphanumeric() || byte == b'_'));
        let word;
        (word, self.rest) = self.rest.split_at(len.count());
        if self.python_2 {
            self.takes("L");
        }
        let (radix, digits) = match word.as_bytes() {
            [b'0', b'x' | b'X', ..] => (16, &word[2..]),
            [b'0', b'o' | b'O', ..] => (8, &word[2..]),
            [b'0', b'b' | b'B', ..] => (2, &word[2..]),
            [b'0'..=b'9', ..] => (10, word),
            _ => return Err(no_literal()),
        };
        let size = u64::from_str_radix(&digits.replace('_', ""), radix).map_err(|cause| match cause.kind() {
            IntErrorKind::PosOverflow => malformed("a size overflows"),
            _ => no_literal(),
        })?;
        let has_leading_zero = radix == 10 && size != 0 && digits.starts_with('0');
        if has_leading_zero || digits.ends_with('_') || digits.contains("__") {
            return Err(no_literal());
        }
        if is_negative && size != 0 { Err(malformed("a size is negative")) } else { Ok(size) }
    }

    /// A string, if one comes next.
    fn text(&mut self) -> Result<Option<String>> {
        self.skip_space();
        let is_raw = self.rest.starts_with(['r', 'R']);
        let quoted = self.rest.strip_prefix(['r', 'R', 'u', 'U']).unwrap_or(self.rest);
        let Some(quote) = ["'''", "\"\"\"", "'", "\""].into_iter().find(|quote| quoted.starts_with(quote)) else {
            return Ok(None);
        };
        self.rest = &quoted[quote.len()..];
        let mut text = String::new();
        while !self.takes_at_once(quote) {
            match self.next()? {
                '\\' if is_raw => text.extend(['\\', self.next()?]),
                '\\' => text.extend(self.escaped()?),
                '\n' | '\r' if quote.len() == 1 => return Err(no_literal()),
                character => text.push(character),
            }
        }
        Ok(Some(text))
    }

    /// What a backslash stands for, with what follows it. Characters by name are not known.
    fn escaped(&mut self) -> Result<Option<char>> {
        const ESCAPES: [(&str, char); 10] = [
            ("\\", '\\'),
            ("'", '\''),
            ("\"", '"'),
            ("a", '\x07'),
            ("b", '\x08'),
            ("f", '\x0c'),
            ("n", '\n'),
            ("r", '\r'),
            ("t", '\t'),
            ("v", '\x0b'),
        ];
        if let Some((_, character)) = ESCAPES.into_iter().find(|(letter, _)| self.takes_at_once(letter)) {
            return Ok(Some(character));
        }
        if self.takes_at_once("\n") {
            return Ok(None);
        }
        let octal_len = self.rest.bytes().take(3).take_while(|digit| matches!(digit, b'0'..=b'7')).count();
        let (radix, len) = match [("x", 2), ("u", 4), ("U", 8)].into_iter().find(|(it, _)| self.takes_at_once(it)) {
            Some((_, len)) => (16, len),
            None if octal_len > 0 => (8, octal_len),
            None if self.rest.starts_with('N') => return Err(no_literal()),
            None => return Ok(Some('\\')),
        };
        let code = (0..len).try_fold(0, |code, _| Some(code * radix + self.next().ok()?.to_digit(radix)?));
        code.and_then(char::from_u32).map(Some).ok_or_else(no_literal)
    }
}

fn no_literal() -> Error {
    malformed("it is not a Python literal of the kind that NumPy writes")
}

pub(super) fn malformed(why: &str) -> Error {
    error!(Corrupt, "the .npy header is damaged: {why}")
}
