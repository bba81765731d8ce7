//! Which files a host can do without. Over half of them are types, source maps and TypeScript sources,
//! and creating files is most of the time that installing it takes.

/// Node runs no TypeScript inside node_modules, and reads a source map only when it is told to.
const UNREAD_ENDINGS: [&str; 6] = [".ts", ".mts", ".cts", ".tsx", "js.map", "ts.map"];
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
    !is_for_tools && !is_document
}
