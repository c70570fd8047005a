//! S3's settings, from the storage options and the environment.

use std::collections::HashMap;
use std::env;

use object_store::ClientConfigKey;
use object_store::aws::AmazonS3ConfigKey as Key;

use crate::error::{Error, Result};
use crate::source::remote::values::bad_option;

/// Settings that replace the environment's only as a group, so that two identities never mix.
const IDENTITY: [Key; 5] = [
    Key::AccessKeyId,
    Key::SecretAccessKey,
    Key::Token,
    Key::WebIdentityTokenFile,
    Key::RoleArn,
];
pub(super) const ENDPOINTS: [Key; 2] = [Key::S3Endpoint, Key::Endpoint];
pub(super) const REGIONS: [Key; 2] = [Key::Region, Key::DefaultRegion];
const FLAGS: [Key; 5] = [
    Key::SkipSignature,
    Key::VirtualHostedStyleRequest,
    Key::RequestPayer,
    Key::ImdsV1Fallback,
    // Habitual among users of object_store; here an `http://` endpoint is consent enough.
    Key::Client(ClientConfigKey::AllowHttp),
];
const CREDENTIAL_SERVICES: [Key; 6] = [
    Key::RoleSessionName,
    Key::StsEndpoint,
    Key::MetadataEndpoint,
    Key::ContainerCredentialsRelativeUri,
    Key::ContainerCredentialsFullUri,
    Key::ContainerAuthorizationTokenFile,
];
const GROUPS: [&[Key]; 3] = [&IDENTITY, &ENDPOINTS, &REGIONS];

#[derive(Clone, Default, PartialEq)]
pub(crate) struct S3Options {
    pub(super) values: HashMap<Key, String>,
    instance_credentials: bool,
}

impl S3Options {
    pub(crate) fn set(&mut self, name: &str, value: &str) -> Result<()> {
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
    pub(crate) fn or_environment(mut self) -> Result<Self> {
        // As in AWS's own tools, keys in the environment do take precedence over a role there.
        let has_rival = self.has(Key::AccessKeyId) || !self.has(Key::WebIdentityTokenFile);
        if self.has(Key::RoleArn) && has_rival && !self.flag(Key::SkipSignature) {
            return Err(Error::invalid(
                "role_arn needs web_identity_token_file, and no access key; to assume a role \
                 in another way, pass the key, secret and session token that STS gives for it",
            ));
        }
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

    pub(super) fn first_of(&self, keys: &[Key]) -> Option<&str> {
        keys.iter()
            .find_map(|key| self.values.get(key).map(String::as_str))
    }

    fn has(&self, key: Key) -> bool {
        self.values.contains_key(&key)
    }

    pub(super) fn flag(&self, key: Key) -> bool {
        self.first_of(&[key]) == Some("true")
    }

    /// Refuses a part of an identity, with which requests would go out unsigned.
    pub(super) fn check_identity(&self) -> Result<()> {
        let is_alone = |key| self.has(key) && !self.signs();
        let lack = if self.flag(Key::SkipSignature) {
            return Ok(());
        } else if self.has(Key::AccessKeyId) != self.has(Key::SecretAccessKey) {
            "access_key_id and secret_access_key must be given together"
        } else if is_alone(Key::RoleArn) || is_alone(Key::WebIdentityTokenFile) {
            "role_arn and web_identity_token_file must be given together"
        } else if is_alone(Key::Token) {
            "a session token needs its access_key_id and secret_access_key"
        } else {
            return Ok(());
        };
        Err(Error::invalid(format!(
            "{lack}, all as storage options or all as AWS_* variables; \
             for unsigned requests, set skip_signature"
        )))
    }

    /// Unless this holds, `object_store` would turn to the cloud's metadata address by itself.
    pub(super) fn signs(&self) -> bool {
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
