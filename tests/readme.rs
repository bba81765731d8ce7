//! The tour in both READMEs, as it is written.

use crate::support::*;

#[test]
#[ignore = "needs Node 24 and the real host"]
fn the_tour_runs_as_written() {
    for page in ["README.md", "README.zh.md"] {
        let mut sandbox = Sandbox::mirroring();
        sandbox.store = tools::cache().join("store");
        base::files::copy_folder(&fixture(""), &sandbox.root.join("fixtures"), &|_| true).unwrap();
        Guide::read(page).run(&sandbox);
    }
}
