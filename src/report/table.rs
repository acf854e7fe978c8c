//! A table of text, which can be laid out for a terminal.

use crate::base::text::printable;

pub(crate) struct Table {
    /// The first row is the header.
    pub rows: Vec<Vec<String>>,
}

impl Table {
    pub fn new<S: Into<String>>(header: impl IntoIterator<Item = S>) -> Self {
        Self { rows: vec![header.into_iter().map(Into::into).collect()] }
    }

    pub fn push(&mut self, row: impl IntoIterator<Item = String>) {
        self.rows.push(row.into_iter().collect());
    }

    /// The first column is aligned left and the others right. Columns without content are left out.
    pub fn aligned(&self) -> String {
        let rows: Vec<Vec<String>> =
            self.rows.iter().map(|row| row.iter().map(|cell| printable(cell)).collect()).collect();
        let width = |rows: &[Vec<String>], column: usize| {
            rows.iter().filter_map(|row| Some(row.get(column)?.chars().count())).max().unwrap_or(0)
        };
        let columns = (0..rows[0].len()).filter(|&column| column == 0 || width(&rows[1..], column) > 0);
        let columns: Vec<(usize, usize)> = columns.map(|column| (column, width(&rows, column))).collect();
        let line = |row: &Vec<String>| {
            let cells = columns.iter().map(|&(column, width)| {
                let cell = row.get(column).map_or("", String::as_str);
                if column == 0 { format!("{cell:<width$}") } else { format!("  {cell:>width$}") }
            });
            cells.collect::<String>().trim_end().to_owned() + "\n"
        };
        rows.iter().map(line).collect()
    }
}
