//! The names of a profile's files.

pub const MANIFEST: &str = "package.json";
pub const PATCH: &str = "cordis.patch.yml";
pub const LOCK: &str = "dshpin.lock";
pub const WORKSPACE: &str = "pnpm-workspace.yaml";
pub const PNPM_LOCK: &str = "pnpm-lock.yaml";
pub const EXEMPTIONS: &str = "compatibility.json";
/// Where a project keeps its profile.
pub const IN_PROJECT: &str = ".dsh/profile";
/// Those that define a profile without anything referring to them.
pub const FIXED: [&str; 6] = [MANIFEST, PATCH, LOCK, WORKSPACE, PNPM_LOCK, EXEMPTIONS];

/// Whether a path with slashes names an ordinary file inside the profile.
pub fn is_inside(path: &str) -> bool {
    let is_ordinary = |part: &str| {
        base::platform::is_file_name(part)
            && !part.starts_with('.')
            && !part.eq_ignore_ascii_case("node_modules")
    };
    !path.contains(['\\', ':']) && path.split('/').all(is_ordinary)
}

/// Whether a name at the top of a profile is one that dsh, dshpin or git looks after.
pub fn is_managed(name: &str) -> bool {
    // Windows and macOS take no notice of case.
    let name = &*name.to_ascii_lowercase();
    ["node_modules", ".git", "cordis.yml"].contains(&name)
        || FIXED.contains(&name)
        || name.starts_with(".dshpin")
        || name.starts_with("package.json.lock")
}
