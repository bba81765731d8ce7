//! Building a host's boot cache. A boot that finds none only leaves a request, for a process that nobody
//! waits for.

use std::path::{Path, PathBuf};

use base::{Result, files, text};
use installer::{Context, Host, Network, install_bundler, page_library};
use runtime::{BootCache, Launch};
use serde::{Deserialize, Serialize};
use store::FileLock;

#[derive(Deserialize, Serialize)]
struct Request {
    host: Host,
    /// The folder whose .npmrc applies.
    project: PathBuf,
}

fn request_file(context: &Context) -> PathBuf {
    context.store.runtime().join("boot-cache-request.json")
}

/// Asks for the cache of a host that is about to boot, if it has none.
pub(crate) fn request(context: &Context, host: &Host, launch: &Launch, project: &Path) {
    // The other process would not know of these flags.
    let has_network_flags = context.network == Network::Offline || context.registry_url.is_some();
    if has_network_flags || !host.takes_boot_cache() || !BootCache::is_wanted() {
        return;
    }
    if BootCache::of(&host.modules(), &launch.node).take_turn()
        && let Ok(request) = serde_json::to_vec(&Request { host: host.clone(), project: project.to_owned() })
    {
        _ = files::write_cache(&request_file(context), &request);
    }
}

pub fn is_requested(context: &Context) -> bool {
    request_file(context).exists()
}

/// Builds the cache that a boot has asked for, if any.
pub fn requested(context: &Context) -> Result<()> {
    let request = text::read_json::<Request>(&request_file(context));
    files::remove(&request_file(context))?;
    request.map_or(Ok(()), |request| build(context, &request.host, &request.project))
}

/// Builds the missing cache of each host in the store, and returns the hosts that now have one.
pub fn all(context: &Context) -> Result<Vec<Host>> {
    let hosts: Vec<_> = Host::installed(context).into_iter().filter(Host::takes_boot_cache).collect();
    for host in &hosts {
        build(context, host, &files::absolute(".")?).map_err(|problem| {
            problem.context(format!("{host} gets no boot cache, and boots without one"))
        })?;
    }
    Ok(hosts)
}

fn build(context: &Context, host: &Host, project: &Path) -> Result<()> {
    let _in_use = context.hold_store()?;
    let node = context.node(host.node_need(), project)?;
    let cache = BootCache::of(&host.modules(), &node);
    let _only_one = FileLock::exclusive(&context.store.runtime().join("boot-cache.lock"), || ())?;
    if cache.exists() || !host.is_installed() {
        return Ok(());
    }
    context.reporter.progress(&format!("building the boot cache of {host}"), 0, 0);
    // The host makes its stock web profile itself, in this empty home.
    let home = context.store.scratch_folder()?;
    let launch = Launch {
        node,
        host_modules: host.modules(),
        home: home.path().to_owned(),
        profile: "web".to_owned(),
        profile_dir: home.path().join("profiles/web"),
        patches: Vec::new(),
        app_args: Vec::new(),
        cache: context.store.runtime(),
        on_patch_edit: None,
        call_back: None,
        settings_import: None,
        only_variables: Some(Vec::new()),
    };
    let bundler = || install_bundler(context, project, &home.path().join("bundler"));
    cache.build(&launch, bundler, page_library(context, project).ok())
}
