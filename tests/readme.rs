//! The transcript in both READMEs, as it is written.

use crate::support::*;

const UNTIL_IT_SERVES: &str = "$ mkfifo ~/out; dshpin run --locked --no-open --port 0 > ~/out 2>&1 & sed '/^dsh web: /q' ~/out; kill $!";

#[test]
#[ignore = "needs Node 24 and the real host"]
fn the_transcript_runs_as_written() {
    for page in ["README.md", "README.zh.md"] {
        let mut sandbox = Sandbox::mirroring();
        sandbox.store = tools::cache().join("store");
        sandbox.write(".gitconfig", "[user]\nname = test\nemail = test@example.com\n");
        base::files::copy_folder(&fixture(""), &sandbox.root.join("fixtures"), &|_| true).unwrap();
        Guide::read(page).replace("$ dshpin run --locked", UNTIL_IT_SERVES).run(&sandbox);
    }
}
