use super::builds::building;
use super::repository::Repository;
use crate::support::*;

#[test]
#[ignore = "needs Node 24 and the real host"]
fn coming_from_dsh_runs_as_written() {
    let (sandbox, company) = (Sandbox::with_real_host(), Registry::start());
    sandbox.publish(Package::from_folder(&fixture("text-stats")));
    sandbox.publish(building("native-addon", &["postinstall"]));
    sandbox.publish(Package::bundle("screenshots", "1.0.0").dep("native-addon", "1"));
    company.publish(&Package::bundle("@acme/audit", "1.0.0"));
    company.intercept(|request| {
        let is_known = request.headers.get("authorization").is_some_and(|sent| sent == "Bearer your-token");
        (!is_known).then(|| Response::new(401, ""))
    });
    let repository = Repository::of(&sandbox, &Package::bundle("notes", "1.2.0"));
    repository.git("tag v1.2.0");

    Guide::read("docs/coming-from-dsh.md")
        .replace("https://npm.example.com/", &company.url)
        .replace("//npm.example.com/", company.url.trim_start_matches("http:"))
        .run(&sandbox);
}
