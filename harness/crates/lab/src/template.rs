//! Fills in the `${NAME}` placeholders of muster's own manifests.

use include_dir::Dir;

pub fn embedded(dir: &'static Dir, name: &str) -> &'static str {
    let file = dir.get_file(name);
    file.and_then(|file| file.contents_utf8())
        .unwrap_or_default()
}

/// In one pass, so that a value which looks like a placeholder stays as it is.
pub fn fill(template: &str, values: &[(&str, &str)]) -> String {
    let mut pieces = template.split("${");
    let mut filled = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let known = piece.split_once('}').and_then(|(name, rest)| {
            let (_, value) = values.iter().find(|(known, _)| *known == name)?;
            Some([*value, rest])
        });
        filled.extend(known.unwrap_or(["${", piece]));
    }
    filled
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_the_template_has_placeholders() {
        let values = [("TOKEN", "'${ID}'"), ("ID", "'a: b'")];
        assert_eq!(
            super::fill("${TOKEN} ${ID}} ${OTHER} ${", &values),
            "'${ID}' 'a: b'} ${OTHER} ${"
        );
    }
}
