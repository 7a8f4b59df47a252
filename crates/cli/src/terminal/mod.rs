//! What people read. Data goes to stdout and status to stderr.

mod markdown;
mod page;
mod progress;
mod table;

use std::{fmt::Display, io::Write};

use anstyle::{AnsiColor, Style};
pub use page::{Page, print_json};
pub use progress::Progress;
pub use table::{Cell, Column, Table};

pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
pub const ACCENT: Style = AnsiColor::Cyan.on_default();
pub const BAD: Style = AnsiColor::Red.on_default().bold();
pub const GOOD: Style = AnsiColor::Green.on_default().bold();
pub const CAUTION: Style = AnsiColor::Yellow.on_default().bold();

/// Text that is safe on one line of a terminal: what could move the cursor or reorder the line
/// is written as an escape, such as `\n` or `\u{1b}`.
pub fn printable(text: impl Display) -> String {
    let text = text.to_string();
    if !text.contains(is_unprintable) {
        return text;
    }
    let mut safe = String::new();
    for character in text.chars() {
        if is_unprintable(character) {
            safe.extend(character.escape_default());
        } else {
            safe.push(character);
        }
    }
    safe
}

fn is_unprintable(character: char) -> bool {
    character.is_control()
        || matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}')
}

pub fn error(message: impl Display) {
    say(format_args!("{BAD}error:{BAD:#} {}", printable(message)));
}

pub fn warning(message: impl Display) {
    say(format_args!("{CAUTION}warning:{CAUTION:#} {}", printable(message)));
}

pub fn status(message: impl Display) {
    say(printable(message));
}

fn say(line: impl Display) {
    // With stderr gone there is nobody left to tell.
    let _ = writeln!(anstream::stderr(), "{line}");
}
