//! Places times along a track.

use maud::{Markup, html};

/// The times at the two ends of a track.
#[derive(Clone, Copy)]
pub struct Span {
    pub from: f64,
    pub to: f64,
}

const MOST_TICKS: u8 = 8;

impl Span {
    /// At least a second long.
    pub fn new(from: f64, to: f64) -> Span {
        let to = to.max(from + 1.0);
        Span { from, to }
    }

    /// The style of a mark at this time.
    pub fn at(self, time: f64) -> String {
        format!("left:{:.2}%", self.percent(time))
    }

    /// The style of a bar between these times.
    pub fn between(self, from: f64, to: f64) -> String {
        let width = (self.percent(to) - self.percent(from)).max(0.0);
        format!("{};width:{width:.2}%", self.at(from))
    }

    /// Round numbers of seconds from the left end.
    pub fn ticks(self) -> Markup {
        let length = self.to - self.from;
        let least = (length / f64::from(MOST_TICKS)).max(1.0);
        let decade = 10_f64.powf(least.log10().floor());
        let mut steps = [1.0, 2.0, 5.0].into_iter().map(|it| it * decade);
        let step = steps.find(|it| *it >= least).unwrap_or(10.0 * decade);
        let ticks = (0..=MOST_TICKS).map(|n| f64::from(n) * step);
        html! {
            @for tick in ticks.filter(|tick| *tick <= length) {
                span.tick style=(self.at(self.from + tick)) { (format!("{tick:.0}s")) }
            }
        }
    }

    fn percent(self, time: f64) -> f64 {
        (100.0 * (time - self.from) / (self.to - self.from)).clamp(0.0, 100.0)
    }
}
