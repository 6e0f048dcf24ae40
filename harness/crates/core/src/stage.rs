//! The way from power-on to Ready.

use crate::words;

words! {
    pub mod public_stage;
    /// A step on a node's way from power-on to Ready.
    Stage, "stage" {
        /// The guest's system is running.
        Booted = "booted",
        /// It has its node configuration.
        Configured = "configured",
        /// Its disk is ready for use.
        StorageReady = "storage-ready",
        /// Its clock is set.
        TimeSynced = "time-synced",
        /// The kubelet's health endpoint has answered once, or its Node exists.
        KubeletStarted = "kubelet-started",
        /// A TLS handshake with the API endpoint has succeeded, as shown by a request arriving.
        ApiReached = "api-reached",
        /// The API server has accepted its credentials.
        Authenticated = "authenticated",
        /// Its certificate signing request exists.
        CsrCreated = "csr-created",
        /// The request is approved.
        CsrApproved = "csr-approved",
        /// The certificate is issued.
        CsrIssued = "csr-issued",
        /// Its Node exists.
        Registered = "registered",
        /// Its Node is Ready.
        Ready = "ready",
    }
}

words! {
    /// What a join needs someone to be allowed to do with the node's CSR.
    Permission, "permission" {
        Request = "request",
        Approve = "approve",
        Sign = "sign",
    }
}

impl Permission {
    /// The stage that a node cannot reach without it.
    pub fn stage(self) -> Stage {
        match self {
            Permission::Request => Stage::CsrCreated,
            Permission::Approve => Stage::CsrApproved,
            Permission::Sign => Stage::CsrIssued,
        }
    }
}

impl Stage {
    /// What a node that is stuck at this stage lacks, in words that follow its name.
    pub fn lack(self) -> &'static str {
        match self {
            Stage::Booted => "has not booted",
            Stage::Configured => "has no configuration",
            Stage::StorageReady => "has not set up its disk",
            Stage::TimeSynced => "has not set its clock",
            Stage::KubeletStarted => "has no running kubelet",
            Stage::ApiReached => "does not reach the API server",
            Stage::Authenticated => "has not authenticated",
            Stage::CsrCreated => "has made no CSR",
            Stage::CsrApproved => "has no approved CSR",
            Stage::CsrIssued => "has no certificate",
            Stage::Registered => "has not registered",
            Stage::Ready => "is not Ready",
        }
    }

    /// `None` before the first.
    pub fn previous(self) -> Option<Stage> {
        Stage::ALL.into_iter().rfind(|previous| *previous < self)
    }
}
