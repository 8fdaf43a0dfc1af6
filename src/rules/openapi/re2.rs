//! Respells one of Go's regular expressions for regex-syntax, which reads some of the same text
//! otherwise: `\d`, `\s`, `\w` and `\b` beyond ASCII, `\<`, `\Q`, braces, and `[`, `&&` and `--` in
//! a class.

/// The same expression, with each literal as its code point. Nothing, for an escape or a class
/// that Go refuses.
pub(super) fn translate(pattern: &str) -> Option<String> {
    let mut reader = Reader { rest: pattern, out: String::new() };
    while !reader.rest.is_empty() {
        reader.term()?;
    }
    Some(reader.out)
}

struct Reader<'p> {
    rest: &'p str,
    out: String,
}

impl<'p> Reader<'p> {
    fn take(&mut self, prefix: &str) -> bool {
        self.rest.strip_prefix(prefix).map(|rest| self.rest = rest).is_some()
    }

    fn next(&mut self) -> Option<char> {
        let next = self.rest.chars().next()?;
        self.rest = &self.rest[next.len_utf8()..];
        Some(next)
    }

    /// The text before `end`, which is passed too.
    fn until(&mut self, end: &str) -> Option<&'p str> {
        let (text, rest) = self.rest.split_once(end)?;
        self.rest = rest;
        Some(text)
    }

    fn literal(&mut self, character: char) {
        self.out += &format!("\\x{{{:x}}}", u32::from(character));
    }

    fn term(&mut self) -> Option<()> {
        let same = ["(", ")", "|", "*", "+", "?", ".", "^", "$", "\\A", "\\z"];
        if self.take("(?P<") || self.take("(?<") {
            self.until(">")
                .filter(|name| name.bytes().all(|it| it.is_ascii_alphanumeric() || it == b'_'))?;
            self.out += "(?:";
        } else if self.take("(?") {
            let length = self.rest.find(|flag| !"imsU-".contains(flag))?;
            let (flags, rest) = self.rest.split_at_checked(length + 1)?;
            self.rest = rest;
            self.out += &format!("(?{}", Some(flags).filter(|it| it.ends_with([':', ')']))?);
        } else if self.take("\\Q") {
            let text = self.until("\\E").unwrap_or_else(|| std::mem::take(&mut self.rest));
            text.chars().for_each(|character| self.literal(character));
        } else if let Some(boundary) = ["\\b", "\\B"].into_iter().find(|it| self.take(it)) {
            self.out += &format!("(?-u:{boundary})");
        } else if let Some(text) =
            same.into_iter().find(|it| self.take(it)).or_else(|| self.repeat())
        {
            self.out += text;
        } else if self.take("[") {
            self.class()?;
        } else if !self.named_class()? {
            let character = self.character()?;
            self.literal(character);
        }
        Some(())
    }

    /// `{n}`, `{n,}` or `{n,m}`. Any other brace is a literal.
    fn repeat(&mut self) -> Option<&'p str> {
        let inner = self.rest.strip_prefix('{')?;
        let counts = &inner[..inner.find(|it: char| !it.is_ascii_digit() && it != ',')?];
        let is_count = |text: &str| text == "0" || text.starts_with(|it| ('1'..='9').contains(&it));
        let (least, most) = counts.split_once(',').unwrap_or((counts, ""));
        let is_repeat =
            is_count(least) && (most.is_empty() || is_count(most) && !most.contains(','));
        let (repeat, rest) = self.rest.split_at_checked(counts.len() + 2)?;
        (is_repeat && repeat.ends_with('}')).then(|| self.rest = rest).map(|()| repeat)
    }

    fn class(&mut self) -> Option<()> {
        let open = if self.take("^") { "[^" } else { "[" };
        self.out += open;
        // A bracket that comes first is a member.
        loop {
            if self.rest.starts_with("[:")
                && let Some(length) = self.rest[2..].find(":]")
            {
                let (posix, rest) = self.rest.split_at(length + 4);
                (self.rest, self.out) = (rest, std::mem::take(&mut self.out) + posix);
            } else if !self.named_class()? {
                let first = self.character()?;
                self.literal(first);
                if !self.rest.starts_with("-]") && self.take("-") {
                    let last = self.character()?;
                    self.out.push('-');
                    self.literal(last);
                }
            }
            if self.take("]") {
                self.out.push(']');
                return Some(());
            }
        }
    }

    /// Passes a class such as `\d` or `\p{Greek}`, and says whether one stood here.
    fn named_class(&mut self) -> Option<bool> {
        for (names, members) in [
            (["\\d", "\\D"], "0-9"),
            (["\\s", "\\S"], r"\t\n\f\r "),
            (["\\w", "\\W"], "0-9A-Za-z_"),
            (["\\p", "\\P"], ""),
        ] {
            let Some(index) = names.iter().position(|name| self.take(name)) else { continue };
            let negation = |is_negated| if is_negated { "^" } else { "" };
            let class = if !members.is_empty() {
                format!("[{}{members}]", negation(index == 1))
            } else if self.take("{") {
                let is_negated = self.take("^") != (index == 1);
                format!("[{}\\p{{{}}}]", negation(is_negated), self.until("}")?)
            } else {
                format!("[{}\\p{}]", negation(index == 1), self.next()?)
            };
            self.out += &class;
            return Some(true);
        }
        Some(false)
    }

    fn character(&mut self) -> Option<char> {
        if !self.take("\\") {
            return self.next();
        }
        let octal = self.rest.bytes().take(3).take_while(|it| matches!(it, b'0'..=b'7')).count();
        // Any other single digit would be a back reference.
        let (digits, radix) = if octal > 1 || self.rest.starts_with('0') {
            (self.advance(octal)?, 8)
        } else if self.take("x{") {
            (self.until("}")?, 16)
        } else if self.take("x") {
            (self.advance(2)?, 16)
        } else {
            let escaped = self.next()?;
            return match "afnrtv".find(escaped) {
                Some(index) => "\x07\x0c\n\r\t\x0b".chars().nth(index),
                None => Some(escaped).filter(|it| it.is_ascii() && !it.is_ascii_alphanumeric()),
            };
        };
        char::from_u32(u32::from_str_radix(digits, radix).ok()?)
    }

    fn advance(&mut self, bytes: usize) -> Option<&'p str> {
        let (text, rest) = self.rest.split_at_checked(bytes)?;
        self.rest = rest;
        Some(text)
    }
}
