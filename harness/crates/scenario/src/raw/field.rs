//! A value that is still text, and whose type says what it has to be. The schema follows the type.

use std::{borrow::Cow, fmt::Display, marker::PhantomData, ops::Deref, time::Duration};

use muster_core::{Cause, Stage, Word};
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::Deserialize;

use super::{
    Text,
    form::{self, Form},
};
use crate::{FaultKind, error::Checked, scalar};

#[derive(Deserialize)]
#[serde(transparent, bound = "")]
pub struct Field<F = form::Text> {
    text: Text,
    #[serde(skip)]
    form: PhantomData<F>,
}

pub type Number<const MIN: u16, const MAX: u16> = Field<form::Number<MIN, MAX>>;

impl<F> Deref for Field<F> {
    type Target = Text;

    fn deref(&self) -> &Text {
        &self.text
    }
}

impl<W: Word> Field<W> {
    pub fn get(&self) -> Checked<W> {
        self.read(|word| {
            word.parse()
                .map_err(|why| of_other_kind::<W>(word).unwrap_or(why))
        })
    }
}

impl<const MIN: u16, const MAX: u16> Number<MIN, MAX> {
    pub fn number<N: TryFrom<u16, Error: Display>>(&self, key: &str) -> Checked<N> {
        self.read(|text| {
            N::try_from(scalar::whole_number(text, key, MIN..=MAX)?).map_err(|why| why.to_string())
        })
    }
}

impl Field<form::Duration> {
    pub fn duration(&self, key: &str) -> Checked<Duration> {
        self.read(|text| scalar::duration(text, key))
    }
}

/// The message for a fault, a cause or a stage that stands where another of the three belongs.
fn of_other_kind<W: Word>(word: &str) -> Option<String> {
    let kinds = [
        (FaultKind::NOUN, word.parse::<FaultKind>().is_ok()),
        (Cause::NOUN, word.parse::<Cause>().is_ok()),
        (Stage::NOUN, word.parse::<Stage>().is_ok()),
    ];
    kinds.iter().find(|(noun, _)| *noun == W::NOUN)?;
    let (actual, _) = kinds.iter().find(|(_, fits)| *fits)?;
    Some(format!(
        "`{word}` is a {actual}, not a {}; `muster explain {word}` names the scenarios that have it",
        W::NOUN
    ))
}

/// Reads a word that may be left out.
pub fn optional<W: Word>(field: &Option<Field<W>>) -> Checked<Option<W>> {
    field.as_ref().map(Field::get).transpose()
}

impl<F: Form> JsonSchema for Field<F> {
    fn schema_name() -> Cow<'static, str> {
        F::name().into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        F::schema(generator)
    }
}
