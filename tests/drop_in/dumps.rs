//! Generated layers, dumped by dshpin and by the official dsh.

use fastrand::Rng;

use crate::support::*;

const SEEDS: u64 = 40;
/// As they are written in YAML.
const SCALARS: &str = "0 -0 1 -17 +5 007 0o17 0x1F 0b101 1_000 1.0 1.50 -.5 1e3 1E-7 1e21 6.02e+23 123456789012345678901234 \
    0.000001 .inf -.Inf .nan 1:30 2026-01-01 true False NULL null ~ yes no on Off y <<  = a.b a:b a#b -a ?a 中文 '' \"\" [] {}";
const PIECES: [&str; 48] = [
    "a",
    "Z",
    "word ",
    "0",
    "1.5",
    "e3",
    "0x",
    " ",
    "  ",
    "\n",
    "\n\n",
    "\t",
    "\r",
    ":",
    ": ",
    "#",
    " #",
    "-",
    "- ",
    "?",
    "'",
    "\"",
    "\\",
    "!",
    "&",
    "*",
    "|",
    ">",
    "%",
    "@",
    "`",
    ",",
    "[",
    "}",
    "---",
    "...",
    "true",
    "null",
    "é",
    "中",
    "😀",
    "\u{85}",
    "\u{a0}",
    "\u{2028}",
    "\u{feff}",
    "\u{1b}",
    "\u{7f}",
    "a rather long run of words that has to be folded somewhere ",
];
const EXPRESSIONS: [&str; 5] = ["ctx.ready", "process.env.A ?? 'b'", "a ? {b: 1} : 2", "`x${y}`\n+ z", "1"];

struct Generator(Rng);

impl Generator {
    fn text(&mut self) -> String {
        let length = self.0.choice([1, 1, 2, 3, 5, 12, 30]).unwrap();
        let text: String = (0..length).map(|_| self.0.choice(PIECES).unwrap()).collect();
        let escape = |c: char| match c {
            '"' | '\\' => format!("\\{c}"),
            ' '..='~' | '中' | '😀' => c.to_string(),
            _ => format!("\\u{:04x}", c as u32),
        };
        format!("\"{}\"", text.chars().map(escape).collect::<String>())
    }

    fn scalar(&mut self) -> &'static str {
        self.0.choice(SCALARS.split_whitespace().collect::<Vec<_>>()).unwrap()
    }

    fn value(&mut self, depth: u8) -> String {
        match self.0.u8(..if depth == 0 { 8 } else { 11 }) {
            0..3 => self.text(),
            3..6 => self.scalar().to_owned(),
            6 => format!("'{}'", self.scalar().replace('\'', "")),
            7 => format!("!!js {}", json!(self.0.choice(EXPRESSIONS).unwrap())),
            8 => format!("[{}]", self.several(3, |this| this.value(depth - 1)).join(", ")),
            _ => self.map(depth - 1),
        }
    }

    fn map(&mut self, depth: u8) -> String {
        let key = |this: &mut Self| match this.0.u8(..4) {
            0 => this.text(),
            1 => format!("\"{}\"", this.scalar().replace('"', "")),
            2 => format!("\"{}\"", this.0.u8(..20)),
            _ => format!("\"key{}\"", this.0.u8(..4)),
        };
        let mut seen = std::collections::HashSet::new();
        let keys = self.several(5, key).into_iter().filter(|key| seen.insert(key.clone()));
        format!(
            "{{{}}}",
            keys.map(|key| format!("? {key} : {}", self.value(depth))).collect::<Vec<_>>().join(", ")
        )
    }

    fn row(&mut self, depth: u8) -> String {
        let id = self.0.u8(..12);
        if depth > 0 && self.0.u8(..4) == 0 {
            return format!(
                "{{id: r{id}, name: 'cordis:group', group: true, config: {}}}",
                self.rows(depth - 1)
            );
        }
        format!("{{id: r{id}, name: p{}, config: {}}}", self.0.u8(..2), self.map(2))
    }

    fn rows(&mut self, depth: u8) -> String {
        format!("[{}]", self.several(4, |this| this.row(depth)).join(", "))
    }

    fn layer(&mut self) -> String {
        let entry = |this: &mut Self| {
            let id = this.0.u8(..14);
            match this.0.u8(..9) {
                0..3 => format!("- insert: {}\n", this.rows(2)),
                3 => format!("- id: r{id}\n  insert: {}\n", this.rows(1)),
                4 => format!("- id: r{id}\n  disabled: {}\n", this.value(0)),
                5 => format!("- id: r{id}\n  name: p0\n  inject: [a]\n"),
                6 => format!("- id: r{id}\n  config: {}\n", this.rows(0)),
                7 => "- config: {}\n".to_owned(),
                _ => format!(
                    "- id: r{id}\n  note: |+\n    a\n     b\n\n  more: >-\n    c\n    d\n  config: {}\n",
                    this.map(2)
                ),
            }
        };
        entry(self) + &self.several(12, entry).concat()
    }

    fn several(&mut self, most: u8, make: impl Fn(&mut Self) -> String) -> Vec<String> {
        (0..self.0.u8(..=most)).map(|_| make(self)).collect()
    }
}

#[test]
#[ignore = "needs Node 24 and the real host"]
fn generated_layers_dump_as_in_the_official_dsh() {
    let sandbox = Sandbox::new();
    sandbox.write(sandbox.web("package.json"), r#"{"dsh": {"profile": {"bundles": []}}}"#);
    let line = "web --patch one.yml --patch two.yml --dump-config";
    for seed in 0..SEEDS {
        let mut generator = Generator(Rng::with_seed(seed));
        for file in [".dsh/profiles/web/cordis.patch.yml", ".dsh/cordis.patch.yml", "one.yml", "two.yml"] {
            sandbox.write(file, generator.layer());
        }
        let (ours, official) = (sandbox.run(line).ok(), tools::official_dsh(&sandbox, line).finish().ok());
        for (ours, official) in [(ours.stdout, official.stdout), (ours.stderr, official.stderr)] {
            let difference = ours.lines().zip(official.lines()).find(|(a, b)| a != b);
            assert!(ours == official, "seed {seed}: {difference:#?}");
        }
    }
}
