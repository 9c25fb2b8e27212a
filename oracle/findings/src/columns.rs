//! Aligned columns of text.

use unicode_width::UnicodeWidthStr;

/// A longer cell pushes the rest of its own line aside, instead of widening every line.
const MAX_WIDTH: usize = 100;

/// The layout of a text table. It is apart from the rows, so that those can be streamed.
#[derive(Clone, Debug)]
pub struct Columns {
    widths: Vec<usize>,
    right_aligned: Vec<bool>,
}

impl Columns {
    /// Columns that are wide enough for `rows` on a terminal.
    pub fn fit(
        rows: impl IntoIterator<Item = impl IntoIterator<Item = impl AsRef<str>>>,
        is_right_aligned: impl Fn(usize) -> bool,
    ) -> Self {
        let mut widths = Vec::new();
        for (column, cell) in rows.into_iter().flat_map(|row| row.into_iter().enumerate()) {
            widths.resize(widths.len().max(column + 1), 0);
            widths[column] = cell.as_ref().width().clamp(widths[column], MAX_WIDTH);
        }
        Self { right_aligned: (0..widths.len()).map(is_right_aligned).collect(), widths }
    }

    /// One row, with two spaces between its cells.
    pub fn line(&self, row: impl IntoIterator<Item = impl AsRef<str>>) -> String {
        let layout = self.widths.iter().zip(&self.right_aligned);
        let cells = row.into_iter().zip(layout).map(|(cell, (width, is_right_aligned))| {
            let cell = cell.as_ref();
            let padding = " ".repeat(width.saturating_sub(cell.width()));
            if *is_right_aligned { padding + cell } else { format!("{cell}{padding}") }
        });
        Vec::from_iter(cells).join("  ").trim_end().to_owned()
    }

    /// Dashes under every column.
    pub fn separator(&self) -> String {
        self.line(self.widths.iter().map(|width| "-".repeat(*width)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wide_characters_take_two_columns() {
        let rows = [["核", "1"], ["abc", "20"]];
        let columns = Columns::fit(rows, |column| column == 1);
        assert_eq!(rows.map(|row| columns.line(row)), ["核    1", "abc  20"]);
    }
}
