//! Lists objects in pages, as a large cluster's would not come in one answer or fit in memory.

use std::{fmt::Debug, time::Duration};

use kube::{Api, Client, Resource, api::ListParams};
use muster_core::{Result, survey::ClusterSnapshot};
use serde::de::DeserializeOwned;

use super::{
    Gathering,
    unchecked::{ANSWER_LIMIT, within},
};
use crate::api::plain;

/// For a whole list. Each page has the usual limit.
const LIMIT: Duration = Duration::from_secs(5 * 60);

const PAGE: u32 = 500;

/// `on_page` gets each page, and whether more follow.
async fn pages<K: Clone + DeserializeOwned + Debug>(
    api: Api<K>,
    which: ListParams,
    mut on_page: impl FnMut(Vec<K>, bool),
) -> Result<()> {
    let mut which = which.limit(PAGE);
    loop {
        let page = within(ANSWER_LIMIT, async {
            api.list(&which).await.map_err(plain)
        })
        .await?;
        which.continue_token = page.metadata.continue_.filter(|it| !it.is_empty());
        on_page(page.items, which.continue_token.is_some());
        if which.continue_token.is_none() {
            return Ok(());
        }
    }
}

pub async fn list<K: Clone + DeserializeOwned + Debug>(
    api: Api<K>,
    which: ListParams,
) -> Result<Vec<K>> {
    let mut all = Vec::new();
    pages(api, which, |page, _| all.extend(page)).await?;
    Ok(all)
}

/// Hands each object of the cluster to `add`. Returns how many there were.
pub async fn each<K>(
    client: &Client,
    noun: &str,
    which: ListParams,
    into: &mut Gathering<'_>,
    mut add: impl FnMut(&mut ClusterSnapshot, &K),
) -> Option<usize>
where
    K: Resource<DynamicType = ()> + Clone + DeserializeOwned + Debug,
{
    let mut count = 0;
    let listing = pages(Api::all(client.clone()), which, |page, has_more| {
        count += page.len();
        page.iter().for_each(|it| add(&mut into.survey, it));
        if has_more {
            (into.on_progress)(format!("listing {noun}: {count} so far"));
        }
    });
    into.gaps
        .check_within(LIMIT, &format!("the cluster's {noun}"), listing)
        .await?;
    Some(count)
}
