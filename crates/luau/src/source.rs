//! What must be known of a script's text, or changed in it, before it is compiled.

use std::ops::Range;

pub(crate) struct Source {
    /// Without `--!native`, `--!optimize` and `@native`, any of which would override our compile options.
    /// Every line stays where it was.
    pub text: Vec<u8>,
    /// The same with comments blanked, and with `"` for each byte of a string.
    code: Vec<u8>,
}

fn is_word(byte: &u8) -> bool {
    byte.is_ascii_alphanumeric() || *byte == b'_'
}

/// The length of `[[...]]` or `[=[...]=]`, if one starts here.
fn long_bracket(rest: &[u8]) -> Option<usize> {
    let level = rest.strip_prefix(b"[")?.iter().take_while(|&&byte| byte == b'=').count();
    let body = rest[1 + level..].strip_prefix(b"[")?;
    let closes = |at: &usize| {
        body[at + 1..].iter().take_while(|&&byte| byte == b'=').count() == level
            && body.get(at + 1 + level) == Some(&b']')
    };
    let end = (0..body.len()).filter(|&at| body[at] == b']').find(closes);
    Some(end.map_or(rest.len(), |end| end + 2 * level + 4))
}

/// The length of a string from its opening byte to the first of `ends` that is not escaped.
fn quoted(rest: &[u8], ends: &[u8]) -> usize {
    let mut at = 1;
    while at < rest.len() && !ends.contains(&rest[at]) {
        at += match rest[at..] {
            [b'\\', b'u', b'{', ..] => 3,
            [b'\\', ..] => 2,
            _ => 1,
        };
    }
    rest.len().min(at + 1)
}

impl Source {
    pub fn read(text: &str) -> Self {
        let mut source = Self { text: text.into(), code: text.into() };
        // For each open brace, whether it is a hole in a `backtick` string.
        let (mut braces, mut at) = (Vec::new(), 0);
        while let Some(&byte) = source.text.get(at) {
            let rest = &source.text[at..];
            let (length, mask) = match byte {
                b'-' if rest.starts_with(b"--") => {
                    let line = || rest.iter().position(|&byte| byte == b'\n').unwrap_or(rest.len());
                    let length = long_bracket(&rest[2..]).map_or_else(line, |length| length + 2);
                    // None of the others matters to the compiler.
                    if rest.starts_with(b"--!") {
                        source.text[at + 2] = b' ';
                    }
                    (length, Some(b' '))
                }
                b'"' | b'\'' => (quoted(rest, &[byte]), Some(b'"')),
                b'[' => long_bracket(rest).map_or((1, None), |length| (length, Some(b'"'))),
                b'{' => {
                    braces.push(false);
                    (1, None)
                }
                b'`' | b'}' if byte == b'`' || braces.pop() == Some(true) => {
                    let length = quoted(rest, b"`{");
                    if rest[length - 1] == b'{' {
                        braces.push(true);
                    }
                    (length, Some(b'"'))
                }
                _ => (1, None),
            };
            if let Some(mask) = mask {
                source.code[at..at + length].fill(mask);
            }
            at += length;
        }
        source.drop_native_attributes();
        source
    }

    /// Each place where the code has this whole word.
    fn find<'a>(&'a self, word: &'a [u8]) -> impl DoubleEndedIterator<Item = Range<usize>> + 'a {
        let starts = self.code.windows(word.len()).enumerate().filter(move |(_, found)| *found == word);
        starts.map(|(at, found)| at..at + found.len()).filter(|at| {
            !self.code[..at.start].last().is_some_and(is_word) && !self.code.get(at.end).is_some_and(is_word)
        })
    }

    /// `@native` and `@[native]` become an attribute that means nothing to the compiler.
    fn drop_native_attributes(&mut self) {
        let is_attribute = |at: &Range<usize>| {
            let before = &self.code[..at.start];
            let list = before.iter().rev().take(200).position(|byte| b"[]".contains(byte));
            before.ends_with(b"@") || list.is_some_and(|back| before[..before.len() - back].ends_with(b"@["))
        };
        let attributes: Vec<_> = self.find(b"native").filter(is_attribute).collect();
        let (mut text, mut done) = (Vec::with_capacity(self.text.len()), 0);
        for attribute in attributes {
            text.extend_from_slice(&self.text[done..attribute.start]);
            text.extend_from_slice(b"checked");
            done = attribute.end;
        }
        text.extend_from_slice(&self.text[done..]);
        self.text = text;
    }

    /// Whether every use of `vec` is a call with three arguments: Luau's instruction would take a missing z for zero.
    pub fn can_inline_vec(&self) -> bool {
        self.find(b"vec").all(|at| {
            let Some(arguments) = self.code[at.end..].trim_ascii_start().strip_prefix(b"(") else { return false };
            let (mut depth, mut commas) = (0, 0);
            for byte in arguments.iter().take(2000) {
                match byte {
                    b'(' | b'{' | b'[' => depth += 1,
                    b')' if depth == 0 => return commas >= 2,
                    b')' | b'}' | b']' => depth -= 1,
                    b',' if depth == 0 => commas += 1,
                    _ => {}
                }
            }
            false
        })
    }
}
