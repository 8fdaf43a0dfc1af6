//! A throwaway certificate authority, and a certificate from it for loopback.

use std::sync::Arc;
use std::time::Duration;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use ureq::tls::{Certificate, RootCerts, TlsConfig};

/// All in PEM.
pub struct Tls {
    /// The certificate that signed `certificate`.
    pub ca: String,
    /// For 127.0.0.1, and for a name that tests map to it.
    pub certificate: String,
    /// That of `certificate`.
    pub key: String,
}

impl Tls {
    /// A certificate that is its own authority, as `openssl req -x509` makes.
    pub fn self_signed_ca() -> Self {
        let mut params = CertificateParams::new(["127.0.0.1".into()]).unwrap();
        params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        let key = KeyPair::generate().unwrap();
        let certificate = params.self_signed(&key).unwrap().pem();
        Self { ca: certificate.clone(), certificate, key: key.serialize_pem() }
    }

    /// An X.509 version 1 certificate, which rcgen cannot make: one with its version cut out. Its
    /// signature no longer holds, so it suits only a server that asks for no client certificate.
    pub fn version_1() -> Self {
        let mut params = CertificateParams::default();
        // Long enough for both outer lengths to take two bytes.
        params.distinguished_name.push(DnType::OrganizationName, "o".repeat(60));
        let key = KeyPair::generate().unwrap();
        let mut der = params.self_signed(&key).unwrap().der().to_vec();
        assert_eq!(der.drain(8..13).as_slice(), [0xa0, 3, 2, 1, 2]);
        for at in [2, 6] {
            let length = u16::from_be_bytes([der[at], der[at + 1]]) - 5;
            der[at..at + 2].copy_from_slice(&length.to_be_bytes());
        }
        let body = BASE64_STANDARD.encode(der);
        let certificate =
            format!("-----BEGIN CERTIFICATE-----\n{body}\n-----END CERTIFICATE-----\n");
        Self { ca: certificate.clone(), certificate, key: key.serialize_pem() }
    }

    /// A certificate from a new authority.
    pub fn issued() -> Self {
        let mut authority = CertificateParams::default();
        authority.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        authority.distinguished_name.push(DnType::CommonName, "bootc-config test CA");
        let authority =
            CertifiedIssuer::self_signed(authority, KeyPair::generate().unwrap()).unwrap();
        let key = KeyPair::generate().unwrap();
        let certificate = CertificateParams::new(["127.0.0.1".into(), "api.test".into()])
            .unwrap()
            .signed_by(&key, &authority)
            .unwrap();
        Self { ca: authority.pem(), certificate: certificate.pem(), key: key.serialize_pem() }
    }

    /// It installs no default provider: the loader's tests need the process to have none.
    pub(crate) fn server(&self) -> Arc<rustls::ServerConfig> {
        let certificate = CertificateDer::from_pem_slice(self.certificate.as_bytes()).unwrap();
        let key = PrivateKeyDer::from_pem_slice(self.key.as_bytes()).unwrap();
        let builder = rustls::ServerConfig::builder_with_provider(
            rustls::crypto::aws_lc_rs::default_provider().into(),
        );
        let builder = builder.with_safe_default_protocol_versions().unwrap().with_no_client_auth();
        builder.with_single_cert(vec![certificate], key).unwrap().into()
    }
}

/// An HTTP client that trusts only `tls`, and takes any status for an answer.
pub(crate) fn agent(tls: Option<&Tls>) -> ureq::Agent {
    let roots: Vec<_> =
        tls.iter().map(|tls| Certificate::from_pem(tls.ca.as_bytes()).unwrap()).collect();
    ureq::Agent::config_builder()
        .tls_config(TlsConfig::builder().root_certs(RootCerts::new_with_certs(&roots)).build())
        .http_status_as_error(false)
        .proxy(None)
        .timeout_global(Some(Duration::from_secs(60)))
        .build()
        .into()
}

pub(crate) fn answers(agent: &ureq::Agent, url: &str) -> bool {
    agent.get(url).call().is_ok_and(|reply| reply.status() == 200)
}
