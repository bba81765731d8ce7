//! The certificates that the settings trust and present.

use std::sync::Arc;

use base::{Problem, Result, files, problem};
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::crypto::CryptoProvider;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName, UnixTime};
use rustls::{CertificateError, ClientConfig, DigitallySignedStruct, Error, SignatureScheme};
use rustls_platform_verifier::Verifier;
use url::Url;

use super::settings::from_home;
use super::{Npmrc, place_of};

impl Npmrc {
    /// The closest `//host/path/:` that has certificates of its own for a URL, or else nothing.
    pub fn tls_scope(&self, url: &Url) -> &str {
        let scopes = self
            .settings
            .keys()
            .filter_map(|key| key.strip_suffix("cafile").or(key.strip_suffix("certfile")));
        let covers = |scope: &&str| {
            let place = scope.strip_prefix("//").and_then(|scope| scope.strip_suffix(':'));
            place.is_some_and(|place| place_of(url).starts_with(&format!("{}/", place.trim_end_matches('/'))))
        };
        scopes.filter(covers).max_by_key(|scope| scope.len()).unwrap_or_default()
    }

    /// `None` where the HTTP client's own rules will do.
    pub fn tls(&self, scope: &str) -> Result<Option<ClientConfig>> {
        let read = |key: &str| {
            let Some(file) = self.setting(key).and_then(from_home) else { return Ok(None) };
            // npm passes over a cafile that is gone, which only means that less is trusted.
            let content =
                if key == "cafile" { files::read_optional(&file) } else { files::read(&file).map(Some) };
            content.map_err(|problem| problem.hint(format!("correct {key} in .npmrc")))
        };
        let authorities = [
            self.setting("ca").map(|pem| pem.into()),
            read(&format!("{scope}cafile"))?.map_or_else(|| read("cafile"), |pem| Ok(Some(pem)))?,
            // Node only warns about this file when it cannot be read.
            std::env::var_os("NODE_EXTRA_CA_CERTS").and_then(|file| std::fs::read(file).ok()),
        ];
        let named = certificates(&authorities.into_iter().flatten().collect::<Vec<_>>().join(&b'\n'))?;
        let identity = read(&format!("{scope}certfile"))?.zip(read(&format!("{scope}keyfile"))?);
        let identity = if scope.is_empty() { None } else { identity };
        let is_strict = self.setting("strict-ssl") != Some("false");
        if identity.is_none() && (named.is_empty() || !is_strict) {
            return Ok(None);
        }

        let provider = CryptoProvider::get_default().ok_or_else(|| unusable("TLS is not set up"))?;
        let builder = ClientConfig::builder_with_provider(provider.clone());
        let builder = builder.with_safe_default_protocol_versions().map_err(unusable)?;
        let system = Verifier::new_with_extra_roots(named.clone(), provider.clone());
        let trust = Trust { system: system.map_err(unusable)?, named, is_strict };
        let builder = builder.dangerous().with_custom_certificate_verifier(Arc::new(trust));
        let mut config = match identity {
            Some((chain, key)) => {
                let key =
                    PrivateKeyDer::from_pem_slice(&key).map_err(|_| unusable("keyfile holds no key"))?;
                builder.with_client_auth_cert(certificates(&chain)?, key).map_err(unusable)?
            }
            None => builder.with_no_client_auth(),
        };
        config.alpn_protocols = vec![b"h2".to_vec(), b"http/1.1".to_vec()];
        Ok(Some(config))
    }
}

fn certificates(pem: &[u8]) -> Result<Vec<CertificateDer<'static>>> {
    CertificateDer::pem_slice_iter(pem).collect::<Result<_, _>>().map_err(unusable)
}

fn unusable(cause: impl std::fmt::Display) -> Problem {
    problem!("the certificates cannot be used: {cause}")
        .hint("check ca, cafile, certfile and keyfile in .npmrc")
}

/// Node lets a server present the very certificate that `cafile` names, which rustls alone refuses.
#[derive(Debug)]
struct Trust {
    system: Verifier,
    named: Vec<CertificateDer<'static>>,
    is_strict: bool,
}

impl ServerCertVerifier for Trust {
    fn verify_server_cert(
        &self,
        presented: &CertificateDer,
        chain: &[CertificateDer],
        name: &ServerName,
        ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        match self.system.verify_server_cert(presented, chain, name, ocsp, now) {
            Err(_) if !self.is_strict => Ok(ServerCertVerified::assertion()),
            // A wrong date is another error. The name is no matter: an authority can sign for any.
            Err(Error::InvalidCertificate(CertificateError::Other(_))) if self.named.contains(presented) => {
                Ok(ServerCertVerified::assertion())
            }
            outcome => outcome,
        }
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        self.system.verify_tls12_signature(message, certificate, signature)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        self.system.verify_tls13_signature(message, certificate, signature)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.system.supported_verify_schemes()
    }
}
