//! Styled text in which nothing from a package or a file can act as a control sequence.

use std::fmt::{Display, Write as _};
use std::io::{self, Write};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use anstyle::{AnsiColor, Style};
use base::{Result, text};
use textwrap::core::display_width;

use super::progress::clear_progress;

pub const PLAIN: Style = Style::new();
pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
pub const RED: Style = AnsiColor::Red.on_default();
pub const GREEN: Style = AnsiColor::Green.on_default();
pub const YELLOW: Style = AnsiColor::Yellow.on_default();
pub const CYAN: Style = AnsiColor::Cyan.on_default();

pub const WIDTH: usize = 80;

static HAS_PRINTED: AtomicBool = AtomicBool::new(false);

#[derive(Default)]
pub struct Text(String);

impl Text {
    pub fn add(&mut self, style: Style, piece: impl Display) -> &mut Self {
        _ = write!(self.0, "{style}{}{style:#}", text::printable(&piece.to_string()));
        self
    }

    pub fn line(&mut self, style: Style, piece: impl Display) -> &mut Self {
        self.add(style, piece).end()
    }

    /// Text whose line breaks are meant. Anywhere else they are escaped.
    pub fn lines(&mut self, style: Style, text: &str) -> &mut Self {
        text.lines().fold(self, |all, line| all.line(style, line))
    }

    /// A message, which goes on in indented lines where it quotes a program's output.
    pub fn message(&mut self, message: impl Display) -> &mut Self {
        let message = message.to_string();
        let parts: Vec<_> = message.split("\n  ").map(text::printable).collect();
        self.lines(PLAIN, &parts.join("\n  "))
    }

    pub fn end(&mut self) -> &mut Self {
        self.0.push('\n');
        self
    }

    /// An indented line that goes on, further in, where it is too long.
    pub fn wrapped(&mut self, style: Style, indent: usize, piece: impl Display) -> &mut Self {
        let (first, others) = (" ".repeat(indent), " ".repeat(indent + 4));
        let options = textwrap::Options::new(WIDTH).initial_indent(&first).subsequent_indent(&others);
        let options = options.word_splitter(textwrap::WordSplitter::NoHyphenation);
        self.lines(style, &textwrap::fill(&text::printable(&piece.to_string()), options))
    }

    /// Aligned columns, the first in bold.
    pub fn table<const N: usize>(&mut self, rows: impl IntoIterator<Item = [String; N]>) -> &mut Self {
        let rows: Vec<_> =
            rows.into_iter().map(|row| row.map(|cell| text::printable(&cell).into_owned())).collect();
        let widths: [usize; N] = std::array::from_fn(|column| {
            rows.iter().map(|row| display_width(&row[column])).max().unwrap_or(0)
        });
        for row in &rows {
            let last = row.iter().rposition(|cell| !cell.is_empty()).unwrap_or(0);
            for (column, cell) in
                row.iter().enumerate().take(last + 1).filter(|(column, _)| widths[*column] > 0)
            {
                let padding = if column == last { 0 } else { widths[column] - display_width(cell) + 2 };
                self.add(if column == 0 { BOLD } else { PLAIN }, cell).add(PLAIN, " ".repeat(padding));
            }
            self.end();
        }
        self
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn print(&self) -> Result<()> {
        // Stripping colours piece by piece would write to a pipe in as many pieces.
        let mut styled = anstream::AutoStream::new(Vec::new(), anstream::AutoStream::choice(&io::stdout()));
        styled.write_all(self.0.as_bytes())?;
        write_out(&styled.into_inner())
    }

    pub fn print_aside(&self) {
        clear_progress();
        _ = anstream::stderr().write_all(self.0.as_bytes());
    }
}

pub fn print_line(line: impl Display) -> Result<()> {
    Text::default().lines(PLAIN, &format!("{line}\n")).print()
}

/// For output whose bytes are promised, such as a dump.
pub fn print_exact(content: &str) -> Result<()> {
    write_out(content.as_bytes())
}

pub fn has_printed() -> bool {
    HAS_PRINTED.load(Relaxed)
}

fn write_out(bytes: &[u8]) -> Result<()> {
    HAS_PRINTED.store(true, Relaxed);
    clear_progress();
    match io::stdout().write_all(bytes).and_then(|()| io::stdout().flush()) {
        // The reader, such as `head`, has all it wants.
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        outcome => Ok(outcome?),
    }
}

/// `1 row`, `2 rows`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

pub fn size(bytes: u64) -> String {
    match bytes {
        0..1_000 => format!("{bytes} B"),
        1_000..1_000_000 => format!("{:.1} kB", bytes as f64 / 1e3),
        _ => format!("{:.1} MB", bytes as f64 / 1e6),
    }
}
