//! Enums whose values are words, and the help given for a misspelt one.

use std::collections::BTreeSet;

/// Gives serde the text form of a type that has `FromStr`; `$write` produces that text.
macro_rules! serde_as_text {
    ($name:ident, $write:expr) => {
        impl serde::Serialize for $name {
            fn serialize<S: serde::Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
                out.serialize_str(&$write(self))
            }
        }

        impl<'de> serde::Deserialize<'de> for $name {
            fn deserialize<D: serde::Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
                let text = <String as serde::Deserialize>::deserialize(input)?;
                text.parse().map_err(serde::de::Error::custom)
            }
        }
    };
}

/// Declares an ordered enum whose values are words, with `ALL`, `Display`, `FromStr` and serde.
macro_rules! words {
    ($(#[$meta:meta])* $name:ident, $noun:literal {
        $($(#[$variant_meta:meta])* $variant:ident = $word:literal,)+
    }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[non_exhaustive]
        pub enum $name {
            $(#[doc = concat!("`", $word, "`.")] $(#[$variant_meta])* $variant,)+
        }

        impl $name {
            /// Every value, in order.
            pub(crate) const ALL: [Self; [$($word),+].len()] = [$(Self::$variant),+];

            const fn word(self) -> &'static str {
                match self {
                    $(Self::$variant => $word,)+
                }
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.pad(self.word())
            }
        }

        impl std::str::FromStr for $name {
            type Err = String;

            fn from_str(text: &str) -> Result<Self, String> {
                let found = Self::ALL.into_iter().find(|value| value.word() == text);
                found.ok_or_else(|| $crate::terms::unknown_word($noun, text, &[$($word),+]))
            }
        }

        $crate::terms::serde_as_text!($name, ToString::to_string);
    };
}

pub(crate) use {serde_as_text, words};

/// The message for a word that is not among `valid`: the nearest one, and the choices if few.
pub fn unknown_word(noun: &str, word: &str, valid: &[impl AsRef<str>]) -> String {
    // The cut bounds both the message and the quadratic comparison.
    let word: String = word.chars().take(64).collect();
    let valid: Vec<&str> = valid.iter().map(AsRef::as_ref).collect();
    let parts = |text: &str| BTreeSet::from_iter(text.split('-').map(str::to_lowercase));
    let likeness = |other: &str| match parts(&word) == parts(other) {
        true => 1.0,
        false => strsim::jaro_winkler(&word.to_lowercase(), &other.to_lowercase()),
    };
    let mut message = format!("unknown {noun} `{word}`");
    if let Some(nearest) = valid
        .iter()
        .min_by(|a, b| likeness(b).total_cmp(&likeness(a)))
    {
        message += &format!("; did you mean `{nearest}`?");
    }
    if (2..=16).contains(&valid.len()) {
        message += &format!(" (one of: {})", valid.join(", "));
    }
    message
}
