//! The main job: add a bundle, lock it, and boot it.

mod failures;
mod first_run;
mod lagging_mirror;
mod metadata;
mod npm_package;
mod odd_registries;
mod profile_files;
mod real_packages;
mod resolving;
mod updating;
