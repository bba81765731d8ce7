//! Times whole commands beside bun, pnpm and the official dsh. See docs/performance.md.
//!
//! `cargo bench` runs everything, and `cargo bench -- hosts scale` only the parts named.
//! `BENCH_RUNS` sets how often each command is timed, and `BENCH_PLUGINS` lists folders of plugins to boot with.

#![expect(clippy::print_stdout, reason = "the results are the point")]

mod boots;
mod changes;
mod family;
mod hosts;
mod lab;
mod reading;
mod scale;
#[allow(dead_code, unused_imports, reason = "the tests use the rest")]
#[path = "../tests/support/mod.rs"]
mod support;
mod timing;

use lab::Lab;

type Part = (&'static str, fn(&Lab));

const PARTS: [Part; 7] = [
    ("boots", boots::run),
    ("hosts", hosts::run_nearby),
    ("latency", hosts::run_far_away),
    ("changes", changes::run),
    ("reading", reading::run),
    ("scale", scale::run),
    ("trials", scale::run_trials),
];

fn main() {
    let arguments: Vec<_> = std::env::args().skip(1).filter(|argument| argument != "--bench").collect();
    if let Some(([flag], command)) = arguments.split_first_chunk()
        && flag == timing::MEASURE
    {
        return timing::measure_here(command);
    }
    for (name, run) in PARTS {
        if arguments.is_empty() || arguments.iter().any(|wanted| wanted == name) {
            println!("\n## {name}\n");
            run(&Lab::new());
        }
    }
}
