//! GitHub's Markdown, in which users' text stays text.
//!
//! A backslash would stop markup, but not a mention, a link to an issue or an emoji. A code span stops all.

/// A comment may have 65,536 characters in all.
const LONGEST_CODE: usize = 300;

/// `text` has no line break.
pub fn code(text: &str) -> String {
    let cut = text.char_indices().nth(LONGEST_CODE).map(|(at, _)| format!("{}…", &text[..at]));
    let text = cut.as_deref().unwrap_or(text);
    let fence =
        "`".repeat(text.split(|character| character != '`').map(str::len).max().unwrap_or(0) + 1);
    match text {
        _ if text.trim().is_empty() => String::new(),
        _ if text.starts_with(['`', ' ']) || text.ends_with(['`', ' ']) => {
            format!("{fence} {text} {fence}")
        }
        _ => format!("{fence}{text}{fence}"),
    }
}

/// Only the words that could mean something become code.
pub fn prose(text: &str) -> String {
    let word = |(index, word): (usize, &str)| {
        let starts_block = index == 0
            && word
                .trim_start_matches(|digit: char| digit.is_ascii_digit())
                .chars()
                .all(|mark| "-+=.)".contains(mark));
        let is_plain = word.bytes().all(|byte| {
            !byte.is_ascii() || byte.is_ascii_alphanumeric() || b"%(),.;:'\"?+-=/".contains(&byte)
        }) && !word.trim_end_matches(':').contains(':')
            && !["www.", "gh-"].iter().any(|start| word.to_ascii_lowercase().contains(start));
        let is_number = word.bytes().all(|byte| byte.is_ascii_digit());
        let is_comparison = index > 0 && ["<=", "<"].contains(&word);
        if is_comparison || is_plain && (!starts_block || is_number) {
            word.into()
        } else {
            code(word)
        }
    };
    text.split(' ')
        .filter(|word| !word.is_empty())
        .enumerate()
        .map(word)
        .collect::<Vec<_>>()
        .join(" ")
}

/// A bar would end the cell, even inside a code span.
pub fn row(cells: impl Iterator<Item = String>) -> String {
    cells.fold("|".into(), |row, cell| format!("{row} {} |", cell.replace('|', "\\|")))
}
