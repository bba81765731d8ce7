//! The kinds of problem. Their names are in `--json` output and docs/commands.md, so they never change.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, Deserialize, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Code {
    /// The command line makes no sense.
    Usage,
    /// An argument names something that cannot be used so.
    InvalidArgument,
    /// The system refused to read, write or run something.
    Io,
    /// A file cannot be parsed, has the wrong shape, or is past a limit.
    InvalidFile,
    /// A later dshpin wrote the file.
    NewerFormat,
    NoSuchProfile,
    ProfileExists,
    /// The profile has no such package, bundle or history entry.
    NotInProfile,
    /// Another process holds or is using the profile.
    Busy,
    LockOutOfDate,
    /// A server could not be asked.
    Network,
    /// A registry refused the credentials.
    Unauthorized,
    /// `--offline` was given, and the store lacks something.
    Offline,
    /// The registry, URL or path has no such package.
    NotFound,
    NoMatchingVersion,
    /// Content does not match its digest.
    Integrity,
    Git,
    /// The registry lacks some of a host's packages.
    IncompleteHost,
    /// A package does not accept the host, or the host cannot read the home.
    HostMismatch,
    NoNode,
    BuildNotApproved,
    ScriptFailed,
    /// A bundle names a patch file that it does not hold.
    MissingPatch,
    /// Reading the code and the layers found a fault.
    CheckFailed,
    /// Running the profile found a fault.
    BootFailed,
    /// A trial boot could not tell whether the profile boots.
    NotVerified,
    /// A row's config has a key that its schema does not.
    UnknownKey,
    McpServerFailed,
    /// Someone else's layer redirects traffic, loosens permissions or adds a command.
    SensitiveSetting,
    /// A linked plugin needs a package that only dshpin gives it.
    OnlyUnderDshpin,
    /// A secret would leave the machine.
    Secret,
    #[default]
    Other,
}
