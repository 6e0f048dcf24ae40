//! Where a tenant's release keeps what its workers need: its Secrets and its API server.

use std::collections::BTreeMap;

use muster_core::API_PORT;

pub const DEFAULT_RELEASE: &str = "tenant";
pub const DEFAULT_NAMESPACE: &str = "default";

/// Both parts are DNS labels.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct ReleaseId {
    pub name: String,
    pub namespace: String,
}

/// All that it names is in the release's namespace.
#[derive(Clone, Debug, PartialEq)]
pub struct Layout {
    pub release: ReleaseId,
    /// An administrator's.
    pub kubeconfig: SecretKey,
    /// What workers are to trust, if not the kubeconfig's CA.
    pub ca: Option<SecretKey>,
    pub token: TokenSecret,
    pub api_server: ApiServer,
}

#[derive(Clone, Debug, PartialEq)]
pub struct SecretKey {
    pub secret: String,
    pub key: String,
}

#[derive(Clone, Debug, PartialEq)]
pub struct TokenSecret {
    pub secret: String,
    pub keys: TokenKeys,
}

#[derive(Clone, Debug, PartialEq)]
pub enum TokenKeys {
    Whole(String),
    Halves { id: String, secret: String },
}

#[derive(Clone, Debug, PartialEq)]
pub struct ApiServer {
    /// The labels of its pod; at least one.
    pub selector: BTreeMap<String, String>,
    /// On that pod.
    pub port: u16,
    /// The Service whose name leads to it.
    pub service: String,
}

impl Layout {
    pub fn built_in() -> Layout {
        let name = DEFAULT_RELEASE;
        Layout {
            release: ReleaseId {
                name: name.into(),
                namespace: DEFAULT_NAMESPACE.into(),
            },
            kubeconfig: SecretKey {
                secret: format!("{name}-admin-kubeconfig"),
                // Under Kamaji, admin.conf has no rights until the operator has bound its group.
                key: "super-admin.conf".into(),
            },
            ca: None,
            token: TokenSecret {
                secret: format!("{name}-talos-secrets"),
                keys: TokenKeys::Whole("bootstrapToken".into()),
            },
            api_server: ApiServer {
                selector: [("kamaji.clastix.io/name".into(), name.into())].into(),
                port: API_PORT,
                service: name.into(),
            },
        }
    }

    /// The built-in chart has the same names. Cozystack's refuses a namespace that is no tenant's.
    pub fn cozystack() -> Layout {
        let mut layout = Layout::built_in();
        layout.release.namespace = "tenant-root".into();
        layout
    }

    /// The Service's name in the lab's DNS.
    pub fn host(&self) -> String {
        format!("{}.{}.svc", self.api_server.service, self.release.namespace)
    }
}

impl ApiServer {
    /// As the API takes it.
    pub fn label_selector(&self) -> String {
        let pairs = self.selector.iter();
        pairs
            .map(|(key, value)| format!("{key}={value}"))
            .collect::<Vec<_>>()
            .join(",")
    }
}
