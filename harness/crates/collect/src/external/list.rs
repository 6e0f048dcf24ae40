//! Lists objects in pages, as a large cluster's would not come in one answer or fit in memory.

use std::{fmt::Debug, time::Duration};

use kube::{Api, api::ListParams};
use muster_core::Result;
use serde::de::DeserializeOwned;

use super::unchecked::{ANSWER_LIMIT, within};
use crate::api::plain;

/// For a whole list. Each page has the usual limit.
pub const LIMIT: Duration = Duration::from_secs(5 * 60);

const PAGE: u32 = 500;

/// `on_page` gets each page, and whether more follow.
pub async fn pages<K: Clone + DeserializeOwned + Debug>(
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
