//! A change leaves a profile that boots, or leaves it untouched.

mod broken_packages;
mod change_path;
mod damage;
#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod faults;
#[cfg(unix)]
mod hints;
mod history;
mod limits;
mod lost_files;
mod model;
mod real_boots;
mod store;
mod transactions;
mod trial;
mod user_files;
mod versions;

use crate::support::*;

/// A sandbox whose web profile exists, on the stand-in host.
fn with_profile() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.run(&format!("host use {HOST} --profile web")).ok();
    sandbox
}

/// Publishes a package, and expects `add` to refuse it.
#[track_caller]
fn add_refuses(sandbox: &Sandbox, package: Package) -> Output {
    let line = format!("plugin --profile web add {}", package.name());
    sandbox.publish(package);
    sandbox.refuses(&line)
}

#[track_caller]
fn add(sandbox: &Sandbox, package: Package) -> Output {
    let line = format!("add {}", package.name());
    sandbox.publish(package);
    sandbox.plugin(&line).ok()
}
