//! `dshpin store`.

use std::num::NonZeroUsize;
use std::process::{Command, Stdio};

use base::Result;
use clap::{Args, Subcommand};
use installer::{Context, trash};
use tasks::{upkeep, warm};

use crate::output::{self, PLAIN, RED, count};

#[derive(Subcommand)]
pub enum Store {
    /// Print the store's folder, which DSHPIN_STORE moves
    Path,
    /// Check every tarball and host, and remove what is damaged
    Verify(Flags),
    /// Remove what no profile, history or running host needs
    Prune {
        /// First shorten each profile's history to its newest N entries
        #[arg(long, value_name = "N")]
        keep: Option<NonZeroUsize>,
        #[command(flatten)]
        flags: Flags,
    },
    /// Build each host's boot cache now, and not in the background after its first boot
    Warm,
    /// Delete the folders that changes have moved to the trash, and build a boot cache that was missed
    #[command(hide = true)]
    Sweep,
}

#[derive(Args)]
pub struct Flags {
    /// Remove nothing
    #[arg(long)]
    dry_run: bool,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
}

impl Store {
    pub fn run(self, context: &Context) -> Result<i32> {
        match self {
            Self::Path => output::print_line(context.store_root.display()).map(|()| 0),
            Self::Sweep => {
                base::platform::lower_priority();
                trash::empty(context);
                warm::requested(context).map(|()| 0)
            }
            Self::Warm => {
                let hosts = count(warm::all(context)?.len(), "host");
                output::print_line(format!("{hosts} with a boot cache")).map(|()| 0)
            }
            Self::Verify(Flags { dry_run, json }) => {
                let verified = upkeep::verify(context, !dry_run)?;
                output::show(&verified, json, |text, verified| {
                    verified.damage.iter().for_each(|problem| _ = text.problem(RED, "damaged", problem));
                    let (tarballs, hosts) =
                        (count(verified.tarballs, "tarball"), count(verified.hosts, "host"));
                    text.line(
                        PLAIN,
                        format!(
                            "checked {tarballs} and {hosts}: {}",
                            count(verified.damage.len(), "problem")
                        ),
                    );
                })?;
                Ok(i32::from(!verified.damage.is_empty()))
            }
            Self::Prune { keep, flags: Flags { dry_run, json } } => {
                output::show(
                    &upkeep::prune(context, keep.map(usize::from), !dry_run)?,
                    json,
                    |text, pruned| {
                        let (tarballs, hosts) =
                            (count(pruned.tarballs, "tarball"), count(pruned.hosts.len(), "host"));
                        let verb = if dry_run { "would remove" } else { "removed" };
                        if keep.is_some() {
                            text.line(
                                PLAIN,
                                format!("{verb} {} from the history", count(pruned.entries, "state")),
                            );
                        }
                        text.line(
                            PLAIN,
                            format!(
                                "{verb} {tarballs}, {hosts} and cached metadata: {}",
                                output::size(pruned.bytes)
                            ),
                        );
                    },
                )?;
                Ok(0)
            }
        }
    }
}

/// Starts `store sweep`, if it has anything to do, and does not wait for it.
pub fn sweep_in_background(context: &Context) {
    if (!trash::is_empty(context) || warm::is_requested(context))
        && let Ok(program) = std::env::current_exe()
    {
        let mut command = Command::new(program);
        command.args(["store", "sweep"]).env("DSH_HOME", &context.home).current_dir(&context.home);
        command.env("DSHPIN_STORE", &context.store_root);
        base::platform::detach(&mut command);
        _ = command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).spawn();
    }
}
