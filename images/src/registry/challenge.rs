//! The `WWW-Authenticate` header, with which a registry says where tokens are handed out.

use std::collections::HashMap;

pub struct Challenge {
    pub realm: String,
    pub service: Option<String>,
    pub scope: Option<String>,
}

impl Challenge {
    /// `None` for any scheme but `Bearer`, the only one that works without credentials.
    pub fn parse(header: &str) -> Option<Self> {
        let (_, mut rest) = header
            .split_once(' ')
            .filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"))?;
        let mut parameters = HashMap::new();
        while let Some((name, after)) = rest.split_once('=') {
            let after = after.trim_start();
            let (value, after) = match after.strip_prefix('"') {
                Some(quoted) => quoted.split_once('"')?,
                None => after.split_once(',').unwrap_or((after, "")),
            };
            let name = name.trim_matches([',', ' ']).to_ascii_lowercase();
            parameters.insert(name, value.trim().to_owned());
            rest = after;
        }
        Some(Self {
            realm: parameters.remove("realm")?,
            service: parameters.remove("service"),
            scope: parameters.remove("scope"),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_quoted_and_bare_values() {
        let header = r#"bearer scope="a:pull,push", Service=own ,realm="https://own.example/?a=b""#;
        let challenge = Challenge::parse(header).unwrap();
        assert_eq!(challenge.realm, "https://own.example/?a=b");
        assert_eq!(challenge.service.unwrap(), "own");
        assert_eq!(challenge.scope.unwrap(), "a:pull,push");
        for header in [r#"Basic realm="a""#, r#"Bearer realm="a"#, "Bearer a=b"] {
            assert!(Challenge::parse(header).is_none(), "{header}");
        }
    }
}
