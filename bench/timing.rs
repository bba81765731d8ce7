//! Running contenders in turn, and printing their medians.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};
use std::time::Instant;

use crate::family;
use crate::support::Run;

/// A child's peak memory starts at its parent's, so each command is started by a fresh, small
/// copy of this program.
pub const MEASURE: &str = "--measure";
/// Set on a command that stays up: the clock stops at a line that holds this text.
pub const UNTIL: &str = "BENCH_UNTIL";

/// A program's name, and what makes ready for one run of it and returns the command to time.
pub type Contender<'a> = (&'a str, &'a dyn Fn() -> Command);

#[derive(Clone, Copy)]
pub struct Cost {
    pub milliseconds: f64,
    /// User and system time, on all cores.
    pub cpu_milliseconds: f64,
    pub megabytes: f64,
}

pub fn measure_here(words: &[String]) {
    let until = std::env::var(UNTIL).ok();
    let mut command = Command::new(&words[0]);
    command.args(&words[1..]).stdout(Stdio::piped());
    family::adopt();
    let started = Instant::now();
    let mut child = command.spawn().unwrap();
    let mut lines = BufReader::new(child.stdout.take().unwrap()).lines().map_while(Result::ok);
    let came_up = lines.any(|line| until.as_ref().is_some_and(|piece| line.contains(piece)));
    let up_after = came_up.then(|| started.elapsed());
    if came_up {
        child.kill().unwrap();
    }
    let status = child.wait().unwrap();
    let elapsed = up_after.unwrap_or(started.elapsed());
    assert!(if until.is_some() { came_up } else { status.success() }, "{words:?} failed");
    let (cpu_milliseconds, megabytes) = family::usage();
    println!("{} {cpu_milliseconds} {megabytes}", elapsed.as_secs_f64() * 1e3);
}

/// A virtual machine may get each page from its host on first use, which at random doubles the time of
/// whoever writes much. Pages that were just freed are used first.
pub fn warm_memory() {
    Command::new("sync").finish().ok();
    std::hint::black_box(vec![1u8; 2 << 30]);
}

/// A shell script in which `"$0" "$@"` stands for the command.
pub fn in_shell(command: &Command, script: &str) -> Command {
    let mut shell = Command::new("sh");
    shell.args(["-c", script]);
    through(shell, command)
}

/// Has `launcher` take a command as its last arguments, in that command's folder and environment.
fn through(mut launcher: Command, command: &Command) -> Command {
    launcher.arg(command.get_program()).args(command.get_args());
    launcher.current_dir(command.get_current_dir().unwrap());
    for (name, value) in command.get_envs() {
        match value {
            Some(value) => launcher.env(name, value),
            None => launcher.env_remove(name),
        };
    }
    launcher
}

fn measure(command: &Command) -> Cost {
    let mut launcher = Command::new(std::env::current_exe().unwrap());
    launcher.arg(MEASURE);
    // No run should pay for writing out the files of the one before.
    Command::new("sync").finish().ok();
    let output = through(launcher, command).finish().ok().stdout;
    let figures: Vec<f64> = output.split_whitespace().map(|figure| figure.parse().unwrap()).collect();
    Cost { milliseconds: figures[0], cpu_milliseconds: figures[1], megabytes: figures[2] }
}

/// Each contender's medians over `runs` rounds, after one round that warms the caches.
pub fn medians(runs: usize, contenders: &[Contender]) -> Vec<Cost> {
    let runs = std::env::var("BENCH_RUNS").map_or(runs, |text| text.parse().unwrap());
    let round = |_| contenders.iter().map(|(_, prepare)| measure(&prepare())).collect::<Vec<_>>();
    let rounds: Vec<_> = (0..=runs).map(round).collect();
    let median = |index: usize, figure: fn(Cost) -> f64| {
        let mut figures: Vec<_> = rounds[1..].iter().map(|round| figure(round[index])).collect();
        figures.sort_by(f64::total_cmp);
        figures[runs / 2]
    };
    let cost = |index| Cost {
        milliseconds: median(index, |cost| cost.milliseconds),
        cpu_milliseconds: median(index, |cost| cost.cpu_milliseconds),
        megabytes: median(index, |cost| cost.megabytes),
    };
    (0..contenders.len()).map(cost).collect()
}

pub fn heading(columns: &[&str]) {
    println!("| {} |\n|{}", columns.join(" | "), "---|".repeat(columns.len()));
}

/// Prints a table row: the first contender, and how many times longer each of the others takes.
pub fn compare(work: &str, runs: usize, contenders: &[Contender]) {
    let costs = medians(runs, contenders);
    let peers = contenders.iter().zip(&costs).skip(1).map(|((name, _), cost)| {
        format!("**{:.2}x** {name} ({cost})", cost.milliseconds / costs[0].milliseconds)
    });
    println!("| {work} | {} | {} |", costs[0], peers.collect::<Vec<_>>().join("; "));
}

impl std::fmt::Display for Cost {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let decimals = usize::from(self.milliseconds < 100.0);
        let Self { milliseconds, cpu_milliseconds, megabytes } = self;
        write!(f, "{milliseconds:.decimals$} ms, {cpu_milliseconds:.decimals$} of CPU, {megabytes:.0} MB")
    }
}
