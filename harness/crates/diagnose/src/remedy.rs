//! What to do about a cause. Its commands become words only once it is known where they must go.

/// Advice, and at most one command for the cluster that the node joins.
#[derive(Clone, Debug, Default)]
pub struct Remedy {
    advice: String,
    command: Option<Command>,
}

#[derive(Clone, Debug)]
struct Command {
    /// What follows `kubectl`.
    arguments: String,
    /// Set if it reads `$TOKEN`: the words between saying so and the command.
    with_token: Option<String>,
}

/// How the user's shell gets at the cluster and at the token.
#[derive(Clone, Copy, Default)]
pub struct Shell<'a> {
    /// With two clusters at hand, a bare `kubectl` may go to the wrong one.
    pub kubectl: Option<&'a str>,
    /// The command that prints the node's token.
    pub token_reader: Option<&'a str>,
}

impl Remedy {
    pub fn kubectl(arguments: String) -> Remedy {
        Remedy {
            advice: String::new(),
            command: Some(Command {
                arguments,
                with_token: None,
            }),
        }
    }

    /// `lead` goes between the mention of the token and the command.
    pub fn kubectl_with_token(lead: String, arguments: String) -> Remedy {
        Remedy {
            advice: String::new(),
            command: Some(Command {
                arguments,
                with_token: Some(lead),
            }),
        }
    }

    pub fn after(self, advice: &str) -> Remedy {
        Remedy {
            advice: format!("{advice}{}", self.advice),
            ..self
        }
    }

    pub fn words(&self, shell: Shell) -> String {
        let Some(Command {
            arguments,
            with_token,
        }) = &self.command
        else {
            return self.advice.clone();
        };
        let token = match (with_token, shell.token_reader) {
            (None, _) => String::new(),
            (Some(lead), None) => format!("with the node's token in $TOKEN{lead}: "),
            (Some(lead), Some(reader)) => {
                format!("with the token from its source{lead}: TOKEN=$({reader}) && ")
            }
        };
        format!(
            "{}{token}{} {arguments}",
            self.advice,
            shell.kubectl.unwrap_or("kubectl")
        )
    }
}

impl<T: Into<String>> From<T> for Remedy {
    fn from(advice: T) -> Remedy {
        Remedy {
            advice: advice.into(),
            command: None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_command_goes_to_the_given_cluster_and_fetches_its_own_token() {
        let remedy =
            Remedy::kubectl_with_token(", once".into(), "create x".into()).after("first; then, ");
        assert_eq!(
            remedy.words(Shell::default()),
            "first; then, with the node's token in $TOKEN, once: kubectl create x"
        );
        let shell = Shell {
            kubectl: Some("kubectl --context a"),
            token_reader: Some("cat t"),
        };
        assert_eq!(
            remedy.words(shell),
            "first; then, with the token from its source, once: TOKEN=$(cat t) && kubectl --context a create x"
        );
    }
}
