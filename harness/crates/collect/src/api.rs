//! Reads an API server's answers.

use anyhow::anyhow;
use k8s_openapi::api::core::v1::Secret;
use kube::api::DynamicObject;
use muster_core::Error;
use serde_json::Value;

/// Null if the object has no condition of this type.
pub fn condition<'a>(object: &'a DynamicObject, kind: &str) -> &'a Value {
    let all = object.data["status"]["conditions"].as_array();
    let found = all.and_then(|all| all.iter().find(|it| it["type"] == kind));
    found.unwrap_or(&Value::Null)
}

pub fn secret_text(secret: &Secret, key: &str) -> Option<String> {
    Some(String::from_utf8_lossy(&secret.data.as_ref()?.get(key)?.0).into_owned())
}

/// The API server's own sentence, without the structure around it. The error is a failure if the
/// server works and will not do what was asked.
pub fn plain(error: kube::Error) -> Error {
    match error {
        // Busy or broken, which says nothing of the request.
        kube::Error::Api(status) if matches!(status.code, 408 | 429 | 500..) => {
            Error::inconclusive(anyhow!(status.message))
        }
        kube::Error::Api(status) => Error::failed(anyhow!(status.message)),
        kube::Error::Discovery(error) => Error::failed(anyhow!(error.to_string())),
        other => Error::inconclusive(other),
    }
}
