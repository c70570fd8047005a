//! Where an S3 object is, and how requests for it are signed.

use std::collections::HashMap;
use std::env;
use std::sync::Mutex;

use object_store::aws::{
    AmazonS3Builder, AmazonS3ConfigKey as Key, AwsAuthorizer, AwsCredential, AwsCredentialProvider,
};
use object_store::client::{HttpRequest, HttpRequestBody};
use object_store::{ClientConfigKey, RetryConfig};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use reqwest::Url;
use reqwest::header::HeaderMap;

use super::address::{bad_option, parse_http_url};
use super::failure::{Failure, Outcome};
use crate::control::lock;
use crate::error::{Error, Result};

const DEFAULT_REGION: &str = "us-east-1";

/// Signatures cover the path in exactly this encoding.
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'-')
    .remove(b'.')
    .remove(b'_')
    .remove(b'~')
    .remove(b'/');

/// Settings that replace the environment's only as a group, so that two identities never mix.
const IDENTITY: [Key; 6] = [
    Key::AccessKeyId,
    Key::SecretAccessKey,
    Key::Token,
    Key::WebIdentityTokenFile,
    Key::RoleArn,
    Key::RoleSessionName,
];
const ENDPOINTS: [Key; 2] = [Key::S3Endpoint, Key::Endpoint];
const REGIONS: [Key; 2] = [Key::Region, Key::DefaultRegion];
const FLAGS: [Key; 5] = [
    Key::SkipSignature,
    Key::VirtualHostedStyleRequest,
    Key::RequestPayer,
    Key::ImdsV1Fallback,
    // Habitual among users of object_store; here an `http://` endpoint is consent enough.
    Key::Client(ClientConfigKey::AllowHttp),
];
const CREDENTIAL_SERVICES: [Key; 5] = [
    Key::StsEndpoint,
    Key::MetadataEndpoint,
    Key::ContainerCredentialsRelativeUri,
    Key::ContainerCredentialsFullUri,
    Key::ContainerAuthorizationTokenFile,
];
const GROUPS: [&[Key]; 3] = [&IDENTITY, &ENDPOINTS, &REGIONS];

#[derive(Clone, Default, PartialEq)]
pub(super) struct S3Options {
    values: HashMap<Key, String>,
    instance_credentials: bool,
}

impl S3Options {
    pub(super) fn set(&mut self, name: &str, value: &str) -> Result<()> {
        if name == "instance_credentials" {
            self.instance_credentials = parse_flag(name, value)?;
            return Ok(());
        }
        let key = supported_key(name)
            .ok_or_else(|| Error::invalid(format!("there is no storage option {name:?}")))?;
        let value = value.trim();
        if value.contains(char::is_control) {
            return Err(bad_option(name, "text on one line"));
        }
        if FLAGS.contains(&key) {
            let flag = parse_flag(name, value)?;
            self.values.insert(key, flag.to_string());
        } else if !value.is_empty() {
            self.values.insert(key, value.to_owned());
        }
        Ok(())
    }

    /// Fills in what is not set from the `AWS_*` variables.
    pub(super) fn or_environment(mut self) -> Result<Self> {
        let mut inherited = Self::default();
        for (name, value) in env::vars_os() {
            let name = name.to_string_lossy().to_ascii_lowercase();
            if name.starts_with("aws_") && supported_key(&name).is_some() && !value.is_empty() {
                inherited.set(&name, &value.to_string_lossy())?;
            }
        }
        for group in GROUPS.iter().filter(|group| self.first_of(group).is_some()) {
            inherited.values.retain(|key, _| !group.contains(key));
        }
        inherited.values.extend(self.values);
        self.values = inherited.values;
        Ok(self)
    }

    fn first_of(&self, keys: &[Key]) -> Option<&str> {
        keys.iter()
            .find_map(|key| self.values.get(key).map(String::as_str))
    }

    fn has(&self, key: Key) -> bool {
        self.values.contains_key(&key)
    }

    fn flag(&self, key: Key) -> bool {
        self.first_of(&[key]) == Some("true")
    }

    /// Unless this holds, `object_store` would turn to the cloud's metadata address by itself.
    fn signs(&self) -> bool {
        let has_role = self.has(Key::WebIdentityTokenFile) && self.has(Key::RoleArn);
        let has_identity = self.has(Key::AccessKeyId) || has_role || self.instance_credentials;
        has_identity && !self.flag(Key::SkipSignature)
    }
}

fn supported_key(name: &str) -> Option<Key> {
    let key = match name {
        // The spellings of s3fs.
        "key" => Key::AccessKeyId,
        "secret" => Key::SecretAccessKey,
        "anon" => Key::SkipSignature,
        "region_name" => Key::Region,
        "requester_pays" => Key::RequestPayer,
        _ => name.parse().ok()?,
    };
    let mut groups = GROUPS.into_iter().chain([&FLAGS[..], &CREDENTIAL_SERVICES]);
    groups.any(|group| group.contains(&key)).then_some(key)
}

fn parse_flag(name: &str, value: &str) -> Result<bool> {
    match value.to_ascii_lowercase().as_str() {
        "true" | "1" | "yes" | "on" | "requester" => Ok(true),
        "false" | "0" | "no" | "off" => Ok(false),
        _ => Err(bad_option(name, "true or false")),
    }
}

