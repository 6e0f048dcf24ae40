//! A value that is still text, and whose type says what it has to be. The schema follows the type.

use std::{borrow::Cow, fmt::Display, marker::PhantomData, ops::Deref, time::Duration};

use muster_core::Word;
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::Deserialize;

use super::{
    Text,
    form::{self, Form},
};
use crate::{error::Checked, scalar};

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
        self.read(str::parse)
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
