//! Throwaway keys, certificates and tokens for a lab's clusters.

use anyhow::{Result, anyhow};
use muster_core::BootstrapToken;
use rcgen::{
    BasicConstraints, CertificateParams, CertificateSigningRequestParams, DistinguishedName,
    DnType, ExtendedKeyUsagePurpose, IsCa, Issuer, KeyPair, KeyUsagePurpose,
};
use serde::{Deserialize, Serialize};
use time::{Duration, OffsetDateTime};

const CA: &str = "kubernetes";

/// A certificate and its key, as PEM.
#[derive(Clone, Serialize, Deserialize)]
pub struct Identity {
    pub certificate: String,
    pub key: String,
}

impl Identity {
    pub fn new_ca() -> Result<Identity> {
        let key = KeyPair::generate()?;
        let certificate = ca_parameters()?.self_signed(&key)?.pem();
        Ok(Identity {
            certificate,
            key: key.serialize_pem(),
        })
    }

    /// Issues a certificate for a user of Kubernetes, or with `hosts` for a server.
    pub fn issue(&self, name: &str, group: Option<&str>, hosts: &[String]) -> Result<Identity> {
        let mut parameters = parameters(name, hosts)?;
        if let Some(group) = group {
            parameters
                .distinguished_name
                .push(DnType::OrganizationName, group);
        }
        parameters.extended_key_usages = vec![match hosts {
            [] => ExtendedKeyUsagePurpose::ClientAuth,
            _ => ExtendedKeyUsagePurpose::ServerAuth,
        }];
        let key = KeyPair::generate()?;
        Ok(Identity {
            certificate: parameters.signed_by(&key, &self.issuer()?)?.pem(),
            key: key.serialize_pem(),
        })
    }

    /// Signs a request for the hosts that it names. It gets no group and no client use, so the
    /// certificate opens no API.
    pub fn sign_for_server(&self, request: &str) -> Result<String> {
        let mut request = CertificateSigningRequestParams::from_pem(request)?;
        let hosts = request.params.subject_alt_names;
        request.params = parameters("server", &[])?;
        request.params.subject_alt_names = hosts;
        request.params.extended_key_usages = vec![ExtendedKeyUsagePurpose::ServerAuth];
        Ok(request.signed_by(&self.issuer()?)?.pem())
    }

    fn issuer(&self) -> Result<Issuer<'static, KeyPair>> {
        let key = KeyPair::from_pem(&self.key)?;
        Ok(Issuer::from_ca_cert_pem(&self.certificate, key)?)
    }
}

fn ca_parameters() -> Result<CertificateParams> {
    let mut parameters = parameters(CA, &[])?;
    parameters.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    parameters.key_usages.push(KeyUsagePurpose::KeyCertSign);
    Ok(parameters)
}

fn parameters(name: &str, hosts: &[String]) -> Result<CertificateParams> {
    let mut parameters = CertificateParams::new(hosts)?;
    parameters.distinguished_name = DistinguishedName::new();
    parameters.distinguished_name.push(DnType::CommonName, name);
    parameters.key_usages = vec![KeyUsagePurpose::DigitalSignature];
    parameters.not_before = OffsetDateTime::now_utc() - Duration::days(1);
    parameters.not_after = parameters.not_before + Duration::days(3650);
    Ok(parameters)
}

pub fn new_key() -> Result<String> {
    Ok(KeyPair::generate()?.serialize_pem())
}

pub fn public_half(key: &str) -> Result<String> {
    Ok(KeyPair::from_pem(key)?.public_key_pem())
}

pub fn new_token() -> Result<BootstrapToken> {
    let mut random = [0; 11];
    getrandom::fill(&mut random)?;
    let hex: String = random.iter().map(|byte| format!("{byte:02x}")).collect();
    format!("{}.{}", &hex[..6], &hex[6..])
        .parse()
        .map_err(|error| anyhow!("{error}"))
}

#[cfg(test)]
mod tests {
    use base64::{Engine, prelude::BASE64_STANDARD};
    use muster_collect::objects::requested_node_name;

    use super::*;

    #[test]
    fn a_request_names_its_node_exactly() {
        let name_in = |subject| {
            let mut parameters = parameters(subject, &[]).unwrap();
            parameters
                .distinguished_name
                .push(DnType::OrganizationName, "system:nodes");
            let request = parameters
                .serialize_request(&KeyPair::generate().unwrap())
                .unwrap();
            requested_node_name(request.pem().unwrap().as_bytes())
        };
        assert_eq!(name_in("system:node:worker-1").as_deref(), Some("worker-1"));
        assert_eq!(name_in("admin"), None);
        assert_eq!(
            requested_node_name(BASE64_STANDARD.encode("\x01system:node:").as_bytes()),
            None
        );
    }
}