pub(super) struct S3Object {
    bucket: String,
    escaped_key: String,
    options: S3Options,
}

impl S3Object {
    /// `location` is `bucket/key`. As in AWS's own tools, the key is taken literally.
    pub(super) fn new(location: &str, options: S3Options) -> Result<Self> {
        let (bucket, key) = location.split_once('/').unwrap_or((location, ""));
        if !is_plain_name(bucket) || key.is_empty() {
            let message = "expected s3://BUCKET/KEY, with any credentials in the storage options";
            return Err(Error::invalid(message));
        }
        // A URL would fold these away, and so name another object.
        if key.split('/').any(|part| matches!(part, "." | "..")) {
            return Err(Error::invalid("a key cannot have . or .. as a part"));
        }
        if options.has(Key::AccessKeyId) != options.has(Key::SecretAccessKey) {
            let message = "access_key_id and secret_access_key must be given together";
            return Err(Error::invalid(message));
        }
        let object = Self {
            bucket: bucket.to_owned(),
            escaped_key: utf8_percent_encode(key, ESCAPED).to_string(),
            options,
        };
        object.url(object.region())?;
        Ok(object)
    }

    pub(super) fn region(&self) -> &str {
        self.options.first_of(&REGIONS).unwrap_or(DEFAULT_REGION)
    }

    pub(super) fn is_signed(&self) -> bool {
        self.options.signs()
    }

    pub(super) fn url(&self, region: &str) -> Result<Url> {
        if !is_plain_name(region) {
            return Err(bad_option("region", "a name such as us-east-1"));
        }
        let bucket = &self.bucket;
        let endpoint = self.options.first_of(&ENDPOINTS);
        let endpoint = endpoint.map(|endpoint| endpoint.trim_end_matches('/'));
        let base = match (endpoint, self.options.flag(Key::VirtualHostedStyleRequest)) {
            (Some(endpoint), true) => endpoint.to_owned(),
            (Some(endpoint), false) => format!("{endpoint}/{bucket}"),
            (None, true) => format!("https://{bucket}.s3.{region}.amazonaws.com"),
            (None, false) => format!("https://s3.{region}.amazonaws.com/{bucket}"),
        };
        parse_http_url(&format!("{base}/{}", self.escaped_key), "the S3 endpoint")
    }

    /// Adds the signature, and the headers that it covers, if there are credentials.
    pub(super) async fn sign(
        &self,
        url: &Url,
        region: &str,
        headers: HeaderMap,
        credentials: &Credentials,
    ) -> Outcome<HeaderMap> {
        if !self.is_signed() {
            return Ok(headers);
        }
        // The causes are left out: those of a token exchange quote the token.
        let unavailable = || Failure::lasting("cannot get S3 credentials for the role or instance");
        let provider = credentials.provider(&self.options);
        let credential = provider.ok_or_else(unavailable)?.get_credential().await;
        let credential: &AwsCredential = &*credential.map_err(|_| unavailable())?;
        let unsignable = || Failure::lasting("cannot sign the request");
        let mut request = HttpRequest::new(HttpRequestBody::empty());
        *request.uri_mut() = url.as_str().parse().map_err(|_| unsignable())?;
        *request.headers_mut() = headers;
        AwsAuthorizer::new(credential, "s3", region)
            .with_request_payer(self.options.flag(Key::RequestPayer))
            .try_authorize(&mut request, None)
            .map_err(|_| unsignable())?;
        Ok(request.into_parts().0.headers)
    }
}

fn is_plain_name(text: &str) -> bool {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "-._".contains(c);
    text.starts_with(|c: char| c.is_ascii_alphanumeric()) && text.chars().all(is_plain)
}

/// The last source of temporary credentials, so that each video does not ask for new ones.
#[derive(Default)]
pub(super) struct Credentials(Mutex<Option<(S3Options, AwsCredentialProvider)>>);

impl Credentials {
    fn provider(&self, options: &S3Options) -> Option<AwsCredentialProvider> {
        let setting = |key| options.values.get(&key).cloned();
        if let Some(key_id) = setting(Key::AccessKeyId) {
            // Building a whole store for these would load the trusted certificates each time.
            let provider = object_store::StaticCredentialProvider::new(AwsCredential {
                key_id,
                secret_key: setting(Key::SecretAccessKey)?,
                token: setting(Key::Token),
            });
            return Some(std::sync::Arc::new(provider));
        }
        let mut last = lock(&self.0);
        if last.as_ref().is_none_or(|(known, _)| known != options) {
            let mut builder = AmazonS3Builder::new()
                .with_bucket_name("unused")
                .with_retry(RetryConfig {
                    max_retries: 2,
                    ..RetryConfig::default()
                });
            for (key, value) in &options.values {
                builder = builder.with_config(*key, value);
            }
            *last = Some((options.clone(), builder.build().ok()?.credentials().clone()));
        }
        last.as_ref().map(|(_, provider)| provider.clone())
    }
}

/// The `<Code>` of an S3 error document. The rest of it may repeat the request's secrets.
pub(super) fn error_code(document: &[u8]) -> Option<&str> {
    let text = document.utf8_chunks().next()?.valid();
    let (code, _) = text.split_once("<Code>")?.1.split_once("</Code>")?;
    (code.len() <= 64 && is_plain_name(code)).then_some(code)
}
