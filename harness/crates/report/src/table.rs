//! Aligned plain-text tables.

/// Indented lines with the first column set left and the others, which hold numbers, set right.
pub fn table(rows: &[Vec<String>]) -> Vec<String> {
    let width = |column: usize| {
        let cells = rows.iter().filter_map(|row| row.get(column));
        cells.map(|cell| cell.chars().count()).max().unwrap_or(0)
    };
    let line = |row: &Vec<String>| {
        let cells = row.iter().enumerate().map(|(column, cell)| {
            // `format!` panics on a width above 65535.
            let padding = " ".repeat(width(column) - cell.chars().count());
            match column {
                0 => format!("  {cell}{padding}"),
                _ => format!("  {padding}{cell}"),
            }
        });
        cells.collect::<String>().trim_end().to_owned()
    };
    rows.iter().map(line).collect()
}

/// A time as a cell; a dash if there is none.
pub(super) fn time(seconds: Option<f64>) -> String {
    match seconds {
        Some(seconds) => format!("{seconds:.1}s"),
        None => "-".into(),
    }
}
