//! Uploading a version with npm's protocol.

use std::io::Read;
use std::time::Duration;

use base::{Code, Problem, Remedy, Result, problem};
use base64::prelude::{BASE64_STANDARD, Engine};
use reqwest::header::{CONTENT_TYPE, WWW_AUTHENTICATE};
use reqwest::{Method, StatusCode};
use resolver::{Detail, Freshness, Version};
use serde_json::{Value, json};

use crate::Registry;
use crate::http::shown;

const UPLOAD_TIMEOUT: Duration = Duration::from_secs(600);

pub struct Release<'a> {
    pub name: &'a str,
    pub version: &'a Version,
    pub manifest: &'a Value,

    pub tarball: &'a [u8],
    pub tag: &'a str,
    pub access: Option<&'a str>,
    pub otp: Option<&'a str>,
}

impl Registry {
    /// A value from .npmrc or the environment.
    pub fn setting(&self, key: &str) -> Result<Option<&str>> {
        Ok(self.http()?.npmrc.setting(key))
    }

    /// What would probably stop an upload, as far as it can be known without one.
    pub fn doubts(&self, name: &str) -> Result<Option<Problem>> {
        let (http, url) = (self.http()?, self.document_url(name)?);
        if http.npmrc.authorization(&url, Some(name)).is_none() {
            let message = format!("no credential is set for {}", self.url_for(name)?);
            return Ok(Some(Problem { message, ..http.refusal(&url, Some(name), StatusCode::UNAUTHORIZED) }));
        }
        Ok(self.packument(name, Detail::Abbreviated, Freshness::Fresh).err())
    }
    /// Fails if the registry already has this version. Returns what its `latest` tag points at.
    pub fn ensure_unpublished(&self, name: &str, version: &Version) -> Result<Option<Version>> {
        // A token that may publish need not be allowed to read; the upload has the last word.
        let Ok(Some(packument)) = self.packument(name, Detail::Abbreviated, Freshness::Fresh) else {
            return Ok(None);
        };
        if packument.versions().any(|published| published == version) {
            return Err(already_published(name, version));
        }
        Ok(packument.tags.get("latest").cloned())
    }

    pub fn publish(&self, release: &Release) -> Result<()> {
        let Release { name, version, .. } = *release;
        let (http, url) = (self.http()?, self.document_url(name)?);
        let document = self.upload_document(release)?.to_string();
        let sent = http.send(Method::PUT, &url, Some(name), |request| {
            let request = request
                .timeout(UPLOAD_TIMEOUT)
                .header(CONTENT_TYPE, "application/json")
                .body(document.clone());
            release.otp.into_iter().fold(request, |request, otp| request.header("npm-otp", otp))
        })?;
        let response = sent.map_err(|cause| {
            problem!("cannot upload to {}: {cause}", shown(&url))
                .code(Code::Network)
                .hint("check the network, and the registry, proxy and cafile in .npmrc")
        })?;
        let status = response.status();
        if status.is_success() {
            return self.forget(name);
        }

        let challenge = response.headers().get(WWW_AUTHENTICATE).and_then(|value| value.to_str().ok());
        let asks_for_otp = challenge.is_some_and(|challenge| challenge.to_lowercase().contains("otp"));
        let answer: Value = serde_json::from_reader(response.take(1 << 16)).unwrap_or_default();
        let reason = answer["error"].as_str().or(answer["message"].as_str()).unwrap_or_default();
        let refusal = match status.as_u16() {
            401 | 403 if asks_for_otp || reason.contains("one-time pass") => {
                let state = if release.otp.is_some() { "did not accept the" } else { "asks for a" };
                problem!("the registry {state} one-time password")
                    .code(Code::Unauthorized)
                    .hint("give a current one with --otp CODE")
            }
            409 => already_published(name, version),
            413 => http
                .refusal(&url, Some(name), status)
                .hint("make the package smaller with `files`")
                .remedy(Remedy::SeePackedFiles),
            403 if reason.contains("previously published") => already_published(name, version),
            402 => http
                .refusal(&url, Some(name), status)
                .hint("publish a scoped package for all with --access public"),
            // Registries hide a package from those who may not publish it.
            404 => http
                .refusal(&url, Some(name), status)
                .hint("check that you are logged in and own this name or scope"),
            _ => http.refusal(&url, Some(name), status),
        };
        let said = if reason.is_empty() { String::new() } else { format!(" ({reason})") };
        Err(Problem { message: refusal.message + &said, ..refusal })
    }

    fn upload_document(&self, release: &Release) -> Result<Value> {
        let Release { name, version, tarball, .. } = *release;
        let digest = |algorithm| ring::digest::digest(algorithm, tarball);
        let mut manifest = release.manifest.clone();
        manifest["_id"] = json!(format!("{name}@{version}"));
        manifest["version"] = json!(version.to_string());

        manifest["dist"] = json!({
            "integrity": format!("sha512-{}", BASE64_STANDARD.encode(digest(&ring::digest::SHA512))),
            "shasum": hex::encode(digest(&ring::digest::SHA1_FOR_LEGACY_USE_ONLY)),
            "tarball": self.usual_tarball_url(name, version)?.as_str(),
        });
        Ok(json!({
            "_id": name,
            "name": name,
            "description": manifest["description"],
            "access": release.access,
            "dist-tags": { release.tag: version.to_string() },
            "versions": { version.to_string(): manifest },
            "_attachments": {
                format!("{name}-{version}.tgz"): {
                    "content_type": "application/octet-stream",
                    "data": BASE64_STANDARD.encode(tarball),
                    "length": tarball.len(),
                },
            },
        }))
    }
}

fn already_published(name: &str, version: &Version) -> Problem {
    problem!("{name} {version} is already published").hint("raise `version` in package.json")
}
