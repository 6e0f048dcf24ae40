//! Reads an API server's answers.

use k8s_openapi::api::core::v1::Secret;

/// The API server works, and will not do what was asked.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Refusal(String);

pub fn secret_text(secret: &Secret, key: &str) -> Option<String> {
    Some(String::from_utf8_lossy(&secret.data.as_ref()?.get(key)?.0).into_owned())
}

/// The API server's own sentence, without the structure around it.
pub fn plain(error: kube::Error) -> anyhow::Error {
    match error {
        // Busy or broken, which says nothing of the request.
        kube::Error::Api(status) if matches!(status.code, 408 | 429 | 500..) => {
            anyhow::anyhow!(status.message)
        }
        kube::Error::Api(status) => Refusal(status.message).into(),
        kube::Error::Discovery(error) => Refusal(error.to_string()).into(),
        other => other.into(),
    }
}
