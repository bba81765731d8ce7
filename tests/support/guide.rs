//! Runs a Markdown guide as it is written: `Guide::read("docs/page.md").run(&sandbox)`.
//!
//! - In a `console` block, a line that starts with `$ ` is a command for `sh`, with the dshpin under
//!   test on PATH. It starts in the sandbox's root, which is `~`; `cd` and `export` carry over.
//! - The lines after a command are whole lines of its output (both streams), in order; others may
//!   come between them. `...` stands for any text, and the root reads as `~`.
//! - A command must succeed, unless it ends in a comment such as `# exits 1`.
//! - A block opened with `yaml file=PATH` (any language) is written to PATH, as `sh` reads it there.
//! - All other blocks, `sh` among them, are not run.

use std::path::Path;

use super::{Output, Run, Sandbox};

pub struct Guide(String);

impl Guide {
    /// `path` starts at the top of the repository.
    pub fn read(path: &str) -> Self {
        Self(base::text::read(&Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(path)).unwrap())
    }

    /// For what only the test knows, such as the address of its registry.
    #[track_caller]
    pub fn replace(self, written: &str, actual: &str) -> Self {
        assert!(self.0.contains(written), "the guide has no `{written}`");
        Self(self.0.replace(written, actual))
    }

    pub fn run(&self, sandbox: &Sandbox) {
        let (state, mut commands) = (tempfile::NamedTempFile::new().unwrap(), 0);
        let mut lines = self.0.lines();
        while let Some(info) = lines.find_map(|line| line.strip_prefix("```")) {
            let block: Vec<_> = lines.by_ref().take_while(|line| *line != "```").collect();
            if let Some((_, path)) = info.split_once(" file=") {
                let text = block.join("\n");
                let write =
                    format!("mkdir -p \"$(dirname {path})\" && cat > {path} <<'GUIDE'\n{text}\nGUIDE");
                shell(sandbox, state.path(), &write).ok();
            } else if info == "console" {
                for step in block.chunk_by(|_, next| !next.starts_with("$ ")) {
                    let command = step[0].strip_prefix("$ ").expect("a console block starts with a command");
                    check(sandbox, command, &step[1..], shell(sandbox, state.path(), command));
                    commands += 1;
                }
            }
        }
        assert!(commands > 0, "the guide has no command");
    }
}

/// Each command has a shell of its own, which takes the last one's variables from `state`.
fn shell(sandbox: &Sandbox, state: &Path, command: &str) -> Output {
    let script =
        format!("exec 2>&1; . \"$1\"; cd \"$PWD\"\n{command}\nset -- \"$1\" $?; export -p > \"$1\"; exit $2");
    let bin = Path::new(env!("CARGO_BIN_EXE_dshpin")).parent().unwrap().to_owned();
    let inherited = std::env::var_os("PATH").unwrap();
    let path = std::env::join_paths([bin].into_iter().chain(std::env::split_paths(&inherited))).unwrap();
    sandbox
        .program("sh")
        .env("PATH", path)
        .env("PWD", &sandbox.root)
        .args(["-c", &script, "sh"])
        .arg(state)
        .finish()
}

fn check(sandbox: &Sandbox, command: &str, expected: &[&str], output: Output) {
    let code = command.rsplit_once("# exits ").map_or(0, |(_, code)| code.parse().unwrap());
    let text = output.stdout.replace(sandbox.root.to_str().unwrap(), "~");
    assert_eq!(output.code, Some(code), "\n$ {command}\n{text}");
    let mut lines = text.lines();
    for pattern in expected.iter().filter(|line| !matches!(line.trim(), "" | "...")) {
        assert!(
            lines.any(|line| fits(pattern.trim_end(), line.trim_end())),
            "no `{pattern}` in:\n$ {command}\n{text}"
        );
    }
}

fn fits(pattern: &str, line: &str) -> bool {
    let Some((start, rest)) = pattern.split_once("...") else { return pattern == line };
    line.strip_prefix(start)
        .is_some_and(|line| (0..=line.len()).filter_map(|at| line.get(at..)).any(|end| fits(rest, end)))
}

#[test]
fn a_guide_writes_files_keeps_its_shell_and_compares_output() {
    let start =
        "```console\n$ mkdir a && cd a && export WORD=hello\n```\n```text file=~/a/b/c.txt\none $two\n```\n";
    let passes = |steps: &str| {
        let guide = Guide(format!("{start}```sh\nfalse\n```\n```console\n{steps}\n```\n"));
        std::panic::catch_unwind(|| guide.run(&Sandbox::new())).is_ok()
    };
    assert!(passes("$ cat b/c.txt; echo $WORD >&2; pwd\none $two\nh...o\n~/a\n$ dshpin --bad  # exits 2"));
    assert!(!passes("$ false"));
    assert!(!passes("$ echo one two\none"));
    assert!(!passes("$ echo one; echo two\ntwo\none"));
}
