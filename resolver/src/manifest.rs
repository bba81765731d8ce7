//! The part of a package.json that resolution reads. Registries hold decades of odd shapes, so a
//! field of the wrong type counts as absent.

use std::collections::BTreeMap;

use base::{Result, problem};
use serde::Deserialize;
use serde_json::Value;

use crate::{Edge, EdgeKind, Package, Source, Version, is_valid_name};

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Manifest {
    name: Value,
    version: Value,
    dependencies: Value,
    optional_dependencies: Value,
    peer_dependencies: Value,
    peer_dependencies_meta: Value,
    bundle_dependencies: Value,
    bundled_dependencies: Value,
    engines: Value,
    os: Value,
    cpu: Value,
    libc: Value,
    deprecated: Value,
    dist: Dist,
}

#[derive(Clone, Debug, Default, Deserialize)]
struct Dist {
    tarball: Option<String>,
    integrity: Option<String>,
    shasum: Option<String>,
}

impl Manifest {
    pub fn name(&self) -> Option<&str> {
        self.name.as_str()
    }

    pub fn version(&self) -> Option<Version> {
        Version::parse(self.version.as_str()?).ok()
    }

    pub fn peers(&self) -> impl Iterator<Item = (&str, &str)> {
        pairs(&self.peer_dependencies)
    }

    pub fn engine(&self, name: &str) -> Option<&str> {
        self.engines[name].as_str()
    }

    pub fn tarball(&self) -> Option<&str> {
        self.dist.tarball.as_deref()
    }

    pub fn is_deprecated(&self) -> bool {
        self.deprecated.as_str().is_some_and(|message| !message.is_empty()) || self.deprecated == true
    }

    /// Only such a package may name a `libc`, which abbreviated metadata leaves out.
    pub(crate) fn is_platform_specific(&self) -> bool {
        !strings(&self.os).is_empty() || !strings(&self.cpu).is_empty()
    }

    /// The strongest digest that the registry gives, in the form of Subresource Integrity.
    fn integrity(&self) -> Option<String> {
        use base64::prelude::{BASE64_STANDARD, Engine};
        let listed = self.dist.integrity.as_deref().unwrap_or_default();
        let of = |algorithm: &str| listed.split_whitespace().find(|digest| digest.starts_with(algorithm));
        let strongest =
            ["sha512-", "sha384-", "sha256-", "sha1-"].into_iter().find_map(of).map(str::to_owned);
        strongest.or_else(|| {
            Some(format!("sha1-{}", BASE64_STANDARD.encode(hex::decode(self.dist.shasum.as_ref()?).ok()?)))
        })
    }

    /// The package that this describes, with its edges not yet resolved.
    pub fn package(&self, name: &str, version: Version, source: Source) -> Result<Package> {
        let mut package = Package::new(name, version, source);
        package.integrity = self.integrity().filter(|_| package.source == Source::Registry);
        (package.os, package.cpu) = (strings(&self.os), strings(&self.cpu));
        if self.is_platform_specific() {
            package.libc = strings(&self.libc);
        }
        package.edges = self.edges();
        let bundled =
            [&self.bundle_dependencies, &self.bundled_dependencies].into_iter().find(|v| !v.is_null());
        package.bundled = match bundled {
            Some(Value::Bool(true)) => pairs(&self.dependencies).map(|(name, _)| name.to_owned()).collect(),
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
            let is_optional = self.peer_dependencies_meta[name]["optional"] == true;
            (name, Edge::new(if is_optional { EdgeKind::OptionalPeer } else { EdgeKind::Peer }, spec))
        });
        let listed = |list, kind| pairs(list).map(move |(name, spec)| (name, Edge::new(kind, spec)));
        peers
            .chain(listed(&self.dependencies, EdgeKind::Required))
            .chain(listed(&self.optional_dependencies, EdgeKind::Optional))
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
