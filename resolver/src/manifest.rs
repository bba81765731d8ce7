//! The part of a package.json that resolution reads. Registries hold decades of odd shapes, so a
//! field of the wrong type counts as absent.

use std::collections::BTreeMap;

use base::{Result, problem};
use base64::prelude::{BASE64_STANDARD, Engine};
use serde::Deserialize;
use serde_json::{Map, Value};

use crate::range::parse_version;
use crate::{Edge, EdgeKind, Package, Source, Version, is_valid_name};

/// Each algorithm with the length of its digests, strongest first.
const DIGESTS: [(&str, usize); 4] = [("sha512-", 64), ("sha384-", 48), ("sha256-", 32), ("sha1-", 20)];

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(transparent)]
pub struct Manifest(Map<String, Value>);

impl Manifest {
    fn field(&self, name: &str) -> &Value {
        self.0.get(name).unwrap_or(&Value::Null)
    }

    pub fn name(&self) -> Option<&str> {
        self.field("name").as_str()
    }

    pub fn version(&self) -> Option<Version> {
        parse_version(self.field("version").as_str()?)
    }

    pub fn peers(&self) -> impl Iterator<Item = (&str, &str)> {
        pairs(self.field("peerDependencies"))
    }

    pub fn engine(&self, name: &str) -> Option<&str> {
        self.field("engines")[name].as_str()
    }

    /// The hosts that its author says it is for, in either of the places in use.
    pub fn intended_hosts(&self) -> Option<&str> {
        self.engine("dsh").or(self.field("dsh")["engines"]["dsh"].as_str())
    }

    pub fn tarball(&self) -> Option<&str> {
        self.field("dist")["tarball"].as_str()
    }

    pub fn is_deprecated(&self) -> bool {
        self.field("deprecated").as_str().is_some_and(|message| !message.is_empty())
            || self.field("deprecated") == true
    }

    /// Only such a package may name a `libc`, which abbreviated metadata leaves out.
    pub(crate) fn is_platform_specific(&self) -> bool {
        !strings(self.field("os")).is_empty() || !strings(self.field("cpu")).is_empty()
    }

    /// The strongest digest that the registry gives, in the form of Subresource Integrity.
    fn integrity(&self) -> Option<String> {
        let dist = self.field("dist");
        let shasum = dist["shasum"].as_str().and_then(|digits| hex::decode(digits).ok());
        let shasum = shasum.map(|bytes| format!("sha1-{}", BASE64_STANDARD.encode(bytes)));
        let listed =
            dist["integrity"].as_str().unwrap_or_default().split_whitespace().chain(shasum.as_deref());
        let size = |encoded: &str| Some(BASE64_STANDARD.decode(encoded.split('?').next()?).ok()?.len());
        let strongest = DIGESTS.into_iter().find_map(|(algorithm, length)| {
            listed.clone().find(|digest| digest.strip_prefix(algorithm).and_then(size) == Some(length))
        });
        strongest.map(str::to_owned)
    }

    /// The package that this describes, with its edges not yet resolved.
    pub fn package(&self, name: &str, version: Version, source: Source) -> Result<Package> {
        let mut package = Package::new(name, version, source);
        if package.source == Source::Registry {
            package.integrity = self.integrity();
        }
        (package.os, package.cpu) = (strings(self.field("os")), strings(self.field("cpu")));
        if self.is_platform_specific() {
            package.libc = strings(self.field("libc"));
        }
        package.edges = self.edges();
        let bundled = [self.field("bundleDependencies"), self.field("bundledDependencies")]
            .into_iter()
            .find(|v| !v.is_null());
        package.bundled = match bundled {
            Some(Value::Bool(true)) => {
                pairs(self.field("dependencies")).map(|(name, _)| name.to_owned()).collect()
            }
            listed => listed.map(strings).unwrap_or_default(),
        };
        package.bundled.retain(|name| package.edges.remove(name).is_some());
        package.bundled.sort();
        let invalid =
            package.edges.keys().map(String::as_str).chain([name]).find(|name| !is_valid_name(name));
        match invalid {
            Some(invalid) => Err(problem!("{package} uses `{invalid}`, which is not a valid package name")
                .hint("ask its author to correct its package.json, or choose another version")),
            None => Ok(package),
        }
    }

    /// A name in several lists counts as optional before required, and as required before a peer.
    fn edges(&self) -> BTreeMap<String, Edge> {
        let peers = self.peers().map(|(name, spec)| {
            let is_optional = self.field("peerDependenciesMeta")[name]["optional"] == true;
            (name, Edge::new(if is_optional { EdgeKind::OptionalPeer } else { EdgeKind::Peer }, spec))
        });
        let listed = |list, kind| pairs(list).map(move |(name, spec)| (name, Edge::new(kind, spec)));
        peers
            .chain(listed(self.field("dependencies"), EdgeKind::Required))
            .chain(listed(self.field("optionalDependencies"), EdgeKind::Optional))
            .map(|(name, edge)| (name.to_owned(), edge))
            .collect()
    }
}

fn pairs(map: &Value) -> impl Iterator<Item = (&str, &str)> {
    let entries = map.as_object().into_iter().flatten();
    entries
        .filter_map(|(name, spec)| Some((name.as_str(), spec.as_str()?.trim())))
        .map(|(name, spec)| (name, if spec.is_empty() { "*" } else { spec }))
}

fn strings(list: &Value) -> Vec<String> {
    let items = list.as_array().map_or(std::slice::from_ref(list), Vec::as_slice);
    items.iter().filter_map(Value::as_str).map(str::to_owned).collect()
}
