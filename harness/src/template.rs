//! Fills in the `${NAME}` placeholders of muster's own manifests.

use include_dir::Dir;

pub fn embedded(folder: &'static Dir, name: &str) -> &'static str {
    let file = folder.get_file(name);
    file.and_then(|file| file.contents_utf8())
        .unwrap_or_default()
}

pub fn fill(template: &str, values: &[(&str, &str)]) -> String {
    let replace =
        |text: String, (name, value): &(&str, &str)| text.replace(&format!("${{{name}}}"), value);
    values.iter().fold(template.to_owned(), replace)
}
