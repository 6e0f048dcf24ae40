//! Fills in the `${NAME}` placeholders of muster's own manifests.

pub fn fill(template: &str, values: &[(&str, &str)]) -> String {
    let replace =
        |text: String, (name, value): &(&str, &str)| text.replace(&format!("${{{name}}}"), value);
    values.iter().fold(template.to_owned(), replace)
}
