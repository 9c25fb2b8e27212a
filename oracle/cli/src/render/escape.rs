//! Keeping text from an input from acting on a terminal or a page.

use std::borrow::Cow;

/// `text` on one line, with whatever could move, recolour or reorder a terminal's text spelled out.
#[doc(hidden)]
pub fn escape(text: &str) -> Cow<'_, str> {
    escape_where(text, is_unsafe)
}

/// As [`escape`], but line feeds and tabs stay.
#[doc(hidden)]
pub fn escape_lines(text: &str) -> Cow<'_, str> {
    escape_where(text, |character| is_unsafe(character) && !matches!(character, '\n' | '\t'))
}

fn is_unsafe(character: char) -> bool {
    // Line separators, changes of writing direction, and the two characters that XML forbids.
    character.is_control()
        || matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}')
}

fn escape_where(text: &str, must_escape: impl Fn(char) -> bool) -> Cow<'_, str> {
    if !text.contains(&must_escape) {
        return Cow::Borrowed(text);
    }
    let mut escaped = String::with_capacity(text.len() + 8);
    for character in text.chars() {
        if must_escape(character) {
            escaped.extend(character.escape_default());
        } else {
            escaped.push(character);
        }
    }
    Cow::Owned(escaped)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn terminal_sequences_are_spelled_out_and_other_text_stays() {
        assert_eq!(escape("é\x1b[2J\n\u{202e}\"\\"), "é\\u{1b}[2J\\n\\u{202e}\"\\");
        assert_eq!(escape_lines("a\r\n\tb"), "a\\r\n\tb");
    }
}
