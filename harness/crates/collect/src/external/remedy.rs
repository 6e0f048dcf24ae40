//! Makes a remedy fit to paste. With two clusters at hand, a bare `kubectl` may go to the wrong one.

use std::path::Path;

use muster_core::{WITH_TOKEN, shell};

const BINARY: &str = "kubectl ";

/// The start of a command that goes to one cluster.
pub struct Kubectl(String);

impl Kubectl {
    /// `variable` stands for a kubeconfig that cannot be read again.
    pub fn new(kubeconfig: &Path, variable: &str, context: Option<&String>) -> Kubectl {
        let mut command = BINARY.to_owned();
        // A pipe has been used up, and /dev/stdin will be something else.
        let file = if kubeconfig.is_file() && !kubeconfig.starts_with("/dev") {
            shell::word(kubeconfig)
        } else {
            format!("\"${{{variable}:?}}\"")
        };
        command += &format!("--kubeconfig {file} ");
        command.extend(context.map(|name| format!("--context {} ", shell::word(name))));
        Kubectl(command)
    }

    /// The command that prints one key of a Secret.
    pub fn reading(&self, namespace: &str, secret: &str, key: &str) -> String {
        format!(
            "{}-n {} get secret {} -o 'go-template={{{{.data.{key} | base64decode}}}}'",
            self.0,
            shell::word(namespace),
            shell::word(secret)
        )
    }

    /// Points the remedy's commands at this cluster. `token_reader` prints the node's token.
    pub fn aim(&self, remedy: &str, token_reader: Option<&str>) -> String {
        let aim = |text: &str| text.replace(BINARY, &self.0);
        let filled = || {
            let (reader, (before, rest)) = (token_reader?, remedy.split_once(WITH_TOKEN)?);
            let (words, command) = rest.split_at(rest.find(BINARY)?);
            let (before, command) = (aim(before), aim(command));
            Some(format!(
                "{before}with the token from its source{words}TOKEN=$({reader}) && {command}"
            ))
        };
        filled().unwrap_or_else(|| aim(remedy))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_kubeconfig_from_a_pipe_becomes_a_variable_that_must_be_set() {
        let kubectl = Kubectl::new(Path::new("/dev/stdin"), "TENANT", Some(&"a b".to_owned()));
        assert_eq!(
            kubectl.aim("run: kubectl get nodes", None),
            r#"run: kubectl --kubeconfig "${TENANT:?}" --context 'a b' get nodes"#
        );
    }
}
