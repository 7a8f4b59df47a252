//! A cache's key without its ids.

use bstr::ByteSlice;

use super::{
    ELLIPSIS,
    url::{MASK, is_plain},
};
use crate::Text;

const MAX_PARTS: usize = 8;

/// The parts between colons stay only where each piece of them would stay in a URL's path.
pub fn key(key: &[u8]) -> Text {
    // What follows these may be a query or a login, and neither is made of harmless parts.
    let end = key.find_byteset(b"?#;=@").into_iter().chain(key.find("://")).min();
    let end = end.map(|at| if key[at] == b'@' { 0 } else { at });
    let known =
        end.map_or(key, |at| &key[..key[..at].rfind_byte(b':').map_or(0, |colon| colon + 1)]);
    let mut parts: Vec<&[u8]> = known.splitn_str(MAX_PARTS + 1, ":").collect();
    if parts.len() > MAX_PARTS || end.is_some() {
        let last = parts.len() - 1;
        parts[last] = ELLIPSIS;
    }
    // The groups of an IPv6 or a MAC address are too short to tell from words.
    let is_hex = |part: &[u8]| part.iter().all(u8::is_ascii_hexdigit);
    let is_address = parts.iter().filter(|part| part.len() <= 4 && is_hex(part)).count() > 2;
    for part in &mut parts {
        let stays = part.len() <= 64 && part.split_str("/").all(is_plain);
        if *part != ELLIPSIS && (!stays || is_address && is_hex(part)) {
            *part = MASK;
        }
    }
    parts.join(&b':').into()
}
