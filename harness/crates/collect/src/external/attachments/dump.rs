//! Reads saved objects: those of Kubernetes, of Helm and Flux, and Talos's resources.

use std::collections::BTreeMap;

use k8s_openapi::api::core::v1::Pod;
use muster_core::{
    survey::{ClusterSnapshot, CsrState, Document, NodeObject, UnreadyPod},
    yaml,
};
use serde::Deserialize;
use serde_json::Value;

use super::LOG_LIMIT;
use crate::{
    external::{Gathering, redact::without_data, states, talos},
    hosting::release,
};

const LOG_START: &str = "==== START logs for container ";
const LOG_END: &str = "==== END logs for container ";

/// A pod that fails says why at the end of its log.
const POD_LOG_TAIL: usize = 8 << 10;

/// A list of some thousand Nodes has as many values.
const YAML_VALUES: usize = 3_000_000;

/// What can only be judged once the whole input has been read.
#[derive(Default)]
pub struct Dump {
    unready_pods: Vec<(String, UnreadyPod)>,
    /// Each pod's `NAMESPACE/NAME`, then the name and the end of its log.
    pod_logs: Vec<(String, String, String)>,
    /// As `talosctl get` would list them, for each node.
    resources: BTreeMap<String, String>,
}

impl Dump {
    /// Returns whether the text was Kubernetes objects.
    pub fn add_objects(&mut self, text: &str, survey: &mut ClusterSnapshot) -> bool {
        let mut is_any = false;
        for mut document in documents(text) {
            // The items of a list of one kind need not say what they are.
            let of_list = document["kind"]
                .as_str()
                .and_then(|it| it.strip_suffix("List"))
                .map(str::to_owned);
            let items = match document.get_mut("items").map(Value::take) {
                Some(Value::Array(items)) => items,
                Some(_) => Vec::new(),
                None => vec![document],
            };
            is_any |= of_list.is_some();
            for item in items {
                // Talos saves its lists with no kind at all.
                let by_shape = [("/status/nodeInfo", "Node"), ("/spec/containers", "Pod")]
                    .into_iter()
                    .find(|(key, _)| item.pointer(key).is_some());
                let kind = item["kind"]
                    .as_str()
                    .or(by_shape.map(|(_, kind)| kind))
                    .or(of_list.as_deref());
                is_any |= kind.is_some_and(|kind| self.add_object(kind, &item, survey).is_some());
            }
        }
        is_any
    }

    /// Returns whether the text was all of a cluster-info dump in one, with logs between its objects.
    pub fn add_stream(&mut self, name: &str, text: &str, survey: &mut ClusterSnapshot) -> bool {
        let Some((first, rest)) = text
            .split_once(LOG_START)
            .filter(|(first, _)| first.contains("NodeList"))
        else {
            return false;
        };
        self.add_objects(first, survey);
        for section in rest.split(LOG_START) {
            let (log, after) = section.split_once(LOG_END).unwrap_or((section, ""));
            let (heading, log) = log.split_once('\n').unwrap_or_default();
            if let Some((_, pod)) = heading.trim_end_matches([' ', '=', '\r']).rsplit_once(' ') {
                self.add_pod_log(pod, &format!("{name}, {pod}"), log);
            }
            self.add_objects(after.split_once('\n').unwrap_or_default().1, survey);
        }
        true
    }

    pub fn add_pod_log(&mut self, pod: &str, name: &str, text: &str) {
        let (skipped, tail) =
            text.split_at(text.floor_char_boundary(text.len().saturating_sub(POD_LOG_TAIL)));
        // Empty lines keep the numbers of the others.
        let numbered = "\n".repeat(skipped.matches('\n').count()) + tail;
        self.pod_logs
            .push((pod.to_owned(), name.to_owned(), numbered));
    }

    pub fn add_resources(&mut self, node: &str, text: &str) {
        let listing = self.resources.entry(node.to_owned()).or_default();
        listing.extend(yaml_documents(text).iter().map(Value::to_string));
    }

