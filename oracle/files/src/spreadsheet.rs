//! Text that stays text when a CSV file is opened in a spreadsheet.

use std::borrow::Cow;

/// `text`, with an apostrophe in front if a spreadsheet would otherwise take it for a formula.
///
/// Text that already has apostrophes before such a start gets one more, so removing one is exact.
pub fn spreadsheet_text(text: &str) -> Cow<'_, str> {
    if text.trim_start_matches('\'').starts_with(['=', '+', '-', '@', '\t', '\r']) {
        Cow::Owned(format!("'{text}"))
    } else {
        Cow::Borrowed(text)
    }
}
