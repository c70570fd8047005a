//! TLS settings of framepick's own, so that the process's default stays its owner's to choose.

use std::error::Error;
use std::io;
use std::sync::Arc;

use rustls::crypto::CryptoProvider;
use rustls::{CertificateError, ClientConfig, ConfigBuilder, RootCertStore, WantsVerifier};
use rustls_platform_verifier::BuilderVerifierExt;

/// Trusts what the system trusts. Loading that is slow, and fails where there is nothing.
pub(super) fn trusting_system() -> Result<ClientConfig, rustls::Error> {
    Ok(builder()?.with_platform_verifier()?.with_no_client_auth())
}

/// For plain HTTP.
pub(super) fn trusting_nothing() -> Result<ClientConfig, rustls::Error> {
    let builder = builder()?.with_root_certificates(RootCertStore::empty());
    Ok(builder.with_no_client_auth())
}

fn builder() -> Result<ConfigBuilder<ClientConfig, WantsVerifier>, rustls::Error> {
    #[allow(
        deprecated,
        reason = "ring lacks post-quantum key exchange, but builds anywhere"
    )]
    let ring = || Arc::new(rustls::crypto::ring::default_provider());
    let provider = CryptoProvider::get_default().map_or_else(ring, Arc::clone);
    ClientConfig::builder_with_provider(provider).with_safe_default_protocol_versions()
}

/// What is wrong with the server's certificate, if that caused `error`.
pub(super) fn certificate_problem(error: &(dyn Error + 'static)) -> Option<String> {
    let Some(rustls::Error::InvalidCertificate(problem)) = error.downcast_ref() else {
        // An I/O error's `source` skips the error that it wraps.
        return match error.downcast_ref().and_then(io::Error::get_ref) {
            Some(wrapped) => certificate_problem(wrapped),
            None => certificate_problem(error.source()?),
        };
    };
    let cause = match problem {
        CertificateError::UnknownIssuer | CertificateError::BadSignature => {
            "no trusted authority has signed it; to trust a private one, name it in SSL_CERT_FILE"
        }
        CertificateError::Expired | CertificateError::ExpiredContext { .. } => "it has expired",
        CertificateError::NotValidYet | CertificateError::NotValidYetContext { .. } => {
            "it is not valid yet, by this machine's clock"
        }
        CertificateError::NotValidForName => "it is for another name",
        CertificateError::NotValidForNameContext { expected, .. } => {
            &format!("it is for another name than {}", expected.to_str())
        }
        CertificateError::Revoked => "it has been revoked",
        // What `openssl req -x509` makes by default. The type of this cause is private to rustls.
        CertificateError::Other(other) if other.to_string().contains("CaUsedAsEndEntity") => {
            "it is an authority's (CA:TRUE), as self-signed ones often are, and not a server's"
        }
        other => &other.to_string(),
    };
    Some(format!("the server's certificate is refused: {cause}"))
}
