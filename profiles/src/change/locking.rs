//! Writing a draft's lockfile or, when it is frozen, holding the draft to it.

use std::collections::BTreeMap;
use std::path::Path;

use base::{Problem, Result, problem};

use super::Draft;
use crate::lockfile::{self, Lock};
use crate::profile::{LOCK, WORKSPACE, Workspace};
use crate::{Origin, Stack};

impl Draft {
    /// Fails before any request is made, if package.json is not what was locked.
    pub(super) fn ensure_inputs_locked(&mut self, lock: Option<&Lock>) -> Result<()> {
        let Some(lock) = lock else { return Err(self.drifted(&["there is no lockfile".to_owned()])) };
        let fetcher = self.fetcher()?;
        let (roots, overrides) = self.requirements(&fetcher)?;
        let drift = lockfile::input_drift(lock, &roots, &overrides);
        if drift.is_empty() { Ok(()) } else { Err(self.drifted(&drift)) }
    }

    fn drifted(&self, drift: &[String]) -> Problem {
        problem!("the lockfile is out of date:\n  {}", drift.join("\n  "))
            .in_file(self.profile.dir.join(LOCK))
            .hint(format!("run `dshpin lock --profile {}` and commit the result", self.profile.name))
    }

    pub(super) fn patch_digests(
        &self,
        workspace: &Workspace,
        lock: Option<&Lock>,
    ) -> Result<BTreeMap<String, String>> {
        let missing = |name: &str| {
            problem!("the profile needs this file, and it is missing")
                .in_file(self.profile.dir.join(name))
                .hint("copy it here with the rest of the profile")
        };
        let relies_on_workspace =
            lock.is_some_and(|lock| !lock.patches.is_empty() || !lock.graph.overrides.0.is_empty());
        if relies_on_workspace
            && self.files.get(WORKSPACE).is_none()
            && workspace.overrides.0.is_empty()
            && workspace.patches.is_empty()
        {
            return Err(missing(WORKSPACE));
        }
        let digest = |(selector, name): (&String, &String)| {
            let patch = self.files.text(name)?.ok_or_else(|| missing(name))?;
            Ok((selector.clone(), format!("sha256-{}", base::sha256(patch.replace("\r\n", "\n")))))
        };
        workspace.patches.iter().map(digest).collect()
    }

    /// Leaves alone a lockfile that already says the same.
    pub(super) fn write_lock(&mut self, wanted: String, stack: &Stack) -> Result<()> {
        let existing = self
            .files
            .text(LOCK)?
            .map(|text| if text.contains('\r') { text.replace("\r\n", "\n").into() } else { text });
        if existing.as_deref() == Some(&wanted) {
            return Ok(());
        }
        if self.rules.frozen {
            stack.ensure_whole()?;
            let drift =
                lockfile::drift(&existing.unwrap_or_default(), &wanted, &self.profile.dir.join(LOCK))?;
            return if drift.is_empty() { Ok(()) } else { Err(self.drifted(&drift)) };
        }
        self.files.set(LOCK, wanted);
        Ok(())
    }
}

pub(super) fn lock_text(lock: &Lock, stack: &Stack, profile_dir: &Path) -> String {
    let bundles = stack.portable_tree(Origin::is_bundle).locked();
    let digest = stack.portable_tree(Origin::is_locked).digest();
    lock.render(&stack.locked_layers(profile_dir), &bundles, &digest)
}
