//! Finding tags and their attributes in text that only looks like XML.

use memchr::{memchr, memchr_iter};

/// Whether `text`, which follows a `<`, starts a tag called `name`.
#[inline]
pub(super) fn is_tag(text: &[u8], name: &str) -> bool {
    let after = text.strip_prefix(name.as_bytes());
    after.is_some_and(|after| after.first().is_none_or(|&byte| byte == b'>' || byte.is_ascii_whitespace()))
}

pub(super) struct Tag<'a> {
    /// Of the `<` in the text.
    pub offset: usize,
    /// What stands between `<` and `>`.
    pub head: &'a [u8],
    /// The text from the `>` to the next tag.
    pub content: &'a [u8],
}

pub(super) fn tags(text: &[u8]) -> impl Iterator<Item = Tag<'_>> {
    let mut starts = memchr_iter(b'<', text).peekable();
    std::iter::from_fn(move || {
        let offset = starts.next()?;
        let whole = &text[offset + 1..starts.peek().copied().unwrap_or(text.len())];
        let (head, content) =
            memchr(b'>', whole).map_or((whole, &[][..]), |end| (&whole[..end], &whole[end + 1..]));
        Some(Tag { offset, head, content })
    })
}

impl<'a> Tag<'a> {
    #[inline]
    pub fn is(&self, name: &str) -> bool {
        is_tag(self.head, name)
    }

    /// The value may stand in either kind of quotes, or in none.
    pub fn attribute(&self, name: &str) -> Option<&'a [u8]> {
        let mut rest = self.head;
        loop {
            let equals = rest.iter().position(|&byte| byte == b'=')?;
            let key = rest[..equals].trim_ascii_end().rsplit(u8::is_ascii_whitespace).next()?;
            let (text, quote) = match rest[equals + 1..].trim_ascii_start() {
                [quote @ (b'"' | b'\''), text @ ..] => (text, Some(quote)),
                text => (text, None),
            };
            let ends = |byte: &u8| quote.map_or(byte.is_ascii_whitespace(), |quote| byte == quote);
            let (value, after) = text.split_at(text.iter().position(ends).unwrap_or(text.len()));
            if key == name.as_bytes() {
                return Some(value);
            }
            rest = after;
        }
    }
}
