//! The ways out of a problem that are dshpin commands. `cli` words them, since only it knows the command line.

use serde::{Deserialize, Serialize};

/// Each is about the problem's own subject: its profile, package or row.
#[derive(Clone, Debug, Deserialize, PartialEq, Eq, Hash, Serialize)]
pub enum Remedy {
    SeeHistory,
    SeePackages,
    SeeAllPackages,
    SeeHosts,
    SeeFindings,
    SeeKeys,
    SeePackedFiles,

    CreateProfile,
    RollBack,
    Lock,
    RepairProfile,
    SetKey,
    DisableRow,

    Install,
    Add,
    Update,
    Enable,
    Disable,
    AllowVersion {
        version: String,
        host: String,
    },
    ApproveBuilds(Vec<String>),

    UseHost,
    UseMinimalHost,
    VerifyStore,
    PruneStore,

    Pack,
    RepairPackage,
    /// The hint is something that only the package's author can do.
    AskAuthor,
}
