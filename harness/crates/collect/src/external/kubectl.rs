//! Commands that are fit to paste. With two clusters at hand, a bare `kubectl` may go to the wrong one.

use std::path::Path;

use muster_core::shell;

/// The start of a command that goes to one cluster.
pub struct Kubectl(pub String);

impl Kubectl {
    /// `variable` stands for a kubeconfig that cannot be read again.
    pub fn new(kubeconfig: &Path, variable: &str, context: Option<&String>) -> Kubectl {
        // A pipe has been used up, and /dev/stdin will be something else.
        let file = if kubeconfig.is_file() && !kubeconfig.starts_with("/dev") {
            shell::word(kubeconfig)
        } else {
            format!("\"${{{variable}:?}}\"")
        };
        let context = context.map(|name| format!(" --context {}", shell::word(name)));
        Kubectl(format!(
            "kubectl --kubeconfig {file}{}",
            context.unwrap_or_default()
        ))
    }

    /// The command that prints one key of a Secret.
    pub fn reading(&self, namespace: &str, secret: &str, key: &str) -> String {
        format!(
            "{} -n {} get secret {} -o 'go-template={{{{.data.{key} | base64decode}}}}'",
            self.0,
            shell::word(namespace),
            shell::word(secret)
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pipe_gives_way_to_a_variable_and_a_context_is_quoted() {
        let kubectl = Kubectl::new(Path::new("/dev/stdin"), "FILE", Some(&"a b".to_owned()));
        assert_eq!(
            kubectl.0,
            r#"kubectl --kubeconfig "${FILE:?}" --context 'a b'"#
        );
    }
}
