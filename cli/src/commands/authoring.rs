//! `dshpin new`, `pack`, `publish` and `search`.

use std::path::PathBuf;

use base::{Result, files};
use clap::Args;
use installer::Context;
use serde_json::json;
use tasks::author::{self, Features, PackOptions, Packed, PublishOptions};

use super::NetworkArgs;
use crate::output::{self, BOLD, DIM, PLAIN, Text};

#[derive(Args)]
#[command(after_help = "Example:\n  dshpin new my-tool --name @me/my-tool --typescript")]
pub struct New {
    /// A folder that is missing or empty
    dir: PathBuf,
    /// The package's name; by default, the folder's
    #[arg(long, value_name = "PACKAGE")]
    name: Option<String>,
    /// Write it in TypeScript, with a build
    #[arg(long)]
    typescript: bool,
    /// Add a script for the web page, and a test that runs in CI
    #[arg(long)]
    client: bool,
}

impl New {
    pub fn run(self, context: &Context) -> Result<()> {
        let dir = files::absolute(&self.dir)?;
        let from_folder =
            || dir.file_name().unwrap_or_default().to_string_lossy().to_lowercase().replace(' ', "-");
        let name = self.name.unwrap_or_else(from_folder);
        let mut text = Text::default();
        let features = Features { typescript: self.typescript, client: self.client };
        for file in author::scaffold(context, &dir, &name, features)? {
            text.line(PLAIN, self.dir.join(file.strip_prefix(&dir).unwrap_or(&file)).display());
        }
        text.print()?;
        let shown = if self.dir.is_absolute() || self.dir.starts_with(".") {
            self.dir
        } else {
            PathBuf::from(".").join(self.dir)
        };
        let shown = output::remedies::quoted(&shown.to_string_lossy());
        let call = format!(r#"--call {} "{{name: Ada}}""#, author::tool_name(&name));
        context.reporter.note(&format!("run it with `dshpin try {shown} {call}`"));
        if self.client {
            context.reporter.note(&format!("see it in the page with `dshpin try {shown} --profile web`"));
        }
        Ok(())
    }
}

#[derive(Args)]
struct Packing {
    /// The package's folder
    #[arg(default_value = ".", value_parser = super::absolute)]
    dir: PathBuf,
    /// Do everything but write or upload
    #[arg(long)]
    dry_run: bool,
    /// Run none of the package's scripts
    #[arg(long)]
    ignore_scripts: bool,
    /// Fail on warnings too
    #[arg(long)]
    strict: bool,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
}

impl Packing {
    fn options(&self) -> PackOptions {
        PackOptions { ignore_scripts: self.ignore_scripts, strict: self.strict }
    }

    /// Lists the contents, and ends with `outcome`, or as JSON with the fields of `more`.
    fn show(&self, packed: &Packed, outcome: &str, more: &[(&str, &str)]) -> Result<()> {
        if self.json {
            let files: Vec<_> = packed
                .contents
                .files
                .iter()
                .map(|file| json!({ "path": file.path, "size": file.size }))
                .collect();
            let mut summary = json!({
                "name": packed.name,
                "version": packed.version,
                "filename": packed.file_name(),
                "size": packed.tarball.len(),
                "integrity": packed.integrity(),
                "files": files,
            });
            more.iter().for_each(|(key, value)| summary[key] = json!(value));
            return output::print_json(&summary);
        }
        let mut text = Text::default();
        packed.contents.files.iter().for_each(|file| {
            _ = text.add(DIM, format!("{:>9}  ", output::size(file.size))).line(PLAIN, &file.path)
        });
        text.line(BOLD, outcome).print()
    }
}

#[derive(Args)]
#[command(after_help = "Example:\n  dshpin pack ./my-tool")]
pub struct Pack {
    #[command(flatten)]
    packing: Packing,
    /// Where to write the tarball
    #[arg(long, value_name = "DIR", default_value = ".")]
    pack_destination: PathBuf,
}

impl Pack {
    pub fn run(self, context: &Context) -> Result<()> {
        let Packing { dir, dry_run, .. } = &self.packing;
        let file = |packed: &Packed| files::clean(self.pack_destination.join(packed.file_name()));
        let keep = |packed: &Packed| {
            if *dry_run {
                Ok(())
            } else {
                Ok(files::write_durable(&files::absolute(file(packed))?, &packed.tarball)?)
            }
        };
        let packed = author::pack(context, dir, self.packing.options(), keep)?;
        self.packing.show(&packed, &file(&packed).to_string_lossy(), &[])
    }
}

#[derive(Args)]
#[command(
    after_help = "Examples:\n  dshpin publish --dry-run\n  dshpin publish ./my-tool --access public --tag next"
)]
pub struct Publish {
    #[command(flatten)]
    packing: Packing,
    /// The dist-tag; by default, latest
    #[arg(long)]
    tag: Option<String>,
    /// Who may install a scoped package
    #[arg(long, value_parser = ["public", "restricted"])]
    access: Option<String>,
    /// A one-time password
    #[arg(long, value_name = "CODE")]
    otp: Option<String>,
    /// Publish here, whatever .npmrc and publishConfig say
    #[arg(long, value_name = "URL")]
    registry: Option<String>,
    #[command(flatten)]
    trial: super::change::TrialArgs,
}

impl Publish {
    pub fn run(self, mut context: Context) -> Result<()> {
        let Self { packing, tag, access, otp, registry, trial } = self;
        let trial = trial.kind(packing.dry_run || packing.ignore_scripts);
        context.registry_url = registry;
        let options =
            PublishOptions { pack: packing.options(), tag, access, otp, dry_run: packing.dry_run, trial };
        let author::Published { packed, registry, tag } = author::publish(&context, &packing.dir, &options)?;
        let verb = if packing.dry_run { "would publish" } else { "published" };
        let outcome = format!("{verb} {} {} as {tag} to {registry}", packed.name, packed.version);
        packing.show(&packed, &outcome, &[("tag", &tag), ("registry", &registry)])
    }
}

#[derive(Args)]
#[command(after_help = "Example:\n  dshpin search memory")]
pub struct Search {
    /// With none, lists bundles of all kinds
    words: Vec<String>,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    network: NetworkArgs,
}

impl Search {
    pub fn run(self, context: Context) -> Result<()> {
        let context = self.network.apply(context);
        let hits = author::search(&context, &self.words.join(" "))?;
        if hits.is_empty() {
            context.reporter.note("no bundle matches");
        }
        output::show(&hits, self.json, |text, hits| {
            for hit in hits {
                text.add(BOLD, &hit.name).line(
                    PLAIN,
                    hit.version.as_ref().map(|version| format!(" {version}")).unwrap_or_default(),
                );
                if !hit.description.is_empty() {
                    text.wrapped(PLAIN, 2, &hit.description);
                }
                if let Some(spec) = &hit.spec {
                    text.line(output::DIM, format!("  add: {spec}"));
                }
            }
        })
    }
}
