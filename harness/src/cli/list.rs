//! `muster list`.

use muster_lab::progress::Progress;
use muster_scenarios::CATALOGUE;

use super::{Exit, Outcome, print, select};

/// Lists the scenarios whose files hold all of these words, in any case. Those whose name has
/// more of the words come first.
pub fn list(words: &[String]) -> Outcome {
    let mut scenarios = select::catalogue()?;
    scenarios.retain(|scenario| {
        let file = CATALOGUE
            .iter()
            .find(|(name, _)| *name == scenario.family());
        let text = file
            .map(|(_, text)| text.to_lowercase())
            .unwrap_or_default();
        words.iter().all(|word| text.contains(&word.to_lowercase()))
    });
    scenarios.sort_by_key(|scenario| {
        let is_missing = |word: &&String| !scenario.family().contains(&word.to_lowercase());
        words.iter().filter(is_missing).count()
    });
    let Some(width) = scenarios.iter().map(|it| it.family().len()).max() else {
        Progress::default().say("no built-in scenario has all of those words");
        return Ok(Exit::Passed);
    };
    for cells in scenarios.chunk_by(|a, b| a.family() == b.family()) {
        let [first, others @ ..] = cells else {
            continue;
        };
        let (tags, about) = (
            first.tags.join(","),
            first.about.as_deref().unwrap_or_default(),
        );
        let size = match others {
            [] => String::new(),
            _ => format!(" ({} cells)", cells.len()),
        };
        print(format!(
            "{:width$}  {tags:20}  {about}{size}\n",
            first.family()
        ))?;
    }
    Ok(Exit::Passed)
}