    pub fn finish(self, into: &mut Gathering) {
        for (address, listing) in &self.resources {
            talos::add_machine(address, listing, into);
        }
        let Gathering { survey, on_log, .. } = into;
        for (pod, name, text) in &self.pod_logs {
            let node = self
                .unready_pods
                .iter()
                .find(|(_, it)| it.name == *pod)
                .map(|(node, _)| node.as_str());
            let is_not_ready = |node: &&str| {
                survey
                    .nodes
                    .get(*node)
                    .is_some_and(|it| matches!(it.object, Some(NodeObject::NotReady { .. })))
            };
            if let Some(node) = node.filter(is_not_ready) {
                on_log(&Document {
                    name,
                    node: Some(node),
                    text,
                });
            }
        }
        // A dump has only some namespaces, so that it lists no pod of a node proves nothing.
        for (node, pod) in self.unready_pods {
            if let Some(state) = survey.nodes.get_mut(&node) {
                state.unready_pods.get_or_insert_default().push(pod);
            }
        }
        // Nor that it lists no Node for a CSR.
        for state in survey.nodes.values_mut() {
            state.csr.take_if(|it| it.state == CsrState::Issued);
        }
    }

    fn add_object(
        &mut self,
        kind: &str,
        object: &Value,
        survey: &mut ClusterSnapshot,
    ) -> Option<()> {
        match kind {
            "Node" => states::add_node(survey, &Deserialize::deserialize(object).ok()?),
            "CertificateSigningRequest" => {
                states::add_csr(survey, &Deserialize::deserialize(object).ok()?)
            }
            "Pod" => self.unready_pods.extend(states::unready_on_host_network(
                &Pod::deserialize(object).ok()?,
            )),
            "HelmRelease" => {
                let conditions = object["status"]["conditions"].as_array()?.iter();
                let failures = conditions
                    .filter(|it| it["status"] == "False")
                    .filter_map(|it| it["message"].as_str());
                let name = format!(
                    "{}/{}",
                    object["metadata"]["namespace"].as_str()?,
                    object["metadata"]["name"].as_str()?
                );
                survey
                    .releases
                    .entry(name)
                    .or_default()
                    .failures
                    .extend(failures.map(|it| without_data(it, &[])));
            }
            _ => return None,
        }
        Some(())
    }
}

/// `text` is the JSON that Helm keeps in a release's Secret.
pub fn add_helm_record(text: &str, survey: &mut ClusterSnapshot) {
    let record: Value = serde_json::from_str(text).unwrap_or_default();
    if let Some((namespace, release)) = record["namespace"]
        .as_str()
        .zip(release::of_record(&record, 0, None))
    {
        let saved = survey
            .releases
            .entry(format!("{namespace}/{}", release.name))
            .or_default();
        saved.failures.push(without_data(&release.description, &[]));
        saved.token_hook = release.token_hook;
    }
}

/// None for a log, even one of JSON lines.
fn documents(text: &str) -> Vec<Value> {
    let text = text.trim_start();
    if !text.starts_with('{') {
        let starts = [
            "apiVersion:",
            "kind:",
            "items:",
            "metadata:",
            "---\napiVersion:",
            "---\r\napiVersion:",
        ];
        return if starts.iter().any(|it| text.starts_with(it)) {
            yaml_documents(text)
        } else {
            Vec::new()
        };
    }
    let values = serde_json::Deserializer::from_str(text)
        .into_iter::<Value>()
        .map_while(Result::ok);
    values
        .take_while(|it| it.get("apiVersion").or(it.get("items")).is_some())
        .collect()
}

/// Any file of a bundle may hold an error message in place of its objects.
fn yaml_documents(text: &str) -> Vec<Value> {
    let limits = yaml::within(YAML_VALUES, LOG_LIMIT.bytes() as usize);
    serde_saphyr::from_multiple_with_options(text, limits).unwrap_or_default()
}
