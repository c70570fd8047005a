//! The keys that sign a request: given ones, or temporary ones for a role or an instance.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use object_store::aws::{
    AmazonS3Builder, AmazonS3ConfigKey as Key, AwsCredential, AwsCredentialProvider,
};
use object_store::client::{HttpClient, HttpConnector};
use object_store::{ClientConfigKey, ClientOptions, RetryConfig};

use super::options::S3Options;
use crate::control::lock;
use crate::fork::PerProcess;
use crate::source::remote::failure::{Failure, Outcome};
use crate::source::remote::network::client_builder;
use crate::source::remote::tls;

const UNAVAILABLE: &str = "cannot get S3 credentials for the role or instance";
/// A metadata service is on the machine's own link, or absent.
const METADATA_CONNECT_TIMEOUT: Duration = Duration::from_secs(1);

/// The last source of temporary credentials, so that each video does not ask for new ones.
static LAST: PerProcess<Mutex<Option<(S3Options, AwsCredentialProvider)>>> = PerProcess::new();

pub(super) async fn credential(options: &S3Options) -> Outcome<Arc<AwsCredential>> {
    let setting = |key| options.values.get(&key).cloned();
    if let Some((key_id, secret_key)) = setting(Key::AccessKeyId).zip(setting(Key::SecretAccessKey))
    {
        return Ok(Arc::new(AwsCredential {
            key_id,
            secret_key,
            token: setting(Key::Token),
        }));
    }
    let provider = provider(options).ok_or_else(|| Failure::lasting(UNAVAILABLE))?;
    // Other causes are left out: those of a token exchange quote the token.
    (provider.get_credential().await).map_err(|error| match tls::certificate_problem(&error) {
        Some(problem) => Failure::lasting(format!("{UNAVAILABLE}: {problem}")),
        None => Failure::passing(UNAVAILABLE),
    })
}

fn provider(options: &S3Options) -> Option<AwsCredentialProvider> {
    let last = LAST.get();
    let mut last = lock(&last);
    if last.as_ref().is_none_or(|(known, _)| known != options) {
        // Its own retries would ignore `max_retries`, and try a refused certificate again.
        let once = RetryConfig {
            max_retries: 0,
            ..RetryConfig::default()
        };
        let mut builder = AmazonS3Builder::new()
            .with_bucket_name("unused")
            .with_http_connector(Connector)
            .with_retry(once);
        for (key, value) in &options.values {
            builder = builder.with_config(*key, value);
        }
        *last = Some((options.clone(), builder.build().ok()?.credentials().clone()));
    }
    last.as_ref().map(|(_, provider)| provider.clone())
}

/// The clients that `object_store` makes by itself need a TLS provider for the whole process.
#[derive(Debug)]
struct Connector;

impl HttpConnector for Connector {
    fn connect(&self, options: &ClientOptions) -> object_store::Result<HttpClient> {
        let allows_http = options.get_config_value(&ClientConfigKey::AllowHttp);
        let is_metadata_service = allows_http.as_deref() == Some("true");
        let client = || -> Outcome<_> {
            // A metadata service must be reachable on a machine that has no certificates.
            let builder = client_builder(tls::trusting_system().or(tls::trusting_nothing()))?;
            let builder = match is_metadata_service {
                true => builder.connect_timeout(METADATA_CONNECT_TIMEOUT),
                false => builder.https_only(true),
            };
            Ok(HttpClient::new(builder.build()?))
        };
        client().map_err(|failure| object_store::Error::Generic {
            store: "S3",
            source: Box::new(crate::error::Error::from(failure)),
        })
    }
}
