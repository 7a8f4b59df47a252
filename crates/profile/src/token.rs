//! Signed, expiring tokens that ask a server to profile one request.
//!
//! A token is `mode.flags.expiry.signature`: letters, digits and dots, which a header and a cookie
//! take as they are. The signature is Ed25519, so a server holds nothing that could make one.

use std::fmt;

use bstr::ByteSlice;
use ed25519_dalek::{Signature, Signer, SigningKey, VerifyingKey};

use crate::{Flags, Mode};

/// Keeps a secret key from passing for a public one in an INI file.
const SECRET_PREFIX: &str = "xhprof-secret-";
/// Keeps a signature made for another purpose from passing for a token.
const SIGNING_CONTEXT: &[u8] = b"xhprof trigger token 1\0";
const MAX_TOKEN_BYTES: usize = 200;

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    #[error("not a public key, which is the 64 hexadecimal digits that `xhprof token` prints")]
    NotPublicKey,
    #[error("this is the secret key, which must stay off servers; use its public key")]
    SecretForPublic,
    #[error("not a secret key, which starts with {SECRET_PREFIX} and has 64 hexadecimal digits")]
    NotSecretKey,
    #[error("the system gave no random bytes: {0}")]
    Random(getrandom::Error),
}

pub type Result<T> = std::result::Result<T, Error>;

/// What a token asks for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Grant {
    pub mode: Mode,
    pub flags: Flags,
}

/// Displays as the value of `xhprof.trigger_key`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PublicKey(VerifyingKey);

impl PublicKey {
    pub fn parse(text: &[u8]) -> Result<Self> {
        let text = text.trim_ascii();
        if text.starts_with(SECRET_PREFIX.as_bytes()) {
            return Err(Error::SecretForPublic);
        }
        let key = from_hex(text).and_then(|bytes| VerifyingKey::from_bytes(&bytes).ok());
        key.filter(|key| !key.is_weak()).map(Self).ok_or(Error::NotPublicKey)
    }

    /// `None` for a token that is malformed, expired, altered or signed with another key.
    pub fn verify(&self, token: &[u8], now_unix_seconds: u64) -> Option<Grant> {
        if token.len() > MAX_TOKEN_BYTES {
            return None;
        }
        let (claims, signature) = token.trim_ascii().to_str().ok()?.rsplit_once('.')?;
        let mut fields = claims.splitn(3, '.');
        let name = fields.next()?;
        let mode = Mode::ALL.into_iter().find(|mode| mode.name() == name)?;
        let flags = Flags::from_bits(fields.next()?.parse().ok()?)?;
        if fields.next()?.parse::<u64>().ok()? <= now_unix_seconds {
            return None;
        }
        let signature = Signature::from_bytes(&from_hex(signature.as_bytes())?);
        self.0.verify_strict(&message(claims), &signature).ok()?;
        Some(Grant { mode, flags })
    }
}

impl fmt::Display for PublicKey {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&hex::encode(self.0.as_bytes()))
    }
}

pub struct SecretKey(SigningKey);

impl SecretKey {
    pub fn generate() -> Result<Self> {
        let mut seed = [0; 32];
        getrandom::fill(&mut seed).map_err(Error::Random)?;
        Ok(Self(SigningKey::from_bytes(&seed)))
    }

    pub fn parse(text: &[u8]) -> Result<Self> {
        let text = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text);
        let seed = text.trim_ascii().strip_prefix(SECRET_PREFIX.as_bytes()).and_then(from_hex);
        seed.map(|seed| Self(SigningKey::from_bytes(&seed))).ok_or(Error::NotSecretKey)
    }

    /// The text that [`parse`](Self::parse) reads.
    pub fn reveal(&self) -> String {
        format!("{SECRET_PREFIX}{}", hex::encode(self.0.as_bytes()))
    }

    pub fn public_key(&self) -> PublicKey {
        PublicKey(self.0.verifying_key())
    }

    pub fn sign(&self, grant: Grant, expires_unix_seconds: u64) -> String {
        let claims = format!("{}.{}.{expires_unix_seconds}", grant.mode.name(), grant.flags.bits());
        format!("{claims}.{}", hex::encode(self.0.sign(&message(&claims)).to_bytes()))
    }
}

fn message(claims: &str) -> Vec<u8> {
    [SIGNING_CONTEXT, claims.as_bytes()].concat()
}

fn from_hex<const BYTES: usize>(text: &[u8]) -> Option<[u8; BYTES]> {
    let mut bytes = [0; BYTES];
    hex::decode_to_slice(text, &mut bytes).ok().map(|()| bytes)
}
