//! What a request's URI asks for. No text of a guest's gets past here unparsed.

use std::fmt;

use hyper::Uri;
use muster_images::registry::{Digest, Host, Name, Reference};

use super::response::Refusal;
use crate::net::REGISTRY_NAME;

pub enum Route {
    VersionCheck,
    Manifest(Place, Reference),
    Blob(Place, Digest),
}

/// A repository, shown as an image's name has it.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Place {
    /// The registry that containerd means when it uses this one as a mirror.
    pub host: Option<Host>,
    pub name: Name,
}

impl Route {
    pub fn of(uri: &Uri) -> Result<Self, Refusal> {
        if matches!(uri.path(), "/v2" | "/v2/") {
            return Ok(Self::VersionCheck);
        }
        let (name, kind, last) = split(uri.path()).ok_or(Refusal::UnknownName)?;
        let place = Place::of(uri, name).map_err(|_| Refusal::UnknownName)?;
        match kind {
            "manifests" => {
                let reference = last.parse().map_err(|_| Refusal::UnknownManifest)?;
                Ok(Self::Manifest(place, reference))
            }
            "blobs" => {
                // The specification's other algorithm is no mistake, but names nothing here.
                if last.starts_with("sha512:") {
                    return Err(Refusal::UnknownBlob);
                }
                let digest = last.parse().map_err(|_| Refusal::BadDigest)?;
                Ok(Self::Blob(place, digest))
            }
            _ => Err(Refusal::UnknownName),
        }
    }

    pub fn host(&self) -> Option<&Host> {
        match self {
            Self::VersionCheck => None,
            Self::Manifest(place, _) | Self::Blob(place, _) => place.host.as_ref(),
        }
    }
}

impl Place {
    fn of(uri: &Uri, name: &str) -> anyhow::Result<Self> {
        let mut parameters = uri.query().unwrap_or_default().split('&');
        let host = parameters.find_map(|parameter| parameter.strip_prefix("ns="));
        // The colon before a port is the only character of a host that gets escaped.
        let host = host.map(|host| host.replace("%3A", ":").parse());
        Ok(Self {
            host: host.transpose()?,
            name: name.parse()?,
        })
    }
}

impl fmt::Display for Place {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.host {
            Some(host) => write!(out, "{host}/{}", self.name),
            None => write!(out, "{REGISTRY_NAME}/{}", self.name),
        }
    }
}

/// Splits `/v2/NAME/KIND/REFERENCE` from the right, as the name may hold slashes.
fn split(path: &str) -> Option<(&str, &str, &str)> {
    let (rest, reference) = path.strip_prefix("/v2/")?.rsplit_once('/')?;
    let (name, kind) = rest.rsplit_once('/')?;
    Some((name, kind, reference))
}
