//! A line of evidence, and where it comes from.

use std::fmt;

use muster_core::{Cluster, LogError, NodeId};

/// A lab's report links a quote to its log, so most can be short.
const SHORT_CHARS: usize = 400;
const LONG_CHARS: usize = 1000;

#[derive(Clone, Debug, PartialEq)]
pub struct Evidence {
    pub source: Source,
    pub text: String,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Source {
    Timeline,
    /// One of the stuck node's own logs.
    Log(String),
    /// A log of another node.
    LogOf(NodeId, String),
    /// A line of a file that was given.
    File(String, usize),
    Node(NodeId),
    NodeConfig,
    /// A Talos node's own account.
    Resources,
    Vm,
    /// The lab's network, as `arping` would see it.
    Switch,
    /// Outside a lab, the cluster that the node joins has no name.
    Cluster(Option<Cluster>),
    AuditLog(Cluster),
    Helm,
    /// Not an observation, but how those before it wait for each other.
    Cycle,
    Pod(String),
    Pool(String),
    Registry,
}

pub const MANAGEMENT: Source = Source::Cluster(Some(Cluster::Management));

/// A source, then what `format!` takes.
macro_rules! evidence {
    ($source:expr, $($text:tt)+) => {
        $crate::evidence::Evidence { source: $source.clone(), text: format!($($text)+) }
    };
}
pub(crate) use evidence;

pub fn quote(error: &LogError) -> Evidence {
    Evidence {
        source: Source::Log(error.log.clone()),
        text: shorten(&error.text),
    }
}

/// For an error that may have its reason in the middle.
pub fn quote_at_length(error: &LogError) -> Evidence {
    Evidence {
        source: Source::Log(error.log.clone()),
        text: keep_ends(&error.text, LONG_CHARS),
    }
}

pub fn quote_of(node: NodeId, error: &LogError) -> Evidence {
    Evidence {
        source: Source::LogOf(node, error.log.clone()),
        text: shorten(&error.text),
    }
}

/// A lab's logs come without secrets, and a stranger's may hold a token.
pub fn quote_file(name: &str, line: usize, text: &str) -> Evidence {
    let text = keep_ends(&muster_core::redact::without_tokens(text), LONG_CHARS);
    Evidence {
        source: Source::File(name.to_owned(), line),
        text,
    }
}

pub fn shorten(text: &str) -> String {
    keep_ends(text, SHORT_CHARS)
}

/// An error in Go names its root last.
fn keep_ends(text: &str, limit: usize) -> String {
    let chars: Vec<_> = text.chars().collect();
    if chars.len() <= limit {
        return text.to_owned();
    }
    let [head, tail] =
        [&chars[..limit / 2], &chars[chars.len() - limit / 2..]].map(String::from_iter);
    format!("{head} … {tail}")
}

pub fn list<'a>(names: impl IntoIterator<Item = &'a String>) -> String {
    names
        .into_iter()
        .map(String::as_str)
        .collect::<Vec<_>>()
        .join(", ")
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Source::Timeline => write!(f, "timeline"),
            Source::Log(log) => write!(f, "{log}"),
            Source::LogOf(node, log) => write!(f, "{node} {log}"),
            Source::File(name, line) => write!(f, "{name}:{line}"),
            Source::Node(node) => write!(f, "{node}"),
            Source::NodeConfig => write!(f, "node configuration"),
            Source::Resources => write!(f, "resources"),
            Source::Vm => write!(f, "VM"),
            Source::Switch => write!(f, "network"),
            Source::Cluster(Some(cluster)) => write!(f, "{cluster} cluster"),
            Source::Cluster(None) => write!(f, "cluster"),
            Source::AuditLog(cluster) => write!(f, "{cluster} audit log"),
            Source::Helm => write!(f, "Helm"),
            Source::Cycle => write!(f, "cycle"),
            Source::Pod(pod) => write!(f, "pod {pod}"),
            Source::Pool(pool) => write!(f, "pool {pool}"),
            Source::Registry => write!(f, "registry"),
        }
    }
}

impl fmt::Display for Evidence {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.source, self.text)
    }
}
