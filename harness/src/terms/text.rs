//! Makes text from outside safe to show.

/// Text from a guest or a file as one line that cannot steer a terminal or a CI runner.
pub fn printable(text: &str) -> String {
    let mut line = String::new();
    let mut chars = text.chars().peekable();
    while let Some(c) = chars.next() {
        match c {
            // Colour codes are common in logs; without the escape their tail would be litter.
            '\x1b' if chars.next_if_eq(&'[').is_some() => {
                chars.find(|c| !(' '..='?').contains(c));
            }
            '\n' | '\t' | '\u{2028}' | '\u{2029}' => line.push(' '),
            // These reorder the text around them.
            '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => {}
            c if c.is_control() => {}
            c => line.push(c),
        }
    }
    // GitHub's runner obeys this older form of workflow command anywhere in a line.
    line.replace("##[", "## [")
}

#[cfg(test)]
mod tests {
    use super::printable;

    #[test]
    fn only_the_words_survive() {
        assert_eq!(
            printable("\x1b[1;31mé\x1b[0m\r\nb\x07\u{9b}\u{202e}\x1b"),
            "é b"
        );
        assert_eq!(printable("#\0#[error]x"), "## [error]x");
    }
}
