//! Enums whose values are words, and the help given for a misspelt one.

use std::{collections::BTreeSet, fmt::Display, str::FromStr};

/// Gives serde the text form of a type that has `FromStr`; `$write` produces that text.
#[macro_export]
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

/// An enum that [`words!`](crate::words) has declared.
pub trait Word: Copy + Display + FromStr<Err = String> + 'static {
    /// What an error calls one.
    const NOUN: &str;
    /// Every value, with its doc comment.
    const DESCRIBED: &[(Self, &str)];
}

/// Declares an ordered enum whose values are words, with `ALL`, `Display`, `FromStr` and serde.
///
/// With `pub mod NAME;` first, that module gets a `#[non_exhaustive]` twin for the `muster` crate to
/// export. The enum itself is exhaustive, so the compiler finds every `match` that lacks a new word.
#[macro_export]
macro_rules! words {
    (pub mod $public:ident; $(#[$meta:meta])* $name:ident, $noun:literal {
        $($(#[doc = $doc:literal])* $variant:ident = $word:literal,)+
    }) => {
        $crate::words! { $(#[$meta])* $name, $noun { $($(#[doc = $doc])* $variant = $word,)+ } }

        pub mod $public {
            $crate::words! {
                @enum $(#[$meta])* #[non_exhaustive] $name, $noun { $($(#[doc = $doc])* $variant = $word,)+ }
            }

            #[doc(hidden)]
            impl From<super::$name> for $name {
                fn from(word: super::$name) -> Self {
                    match word { $(super::$name::$variant => Self::$variant,)+ }
                }
            }

            #[doc(hidden)]
            impl From<$name> for super::$name {
                fn from(word: $name) -> Self {
                    match word { $($name::$variant => Self::$variant,)+ }
                }
            }
        }
    };
    ($(#[$meta:meta])* $name:ident, $noun:literal {
        $($(#[doc = $doc:literal])* $variant:ident = $word:literal,)+
    }) => {
        $crate::words! { @enum $(#[$meta])* $name, $noun { $($(#[doc = $doc])* $variant = $word,)+ } }

        impl $name {
            /// Every value, in order.
            pub const ALL: [Self; [$($word),+].len()] = [$(Self::$variant),+];

            /// As a file spells it.
            pub const fn word(self) -> &'static str {
                match self { $(Self::$variant => $word,)+ }
            }
        }

        impl $crate::Word for $name {
            const NOUN: &str = $noun;
            const DESCRIBED: &[(Self, &str)] = &[$((Self::$variant, concat!($($doc),*))),+];
        }
    };
    (@enum $(#[$meta:meta])* $name:ident, $noun:literal {
        $($(#[doc = $doc:literal])* $variant:ident = $word:literal,)+
    }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum $name {
            $(#[doc = concat!("`", $word, "`.")] $(#[doc = $doc])* $variant,)+
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.pad(match self { $(Self::$variant => $word,)+ })
            }
        }

        impl std::str::FromStr for $name {
            type Err = String;

            fn from_str(text: &str) -> Result<Self, String> {
                match text {
                    $($word => Ok(Self::$variant),)+
                    _ => Err($crate::unknown_word($noun, text, &[$($word),+])),
                }
            }
        }

        $crate::serde_as_text!($name, ToString::to_string);
    };
}

/// The message for a word that is not among `valid`: the nearest one if it is close, and the
/// choices if they are few.
pub fn unknown_word(noun: &str, word: &str, valid: &[impl AsRef<str>]) -> String {
    // The cut bounds both the message and the quadratic comparison.
    let word: String = word.chars().take(64).collect();
    let valid: Vec<&str> = valid.iter().map(AsRef::as_ref).collect();
    let parts = |text: &str| {
        text.split('-')
            .map(str::to_lowercase)
            .collect::<BTreeSet<_>>()
    };
    let likeness = |other: &str| {
        if parts(&word) == parts(other) {
            1.0
        } else {
            strsim::jaro_winkler(&word.to_lowercase(), &other.to_lowercase())
        }
    };
    let is_close = |other: &&&str| {
        let slips = strsim::damerau_levenshtein(&word.to_lowercase(), &other.to_lowercase());
        let is_start = word.len() >= 3 && other.starts_with(&word);
        slips <= (word.len() / 4).clamp(1, 3) || is_start || parts(&word).is_subset(&parts(other))
    };
    let mut message = format!("unknown {noun} `{word}`");
    if let Some(nearest) = valid
        .iter()
        .filter(is_close)
        .min_by(|a, b| likeness(b).total_cmp(&likeness(a)))
    {
        message += &format!("; did you mean `{nearest}`?");
    }
    if (2..=16).contains(&valid.len()) {
        message += &format!(" (one of: {})", valid.join(", "));
    }
    message
}

#[cfg(test)]
mod tests {
    use super::unknown_word;

    #[test]
    fn only_a_close_word_is_suggested() {
        let valid = [
            "bootstrap-token-missing",
            "ntp-dead",
            "packet-loss",
            "partition",
        ];
        for (word, guess) in [
            ("partitoin", Some("partition")),
            ("PacketLoss", Some("packet-loss")),
            ("part", Some("partition")),
            ("missing-token", Some("bootstrap-token-missing")),
            ("hook-deadlock", None),
            ("dns-dead-slow", None),
            ("", None),
        ] {
            let message = unknown_word("fault", word, &valid);
            let guessed = message
                .split_once("did you mean `")
                .and_then(|it| it.1.split('`').next());
            assert_eq!(guessed, guess, "{message}");
        }
    }
}
