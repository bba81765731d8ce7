//! Which files a host can do without. Over half of them are types, source maps and TypeScript sources,
//! and creating files is most of the time that installing it takes.

use base::platform;

/// Node runs no TypeScript inside node_modules, and only a debugger reads source maps and symbols.
const UNREAD_ENDINGS: [&str; 7] = [".ts", ".mts", ".cts", ".tsx", "js.map", "ts.map", ".pdb"];
/// A native package has its binaries in `prebuilds/SYSTEM-PROCESSOR`.
const SYSTEMS: [&str; 3] = ["darwin", "linux", "win32"];
/// A README stays, since some packages have their licence only there.
const UNREAD_DOCUMENTS: [&str; 3] = ["changelog", "history", "contributing"];

/// Whether a host's folder has this file of a package. `path` is written with slashes.
pub fn host_needs(package: &str, path: &str) -> bool {
    // The host serves and reads files of its own packages, and a compiler reads its declarations.
    if package.starts_with("@deepseek-ai/") || package == "typescript" {
        return true;
    }
    let name = path.rsplit('/').next().unwrap_or(path).to_ascii_lowercase();
    let is_for_tools = UNREAD_ENDINGS.iter().any(|ending| name.ends_with(ending));
    let is_document = name.strip_suffix(".md").is_some_and(|stem| UNREAD_DOCUMENTS.contains(&stem));
    let is_for = |system: &str| format!("/{path}").contains(&format!("/prebuilds/{system}-"));
    let is_foreign =
        path.contains("prebuilds/") && SYSTEMS.iter().any(|it| *it != platform::os() && is_for(it));
    !is_for_tools && !is_document && !is_foreign
}
