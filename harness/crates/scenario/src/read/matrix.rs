//! Turns a file with a `matrix` into a scenario per cell, and says which steps a cell takes.

use std::collections::BTreeSet;

use muster_core::{Coordinate, Guest, unknown_word};
use serde_saphyr::Spanned;

use crate::{
    error::{Checked, Problem},
    raw::{self, Names, Pairs, Text, each},
    scalar::is_plain_word,
};

const MAX_CELLS: usize = 64;
/// A condition may name it as if it were an axis.
const GUEST: &str = "guest";

/// Each axis with its values. Without any, it has one cell.
#[derive(Default)]
pub struct Matrix(Vec<(String, Vec<String>)>);

impl Matrix {
    pub fn read(header: raw::Header) -> Checked<Matrix> {
        let Some(raw) = header.matrix else {
            return Ok(Matrix::default());
        };
        let axes = raw.value.0.iter();
        let axes = axes.map(|(name, values)| Ok((axis_name(name)?, axis_values(name, values)?)));
        let matrix = Matrix(axes.collect::<Checked<_>>()?);
        let sizes = matrix.0.iter().map(|(_, values)| values.len());
        if sizes.fold(1, usize::saturating_mul) > MAX_CELLS || matrix.0.len() > MAX_CELLS {
            let message = format!("a matrix has at most {MAX_CELLS} cells");
            return Err(Problem::at(raw.referenced, message));
        }
        let name = |cell: &Vec<Coordinate>| name_of("", cell);
        let cells = matrix.cells();
        if cells.iter().map(name).collect::<BTreeSet<_>>().len() < cells.len() {
            let message = "two cells would have the same name; use no `.` in these values";
            return Err(Problem::at(raw.referenced, message));
        }
        Ok(matrix)
    }

    /// The first axis changes slowest.
    pub fn cells(&self) -> Vec<Vec<Coordinate>> {
        let extend = |cells: Vec<Vec<Coordinate>>, (axis, values): &(String, Vec<String>)| {
            let mut longer = Vec::new();
            for cell in cells {
                for value in values {
                    let (axis, value) = (axis.clone(), value.clone());
                    longer.push([cell.clone(), vec![Coordinate { axis, value }]].concat());
                }
            }
            longer
        };
        self.0.iter().fold(vec![Vec::new()], extend)
    }

    /// The guests on which this cell takes the step.
    pub fn guests(&self, step: &raw::Step, cell: &[Coordinate]) -> Checked<Vec<Guest>> {
        let mut guests = Vec::new();
        for guest in Guest::ALL {
            let holds = |condition: &Option<_>| {
                let holds = condition.as_ref().map(|it| self.holds(it, cell, guest));
                holds.transpose()
            };
            if (holds(&step.when)? != Some(false)) & (holds(&step.unless)? != Some(true)) {
                guests.push(guest);
            }
        }
        Ok(guests)
    }

    fn holds(
        &self,
        condition: &Pairs<Spanned<Names>>,
        cell: &[Coordinate],
        guest: Guest,
    ) -> Checked<bool> {
        let guests = Vec::from(Guest::ALL.map(|guest| guest.to_string()));
        let own = self.0.iter().zip(cell);
        let own = own.map(|((axis, values), here)| (axis.as_str(), values, here.value.clone()));
        let axes: Vec<_> = own.chain([(GUEST, &guests, guest.to_string())]).collect();
        let mut holds = true;
        for (name, wanted) in &condition.0 {
            let Some((axis, values, here)) = axes.iter().find(|it| it.0 == name.as_str()) else {
                let names: Vec<_> = axes.iter().map(|it| it.0).collect();
                return Err(name.problem(unknown_word("axis", name.as_str(), &names)));
            };
            let wanted = each(wanted);
            let is_foreign = |(value, _): &&(&str, _)| !values.iter().any(|it| it == value);
            if let Some((value, at)) = wanted.iter().find(is_foreign) {
                return Err(Problem::at(*at, unknown_word(axis, value, values)));
            }
            holds &= wanted.iter().any(|(value, _)| value == here);
        }
        Ok(holds)
    }
}

pub fn name_of(family: &str, cell: &[Coordinate]) -> String {
    (cell.iter()).fold(family.to_owned(), |name, it| name + "." + &it.value)
}

/// Puts the cell's value in place of each `$axis`. Values are plain words, so they cannot change
/// the file's structure or its lines.
pub fn fill(text: &str, cell: &[Coordinate]) -> String {
    pieces(text, cell).map(|(_, filled)| filled).collect()
}

/// Where the file has what stands at this place once it is filled in.
pub fn raw_column(text: &str, cell: &[Coordinate], line: u64, column: u64) -> u64 {
    let line = text.lines().nth(line as usize - 1).unwrap_or_default();
    let width = |piece: &str| piece.chars().count() as u64;
    let (mut passed, mut left) = (0, column);
    for (raw, filled) in pieces(line, cell) {
        if left <= width(filled) {
            return passed + if raw == filled { left } else { 1 };
        }
        (passed, left) = (passed + width(raw), left - width(filled));
    }
    passed + left
}

/// The whole text, each piece as it is written and as it is filled in.
fn pieces<'a>(
    mut rest: &'a str,
    cell: &'a [Coordinate],
) -> impl Iterator<Item = (&'a str, &'a str)> {
    std::iter::from_fn(move || {
        let end = match rest.strip_prefix('$') {
            Some(word) => (word.find(|c: char| !c.is_ascii_alphanumeric())).map(|end| end + 1),
            None => rest.find('$'),
        };
        let piece;
        (piece, rest) = rest.split_at(end.unwrap_or(rest.len()));
        let coordinate = (cell.iter()).find(|it| piece.strip_prefix('$') == Some(it.axis.as_str()));
        (!piece.is_empty()).then(|| (piece, coordinate.map_or(piece, |it| it.value.as_str())))
    })
}

fn axis_name(text: &Text) -> Checked<String> {
    let name = text.as_str();
    if name.is_empty() || !name.chars().all(|c| c.is_ascii_alphanumeric()) {
        return Err(text.problem("an axis is named with ASCII letters and digits"));
    }
    if name == GUEST {
        return Err(text.problem("`guest` cannot be an axis: --guest chooses it"));
    }
    Ok(name.to_owned())
}

fn axis_values(name: &Text, raw: &[Text]) -> Checked<Vec<String>> {
    if !(1..=MAX_CELLS).contains(&raw.len()) {
        return Err(name.problem(format!("an axis has from 1 to {MAX_CELLS} values")));
    }
    let mut values = Vec::new();
    for text in raw {
        let value = text.as_str().to_owned();
        // It becomes part of the cell's name.
        if !is_plain_word(&value) || value.len() > 40 {
            return Err(text.problem(
                "a matrix value has up to 40 ASCII letters, digits, `-`, `_` and `.`, \
                 and starts with a letter or digit",
            ));
        }
        if values.contains(&value) {
            return Err(text.problem(format!("the value `{value}` is repeated")));
        }
        values.push(value);
    }
    Ok(values)
}
