//! The `.cmd` file through which Windows runs a package's command, since it reads no `#!` line itself.

use std::io::{self, Read};
use std::path::Path;

/// `%~dp0`, the shim's folder, is wrong in a file that was called in quotes, but right in a subroutine.
const START: &str =
    "@goto run\r\n:find\r\n@set \"bin=%~dp0\"\r\n@exit /b\r\n:run\r\n@setlocal\r\n@call :find\r\n";

/// Writes `command`.cmd, unless it exists. It runs `target`, a path from the shim's folder to the
/// script that is now at `script`.
pub fn write(command: &Path, target: &Path, script: &Path) -> io::Result<()> {
    let shim = command.with_added_extension("cmd");
    if shim.exists() {
        return Ok(());
    }
    let (target, words) = (target.to_string_lossy().replace('/', "\\"), interpreter(script)?);
    let is_plain = |text: &str| text.chars().all(|c| c.is_ascii_alphanumeric() || "-_.=@\\".contains(c));
    let line = if is_plain(&target) && words.iter().all(|word| is_plain(word)) {
        format!("{} \"%bin%{target}\"", words.join(" "))
    } else {
        // cmd reads its files in the console's code page, and gives `%`, `&` and others a meaning.
        let launcher = format!("{}.cjs", &base::sha256(&target)[..16]);
        fs_err::write(command.with_file_name(&launcher), launcher_of(&words, &target))?;
        format!("node \"%bin%{launcher}\"")
    };
    fs_err::write(shim, format!("{START}@{} %*\r\n", line.trim_start()))
}

/// The program and flags that run a script; none for a program.
fn interpreter(script: &Path) -> io::Result<Vec<String>> {
    let mut start = Vec::new();
    fs_err::File::open(script)?.take(256).read_to_end(&mut start)?;
    let start = String::from_utf8_lossy(&start);
    let first_line = start.trim_start_matches('\u{feff}').lines().next().unwrap_or_default();
    let shebang = first_line.strip_prefix("#!").unwrap_or_default().split_whitespace();
    let name_of = |path: &str| path.rsplit('/').next().unwrap_or_default().to_owned();
    let is_for_env = |word: &&str| name_of(word) == "env" || word.starts_with('-') || word.contains('=');
    let mut words = shebang.skip_while(is_for_env);
    if let Some(program) = words.next() {
        return Ok([name_of(program)].into_iter().chain(words.map(str::to_owned)).collect());
    }
    let ending = script.extension().unwrap_or_default().to_string_lossy().to_ascii_lowercase();
    let is_program = ["exe", "com", "cmd", "bat"].contains(&ending.as_str());
    Ok(if is_program { Vec::new() } else { vec!["node".to_owned()] })
}

/// A script for Node that runs `target`, which lies relative to it.
fn launcher_of(words: &[String], target: &str) -> String {
    let (words, target) = (serde_json::json!(words), serde_json::json!(target));
    format!(
        r#"const target = require("path").join(__dirname, {target});
const before = /\.(cmd|bat)$/i.test(target) ? ["cmd", "/d", "/c", "call"] : {words};
const [program, ...rest] = [...before, target, ...process.argv.slice(2)];
const {{ status, error }} = require("child_process").spawnSync(program, rest, {{ stdio: "inherit" }});
if (error) throw error;
process.exitCode = status ?? 1;
"#
    )
}
