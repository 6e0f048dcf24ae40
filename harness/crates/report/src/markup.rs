//! Text from outside, on its way into HTML or XML.

use maud::Render;
use muster_core::printable;

/// Renders as one escaped line, with no character that XML forbids.
pub struct Text<'a>(pub &'a str);

impl Render for Text<'_> {
    fn render_to(&self, markup: &mut String) {
        printable(self.0)
            .replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}")
            .render_to(markup);
    }
}

/// Each as a [`Text`], with a line break between them.
pub struct Lines(pub Vec<String>);

impl Render for Lines {
    fn render_to(&self, markup: &mut String) {
        for (index, line) in self.0.iter().enumerate() {
            if index > 0 {
                markup.push('\n');
            }
            Text(line).render_to(markup);
        }
    }
}
