//! A URL without its credentials, query, fragment and ids.

use bstr::ByteSlice;

use super::{ELLIPSIS, words::is_words};
use crate::Text;

pub const MAX_URL_BYTES: usize = 1024;
const MAX_HOST_BYTES: usize = 260;
pub(super) const MASK: &[u8] = b"{id}";

const WORDS_WITH_DIGITS: [&str; 47] = [
    "2d",
    "2fa",
    "3d",
    "3ds",
    "3ds2",
    "a11y",
    "auth0",
    "b2b",
    "b2c",
    "base64",
    "e2e",
    "ec2",
    "fido2",
    "ga4",
    "h5p",
    "html5",
    "http2",
    "i18n",
    "ipv4",
    "ipv6",
    "k8s",
    "l10n",
    "m3u8",
    "md5",
    "mp3",
    "mp4",
    "neo4j",
    "o365",
    "oauth1",
    "oauth2",
    "office365",
    "p2p",
    "psd2",
    "route53",
    "s3",
    "saml2",
    "sha1",
    "sha256",
    "sha512",
    "typo3",
    "typo3conf",
    "typo3temp",
    "u2f",
    "utf8",
    "w3c",
    "web3",
    "x509",
];
const FILE_TYPES: [&str; 18] = [
    "css", "csv", "gif", "gz", "htm", "html", "jpeg", "jpg", "js", "json", "pdf", "php", "png",
    "svg", "txt", "webp", "xml", "zip",
];

/// Takes an absolute URL, one without a scheme as curl does, or a request target (`/user/12?x=1`).
pub fn url(url: &[u8]) -> Text {
    let url = url.trim_ascii();
    let (scheme, rest) = url.split_at(scheme_length(url).unwrap_or(0));
    let (authority, rest) = rest.split_at(rest.find_byteset(b"/?#").unwrap_or(rest.len()));
    let mut out = Vec::with_capacity(url.len().min(128));
    out.extend(scheme.iter().map(u8::to_ascii_lowercase));
    let Some(host) = host_and_port(authority, rest) else {
        out.extend_from_slice(ELLIPSIS);
        return out.into();
    };
    out.extend(host.iter().map(u8::to_ascii_lowercase));
    let path = &rest[..rest.find_byteset(b"?#").unwrap_or(rest.len())];
    for part in path.split(|&byte| byte == b'/').skip(1) {
        out.push(b'/');
        let start = out.len();
        write_path_part(part, &mut out);
        if part == ELLIPSIS || out.len() + 1 + ELLIPSIS.len() > MAX_URL_BYTES {
            out.truncate(start);
            out.extend_from_slice(ELLIPSIS);
            break;
        }
    }
    out.into()
}

/// The length of a leading `scheme://`.
pub(super) fn scheme_length(url: &[u8]) -> Option<usize> {
    let in_scheme = |byte: &&u8| byte.is_ascii_alphanumeric() || b"+-.".contains(byte);
    let length = url.iter().take(32).take_while(in_scheme).count();
    (length > 0 && url[length..].starts_with(b"://")).then_some(length + 3)
}

/// `None` where the text may be part of a password, whose `/`, `?` or `#` was not escaped.
fn host_and_port<'a>(authority: &'a [u8], rest: &[u8]) -> Option<&'a [u8]> {
    let address = authority.rsplit_str("@").next()?;
    let (host, port) = match address.rsplit_once_str(":") {
        Some((host, port)) if !address.ends_with(b"]") => (host, Some(port)),
        _ => (address, None),
    };
    let valid_host = match host {
        [b'[', ipv6 @ .., b']'] => ipv6.iter().all(|b| b.is_ascii_hexdigit() || b":.".contains(b)),
        _ => host.iter().all(|b| b.is_ascii_alphanumeric() || b"-._*".contains(b) || *b >= 0x80),
    };
    let valid_port =
        port.is_none_or(|port| matches!(port.len(), 1..=5) && port.iter().all(u8::is_ascii_digit));
    let may_be_login = address.len() < authority.len()
        || !host.is_empty() && host != b"localhost" && host.find_byteset(b".[").is_none();
    let doubtful = may_be_login && rest.contains(&b'@');
    (valid_host && valid_port && !doubtful && address.len() <= MAX_HOST_BYTES).then_some(address)
}

fn write_path_part(part: &[u8], out: &mut Vec<u8>) {
    // What follows a semicolon is a parameter, such as a session id.
    let part = &part[..part.find_byte(b';').unwrap_or(part.len())];
    let (stem, file_type) = match part.rfind_byte(b'.') {
        Some(dot) if is_one_of(&FILE_TYPES, &part[dot + 1..]) => part.split_at(dot),
        _ => (part, &[][..]),
    };
    out.extend_from_slice(if is_plain(stem) { stem } else { MASK });
    out.extend_from_slice(file_type);
}

/// It looks like a programmer's word, and not like an id.
pub(super) fn is_plain(part: &[u8]) -> bool {
    is_words(part) || is_version(part) || is_one_of(&WORDS_WITH_DIGITS, part)
}

fn is_one_of(words: &[&str], text: &[u8]) -> bool {
    words.iter().any(|word| word.as_bytes().eq_ignore_ascii_case(text))
}

/// `v2` or `v1.1`.
fn is_version(text: &[u8]) -> bool {
    let [b'v' | b'V', number @ ..] = text else { return false };
    let is_small = |part: &[u8]| matches!(part.len(), 1 | 2) && part.iter().all(u8::is_ascii_digit);
    number.splitn_str(2, ".").all(is_small)
}
