mod compose;
mod diff;
mod edit;
mod explain;
mod format_1;
mod layer;
mod limits;
mod rules;
mod secrets;
mod yaml;

use std::path::Path;

use dshpin_layers::{Dialect, Layer, Tree, Value};

fn file() -> &'static Path {
    Path::new("patch.yml")
}

fn value(text: &str) -> Value {
    dshpin_layers::yaml::parse(text, file()).unwrap()
}

fn read(bytes: impl AsRef<[u8]>) -> base::Result<Layer> {
    Layer::parse("patch", file(), bytes.as_ref(), Dialect::default())
}

/// Layers labelled `1`, `2` and so on.
fn layers(texts: &[&str]) -> Vec<Layer> {
    let parse = |(text, number): (&&str, u32)| {
        Layer::parse(number.to_string(), file(), text.as_bytes(), Dialect::default())
    };
    texts.iter().zip(1..).map(parse).collect::<Result<_, _>>().unwrap()
}

fn tree(texts: &[&str]) -> Tree {
    dshpin_layers::compose(&layers(texts), Dialect::default())
}
