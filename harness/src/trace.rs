//! muster's own trace: on standard error if it is asked for, and always in a run's evidence.

use std::{
    env,
    fs::File,
    io::{self, Write},
    sync::Arc,
};

use anyhow::{Context, Result};
use muster_core::{printable_lines, redact::Redactor};
use muster_lab::{evidence::Evidence, progress::Progress};
use tracing::{Dispatch, Subscriber};
use tracing_subscriber::{EnvFilter, Layer, fmt, layer::SubscriberExt, registry::LookupSpan};

const FILE: &str = "trace.log";
/// A guest can cause events without end.
const FILE_LIMIT: u64 = 16 << 20;
/// A target is matched by its start, so this covers all of muster's crates.
const EVERYTHING: &str = "muster=debug";

/// How many times `-v` was given.
#[derive(Clone, Copy, Default)]
pub struct Verbosity(pub u8);

impl Verbosity {
    /// For what happens outside any run.
    pub fn dispatch(self) -> Result<Dispatch> {
        let shown = self.shown(Redactor::new()?, Progress::default());
        Ok(Dispatch::new(tracing_subscriber::registry().with(shown)))
    }

    pub fn dispatch_to(self, evidence: &Evidence, progress: &Progress) -> Result<Dispatch> {
        let path = evidence.dir.join(FILE);
        let file =
            File::create(&path).with_context(|| format!("cannot write {}", path.display()))?;
        let saved = layer(EVERYTHING, evidence.redactor.clone(), move |line| {
            // The verdict stands without the trace.
            if file.metadata().is_ok_and(|it| it.len() < FILE_LIMIT) {
                drop(writeln!(&file, "{}", printable_lines(line)));
            }
        });
        let shown = self.shown(evidence.redactor.clone(), progress.clone());
        Ok(Dispatch::new(
            tracing_subscriber::registry().with(saved).with(shown),
        ))
    }

    fn shown<S: Subscriber + for<'a> LookupSpan<'a>>(
        self,
        redactor: Redactor,
        progress: Progress,
    ) -> impl Layer<S> {
        let own = match self.0 {
            0 => "off",
            1 => "muster=info",
            _ => EVERYTHING,
        };
        let directives = format!("{own},{}", env::var("RUST_LOG").unwrap_or_default());
        layer(&directives, redactor, move |line| progress.say(line))
    }
}

fn layer<S: Subscriber + for<'a> LookupSpan<'a>, F: Fn(&str) + Send + Sync + 'static>(
    directives: &str,
    redactor: Redactor,
    on_line: F,
) -> impl Layer<S> + use<S, F> {
    let sink = Sink { redactor, on_line };
    fmt::layer()
        .with_writer(Arc::new(sink))
        .with_filter(EnvFilter::builder().parse_lossy(directives))
}

struct Sink<F> {
    redactor: Redactor,
    on_line: F,
}

/// The formatter writes each event in one piece, so no secret is split.
impl<F: Fn(&str)> Write for &Sink<F> {
    fn write(&mut self, event: &[u8]) -> io::Result<usize> {
        (self.on_line)(
            &self
                .redactor
                .text(String::from_utf8_lossy(event).trim_end()),
        );
        Ok(event.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_saved_trace_has_its_spans_and_no_secret() {
        let dir = tempfile::tempdir().unwrap();
        let evidence = Evidence::new(dir.path()).unwrap();
        evidence.redactor.learn("correct-horse");
        let dispatch = Verbosity(0)
            .dispatch_to(&evidence, &Progress::default())
            .unwrap();
        tracing::dispatcher::with_default(&dispatch, || {
            let _node = tracing::info_span!("node", name = "worker-1").entered();
            tracing::debug!("sent abcdef.0123456789abcdef and correct-horse");
        });
        let saved = std::fs::read_to_string(dir.path().join(FILE)).unwrap();
        assert!(saved.contains(r#"node{name="worker-1"}"#), "{saved}");
        assert_eq!(saved.matches("<secret:").count(), 2, "{saved}");
    }
}
