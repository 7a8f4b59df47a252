//! How well random tokens in a URL's path are told from words. `--nocapture` prints the figures,
//! and `TOKENS` sets how many are drawn for each alphabet and length.

use fastrand::Rng;
use xhprof_profile::sanitize::url;

const LOWER: &str = "abcdefghijklmnopqrstuvwxyz";
const UPPER: &str = "ABCDEFGHIJKLMNOPQRSTUVWXYZ";
const DIGITS: &str = "0123456789";
const ALPHABETS: [(&str, &[&str]); 9] = [
    ("lower case", &[LOWER]),
    ("upper case", &[UPPER]),
    ("mixed case", &[LOWER, UPPER]),
    ("base36", &[LOWER, DIGITS]),
    ("base62", &[LOWER, UPPER, DIGITS]),
    ("base64url", &[LOWER, UPPER, DIGITS, "-_"]),
    ("hex", &["abcdef", DIGITS]),
    ("base32", &[UPPER, "234567"]),
    ("lower-case base32", &[LOWER, "234567"]),
];

fn is_kept(part: &str) -> bool {
    let path = format!("/{part}");
    *url(path.as_bytes()) == *path.as_bytes()
}

fn token(rng: &mut Rng, alphabet: &str, length: usize) -> String {
    (0..length).map(|_| char::from(alphabet.as_bytes()[rng.usize(..alphabet.len())])).collect()
}

#[test]
fn random_tokens_are_masked() {
    let asked = std::env::var("TOKENS").ok().map(|count| count.parse().unwrap());
    let mut rng = Rng::with_seed(1);
    for (name, alphabet) in ALPHABETS {
        let alphabet = alphabet.concat();
        let mut shares = Vec::new();
        for length in 6..=64 {
            let count = asked.unwrap_or(if length <= 12 { 10_000 } else { 300 });
            let masked = (0..count)
                .filter(|n| !is_kept(&(token(&mut rng, &alphabet, length) + ["", ".pdf"][n % 2])));
            let share = 100.0 * masked.count() as f64 / count as f64;
            assert!(share >= if length < 8 { 90.0 } else { 99.0 }, "{name}, {length}: {share}%");
            shares.push(share);
        }
        let rest = shares[3..].iter().copied().fold(100.0, f64::min);
        println!("{name}: 6 to 8 characters {:.2?}, more {rest:.2} at worst", &shares[..3]);
    }
}

#[test]
fn a_token_beside_words_is_masked() {
    for part in ["reset-xkqzvbtr", "xkqzvbtr.docx", "invoice_qhzmwkfyrtplxcvb.pdf", "aZ-qx_Kw"] {
        assert!(!is_kept(part), "{part}");
    }
}

/// `letters.py` leaves these words out of what it counts.
#[test]
fn route_words_stay() {
    let words: Vec<_> = include_str!("route-words.txt").split_whitespace().collect();
    let masked: Vec<_> = words.iter().filter(|word| !is_kept(word)).collect();
    println!("{} of {} are masked: {masked:?}", masked.len(), words.len());
    assert!(masked.len() * 100 <= words.len(), "{masked:?}");
    assert!(words[..20].iter().all(|word| is_kept(word)), "{masked:?}");
}

#[test]
fn product_words_stay_but_only_whole() {
    for word in
        "typo3 b2b B2C p2p e2e a11y 3ds 3d mp3 mp4 h5p utf8 ga4 auth0 web3 x509 sha1".split(' ')
    {
        assert!(is_kept(word) && !is_kept(&format!("{word}7")), "{word}");
    }
}

/// The rule that needs no letter statistics. They may only add to what it masks.
fn plain_rule_keeps(text: &[u8]) -> bool {
    let is_word = |word: &[u8]| {
        let capitals = word.iter().filter(|byte| byte.is_ascii_uppercase()).count();
        let is_hex = word.len() >= 8 && word.iter().all(u8::is_ascii_hexdigit);
        let is_random = match capitals {
            0 => word.len() >= 20,
            _ => word.len() >= 8 && capitals * 3 > word.len() || word.len() >= 32,
        };
        word.iter().all(u8::is_ascii_alphabetic) && !is_hex && !is_random
    };
    text.len() <= 64 && text.split(|byte| b"-_.~{}".contains(byte)).all(is_word)
}

#[test]
fn what_the_plain_rule_masks_is_masked() {
    let pieces = [
        "order",
        "User",
        "ADMIN",
        "dead",
        "face",
        "international",
        "e",
        "A",
        "-",
        "_",
        ".",
        "~",
        "{",
        "}",
        "7",
        "%20",
        "é",
        "@",
        "+",
    ];
    let mut rng = Rng::with_seed(2);
    for _ in 0..50_000 {
        let (length, alphabet) = (rng.usize(6..=24), ALPHABETS[rng.usize(..ALPHABETS.len())].1);
        let wordy: String =
            (0..rng.usize(1..12)).map(|_| pieces[rng.usize(..pieces.len())]).collect();
        for part in [wordy, token(&mut rng, &alphabet.concat(), length)] {
            assert!(plain_rule_keeps(part.as_bytes()) || !is_kept(&part), "{part}");
        }
    }
}
