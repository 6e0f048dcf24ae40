//! What one record of a log means.

use std::time::Duration;

use serde::Deserialize;

use crate::{Cause, Stage};

/// All that the signatures find in one record.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Facts {
    pub marks: Vec<Mark>,
    /// The node reached this stage at that moment.
    pub reached: Option<Stage>,
    /// The node reached this stage at that moment or earlier.
    pub past: Option<Stage>,
    /// Earlier errors with these causes are over.
    pub ends: Vec<Cause>,
    /// The record names an image that this stage needs.
    pub image_for: Option<Stage>,
    pub known_error: Option<KnownError>,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Mark {
    /// A new boot begins.
    Boot,
    /// The log is not an excerpt, as it shows its program start.
    Start,
    ControlPlane,
    /// It reads as an error, though no signature may know it.
    Error,
    /// Healthy nodes print it too.
    Harmless,
}

/// An error that can hold a node.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct KnownError {
    pub cause: Cause,
    pub holds: Holds,
    pub weight: Weight,
    /// Healthy joins show it too, but not for this long.
    pub patience: Option<Duration>,
    /// Fewer sightings prove nothing.
    pub times: u32,
    /// It is printed once, and is true until the node moves on.
    pub lingers: bool,
    /// It is expected until the node is past this stage.
    pub after: Option<Stage>,
    /// The causes that it lies behind, when it is seen with one of them.
    pub explains: &'static [Cause],
}

/// Where an error holds a node.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Holds {
    At(Stage),
    /// At this stage or at any later one.
    From(Stage),
    /// At the stage that needs the image, if one does.
    Image,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Weight {
    /// It proves nothing alone, and can only explain another error.
    Hint,
    /// It counts only when nothing says more.
    Vague,
    /// The program tries again, and prints it for as long as the trouble lasts.
    #[default]
    Retried,
    /// Another try would end the same way.
    Fatal,
}

impl Facts {
    pub fn has(&self, mark: Mark) -> bool {
        self.marks.contains(&mark)
    }
}
