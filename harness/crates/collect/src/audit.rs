//! Reads an API server's audit events: the only record of requests that it turned away.

use std::net::Ipv4Addr;

use muster_core::{Cluster, Event, NodeId, Stage};
use serde::Deserialize;

#[derive(Deserialize)]
struct Batch {
    items: Vec<Request>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Request {
    stage: String,
    verb: String,
    #[serde(rename = "requestURI")]
    uri: String,
    #[serde(rename = "sourceIPs")]
    sources: Vec<String>,
    user_agent: String,
    user: User,
    response_status: Status,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct User {
    username: String,
    groups: Vec<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Status {
    code: u16,
}

impl Request {
    /// A watch that was open when its node lost power ends only when the next boot resets the
    /// connection. Its start has an event of its own.
    fn is_end_of_watch(&self) -> bool {
        self.verb == "watch" && self.stage == "ResponseComplete"
    }
}

/// What one posted batch says of kubelets.
pub fn events(
    cluster: Cluster,
    batch: &[u8],
    node_at: impl Fn(Ipv4Addr) -> Option<NodeId>,
) -> Vec<Event> {
    let requests = serde_json::from_slice(batch)
        .map(|batch: Batch| batch.items)
        .unwrap_or_default();
    let mut events = Vec::new();
    for request in requests
        .iter()
        .filter(|request| request.user_agent.starts_with("kubelet/") && !request.is_end_of_watch())
    {
        // The last is the connection's own; those before it come from headers.
        let Some(node) = request
            .sources
            .last()
            .and_then(|source| node_at(source.parse().ok()?))
        else {
            continue;
        };
        events.push(Event::reached(node, Stage::ApiReached));
        if request.response_status.code == 401 {
            let path = request.uri.split('?').next().unwrap_or_default();
            events.push(Event::Refused {
                node,
                cluster,
                request: format!("{} {path}", request.verb),
            });
        } else if request
            .user
            .groups
            .iter()
            .any(|group| group == "system:authenticated")
        {
            events.push(Event::reached(node, Stage::Authenticated));
        }
        let name = request.user.username.strip_prefix("system:node:");
        if let Some(of) = name.and_then(|it| it.parse().ok()).filter(|it| *it != node) {
            events.push(Event::NameTaken { node, of });
        }
    }
    events
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn read(agent: &str, groups: &[&str], code: u16) -> Vec<Value> {
        let batch = json!({"items": [{
            "verb": "create", "requestURI": "/api/v1/nodes?timeout=10s", "sourceIPs": ["10.5.1.101"],
            "userAgent": agent, "user": {"groups": groups}, "responseStatus": {"code": code},
        }]});
        let events = events(Cluster::Tenant, batch.to_string().as_bytes(), |_| {
            Some(NodeId::worker(1))
        });
        let events = events
            .iter()
            .map(|event| serde_json::to_value(event).unwrap());
        events
            .map(|event| event.get("stage").unwrap_or(&event["request"]).clone())
            .collect()
    }

    #[test]
    fn the_end_of_a_watch_says_nothing_of_the_present_boot() {
        let count = |verb, stage| {
            let batch = json!({"items": [{
                "verb": verb, "stage": stage, "sourceIPs": ["10.5.1.101"], "userAgent": "kubelet/v1.34.3",
                "user": {"groups": ["system:authenticated"]}, "responseStatus": {"code": 200},
            }]});
            let node_at = |_| Some(NodeId::worker(1));
            events(Cluster::Tenant, batch.to_string().as_bytes(), node_at).len()
        };
        assert_eq!(count("watch", "ResponseStarted"), 2);
        assert_eq!(count("list", "ResponseComplete"), 2);
        assert_eq!(count("watch", "ResponseComplete"), 0);
    }

    #[test]
    fn only_accepted_credentials_of_a_kubelet_count_as_authenticated() {
        let kubelet = "kubelet/v1.34.3";
        assert_eq!(
            read(kubelet, &["system:authenticated"], 403),
            ["api-reached", "authenticated"]
        );
        assert_eq!(
            read(kubelet, &["system:unauthenticated"], 403),
            ["api-reached"]
        );
        assert_eq!(
            read(kubelet, &[], 401),
            ["api-reached", "create /api/v1/nodes"]
        );
        assert!(read("kubectl/v1.34.3", &["system:authenticated"], 200).is_empty());
    }
}
