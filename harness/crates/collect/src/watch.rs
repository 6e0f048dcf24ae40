//! Follows a set of objects through outages of the API server.

use std::{collections::BTreeMap, fmt::Debug, time::Duration};

use futures::{StreamExt, stream::BoxStream};
use kube::{
    Api, Resource, ResourceExt,
    runtime::watcher::{self, Event},
};
use serde::de::DeserializeOwned;

/// Fixed and short: a growing back-off would be counted as the node's own delay.
pub const RETRY: Duration = Duration::from_millis(200);

const UNHURRIED_RETRY: Duration = Duration::from_secs(2);

/// By `NAMESPACE/NAME`.
pub type Objects<K> = BTreeMap<String, K>;

pub struct Watch<K> {
    events: BoxStream<'static, watcher::Result<Event<K>>>,
    objects: Objects<K>,
    listing: Objects<K>,
    retry: Duration,
}

impl<K: Resource + Clone + DeserializeOwned + Debug + Send + 'static> Watch<K> {
    pub fn new(api: Api<K>, config: watcher::Config) -> Watch<K> {
        let events = watcher::watcher(api, config).boxed();
        Watch {
            events,
            objects: Objects::new(),
            listing: Objects::new(),
            retry: RETRY,
        }
    }

    /// For objects that time no stage. An API server that is starting needs the CPUs more.
    pub fn unhurried(api: Api<K>) -> Watch<K> {
        Watch {
            retry: UNHURRIED_RETRY,
            ..Watch::new(api, watcher::Config::default())
        }
    }

    /// The whole set: first as it is, then after each change. Safe to cancel.
    pub async fn next(&mut self) -> &Objects<K> {
        let key = |object: &K| {
            format!(
                "{}/{}",
                object.namespace().unwrap_or_default(),
                object.name_any()
            )
        };
        loop {
            match self.events.next().await {
                Some(Ok(Event::Init)) => self.listing.clear(),
                Some(Ok(Event::InitApply(object))) => {
                    drop(self.listing.insert(key(&object), object))
                }
                Some(Ok(Event::InitDone)) => {
                    self.objects = std::mem::take(&mut self.listing);
                    return &self.objects;
                }
                Some(Ok(Event::Apply(object))) => {
                    self.objects.insert(key(&object), object);
                    return &self.objects;
                }
                Some(Ok(Event::Delete(object))) => {
                    self.objects.remove(&key(&object));
                    return &self.objects;
                }
                failure => {
                    tracing::trace!(?failure, "a watch has failed");
                    tokio::time::sleep(self.retry).await
                }
            }
        }
    }

    pub async fn until(mut self, mut condition: impl FnMut(&Objects<K>) -> bool) {
        while !condition(self.next().await) {}
    }

    pub async fn for_ever(mut self, mut on_change: impl FnMut(&Objects<K>)) {
        loop {
            on_change(self.next().await);
        }
    }
}
