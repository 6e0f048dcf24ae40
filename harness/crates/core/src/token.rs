//! The credential that a node first joins with.

use std::{fmt, str::FromStr};

use crate::serde_as_text;

/// A Kubernetes bootstrap token. It has no `Display`, so that it cannot slip into a message.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct BootstrapToken {
    id: String,
    secret: String,
}

impl BootstrapToken {
    /// The public half, which names the token's Secret.
    pub fn id(&self) -> &str {
        &self.id
    }

    /// The private half.
    pub fn secret(&self) -> &str {
        &self.secret
    }

    /// The whole token, as a kubelet presents it.
    pub fn reveal(&self) -> String {
        format!("{}.{}", self.id(), self.secret())
    }
}

impl fmt::Debug for BootstrapToken {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "BootstrapToken({}.<hidden>)", self.id)
    }
}

impl FromStr for BootstrapToken {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let fits = |part: &str, length| {
            part.len() == length && part.bytes().all(|b| matches!(b, b'a'..=b'z' | b'0'..=b'9'))
        };
        match text.split_once('.') {
            Some((id, secret)) if fits(id, 6) && fits(secret, 16) => Ok(Self {
                id: id.into(),
                secret: secret.into(),
            }),
            _ => Err("a bootstrap token has the form [a-z0-9]{6}.[a-z0-9]{16}".into()),
        }
    }
}

serde_as_text!(BootstrapToken, BootstrapToken::reveal);

#[cfg(test)]
mod tests {
    use super::BootstrapToken;

    #[test]
    fn the_secret_shows_only_on_request() {
        let token: BootstrapToken = "abcdef.0123456789abcdef".parse().unwrap();
        assert_eq!((token.id(), token.secret()), ("abcdef", "0123456789abcdef"));
        assert!(!format!("{token:?}").contains(token.secret()));
        let error = "ABCDEF.0123456789abcdef"
            .parse::<BootstrapToken>()
            .unwrap_err();
        assert!(!error.contains(token.secret()));
    }
}
