//! Reads documents into a history for each node that they tell of.

use std::{collections::BTreeMap, rc::Rc};

use muster_core::{Stage, survey::Document};

use super::{
    history::{History, Quote},
    moment::Moment,
};
use crate::{records, signatures};

/// Text that only looks as if it had a node before each line must not fill the memory.
const NODES_KEPT: usize = 10_000;

#[derive(Default)]
pub struct Logs {
    named: BTreeMap<String, History>,
    /// What names no node.
    nameless: History,
    has_nameless_document: bool,
    documents: usize,
    records: usize,
}

impl Logs {
    pub fn read(&mut self, document: &Document) {
        let name: Rc<str> = document.name.into();
        self.documents += 1;
        self.has_nameless_document |= document.node.is_none();
        records::read(document.text, |record| {
            self.records += 1;
            let at = Moment {
                document: self.documents,
                paste: record.paste,
                index: self.records,
                time: record.time,
                is_state: record.is_state,
            };
            let facts = match &record.context {
                Some(context) => signatures::facts(&format!("{context} {}", record.text)),
                None => signatures::facts(&record.text),
            };
            let node = document.node.map(str::to_owned).or(record.node);
            let history = match node
                .filter(|it| self.named.len() < NODES_KEPT || self.named.contains_key(it))
            {
                Some(node) => self.named.entry(node).or_default(),
                None => &mut self.nameless,
            };
            history.add(
                at,
                &facts,
                Quote {
                    document: name.clone(),
                    line: record.line,
                    text: record.text,
                },
            );
        });
    }

    /// Each node once, by its name where `names` has one for its address. What names no node is of
    /// the only node that is not ready, or else of one that is called `nameless`.
    pub(super) fn into_nodes(
        self,
        names: &BTreeMap<String, String>,
        nameless: &str,
    ) -> BTreeMap<String, History> {
        let mut nodes = BTreeMap::<_, History>::new();
        for (name, history) in self.named.into_iter().filter(|(_, it)| !it.is_empty()) {
            nodes
                .entry(names.get(&name).cloned().unwrap_or(name))
                .or_default()
                .absorb(history);
        }
        if !self.nameless.is_empty() || (nodes.is_empty() && self.has_nameless_document) {
            let is_listed_as_ready = |it: &History| {
                it.reached
                    .get(&Stage::Ready)
                    .is_some_and(|it| it.last.is_state)
            };
            let mut unready = nodes.iter().filter(|(_, it)| !is_listed_as_ready(it));
            let owner = match (unready.next(), unready.next()) {
                (Some((only, _)), None) => only.clone(),
                _ => nameless.to_owned(),
            };
            nodes.entry(owner).or_default().absorb(self.nameless);
        }
        nodes
    }
}
