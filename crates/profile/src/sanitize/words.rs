//! Tells words from random letters in a part of a URL's path.

/// For each three letters, how much likelier the third is after the first two in a word than at
/// random, in quarters of a bit. Letter 0 is a word's start or end. `scripts/letter-table.py` derives
/// it from public word lists, and names them.
static LETTERS: &[u8; 27 * 27 * 27] = include_bytes!("letters.bin");

/// Fewer letters cannot be told from an abbreviation.
const FEWEST_JUDGED: usize = 6;

/// `wp-admin`, `getUserById` and `{slug}`, but no random letters.
pub(super) fn is_words(text: &[u8]) -> bool {
    if text.len() > 64 {
        return false;
    }
    let (mut letters, mut has_capitals) = (0, false);
    for word in words(text) {
        if !word.iter().all(u8::is_ascii_alphabetic) {
            return false;
        }
        let capitals = word.iter().filter(|byte| byte.is_ascii_uppercase()).count();
        if word.len() >= FEWEST_JUDGED && is_random(word, capitals) {
            return false;
        }
        letters += word.len();
        has_capitals |= capitals > 0;
    }
    // The `-` and `_` of base64url can split a token into pieces that are too short to judge.
    let may_be_split = has_capitals && (FEWEST_JUDGED..text.len()).contains(&letters);
    !may_be_split || words(text).map(score).sum::<i32>() >= 0
}

fn words(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split(|byte| matches!(byte, b'-' | b'_' | b'.' | b'~' | b'{' | b'}'))
        .filter(|word| !word.is_empty())
}

fn is_random(word: &[u8], capitals: usize) -> bool {
    let length = word.len();
    let is_hex = length >= 8 && word.iter().all(u8::is_ascii_hexdigit);
    let is_unlike_a_name = match capitals {
        0 => length >= 20,
        _ => length >= 8 && capitals * 3 > length || length >= 32,
    };
    // From eight letters on, at most about 0.7% of random tokens reach these scores.
    let least_score = match (capitals, length) {
        (0, 8..=11) => 15 - 4 * (length as i32 - 8),
        (_, 8..=12) => 5,
        _ => 0,
    };
    is_hex || is_unlike_a_name || score(word) < least_score
}

/// Above zero for letters that are likelier in words than at random. A capital after a small
/// letter starts another word.
fn score(letters: &[u8]) -> i32 {
    let odds = |context: usize, letter: usize| i32::from(LETTERS[context * 27 + letter] as i8);
    let (mut sum, mut context, mut previous) = (0, 0, 0_u8);
    for &byte in letters {
        if byte.is_ascii_uppercase() && previous.is_ascii_lowercase() {
            sum += odds(std::mem::take(&mut context), 0);
            previous = 0;
        }
        let letter = usize::from(byte & 31);
        sum += odds(context, letter);
        context = usize::from(previous & 31) * 27 + letter;
        previous = byte;
    }
    sum + odds(context, 0)
}
