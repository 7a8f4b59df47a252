//! Classic `.xhprof` files: PHP's `serialize()` of the array, or of an upload that wraps one.
//!
//! It trusts no stated length, and recurses only into an upload's facts.

use phpserz::{ErrorKind, PhpParser, PhpToken};
use serde_json::Value;
use xhprof_profile::Profile;

use super::{
    ClassicArray, Error,
    edges::Measures,
    upload::{self, Upload},
};

/// As for JSON.
const MAX_DEPTH: usize = 128;

impl From<phpserz::Error> for Error {
    fn from(error: phpserz::Error) -> Self {
        match error.kind() {
            ErrorKind::Eof => Self::Cut,
            _ => Self::Invalid(format!(
                "PHP's serialize() format breaks off at byte {}",
                error.position().unwrap_or(0)
            )),
        }
    }
}

pub(super) fn read(document: &[u8]) -> Result<Profile, Error> {
    read_array(document).map_err(|error| match error {
        Error::Invalid(_) if !document.ends_with(b"}") => Error::Cut,
        error => error,
    })
}

fn read_array(document: &[u8]) -> Result<Profile, Error> {
    let mut parser = PhpParser::new(document);
    let PhpToken::Array { .. } = parser.read_token()? else { return Err(Error::Foreign) };
    let (mut array, mut wrapped, mut upload) = (ClassicArray::default(), None, Upload::default());
    while let Some(key) = read_key(&mut parser)? {
        let start = parser.position();
        match (key, parser.read_token()?) {
            (b"profile", PhpToken::Array { .. }) => {
                let array = wrapped.insert(ClassicArray::default());
                while let Some(key) = read_key(&mut parser)? {
                    read_entry(key, parser.read_token()?, &mut parser, array)?;
                }
            }
            (_, first) => match Upload::KEYS.iter().find(|known| known.as_bytes() == key) {
                Some(key) => {
                    upload.set(key, read_fact(first, &mut parser, start, 0)?);
                    array.has_foreign_entry = true;
                }
                None if wrapped.is_some() => drop(read_fact(first, &mut parser, start, 0)?),
                None => read_entry(key, first, &mut parser, &mut array)?,
            },
        }
    }
    if parser.position() < document.len() {
        return Err(Error::Invalid(format!(
            "more follows the array, at byte {}",
            parser.position()
        )));
    }
    let Some(wrapped) = wrapped else { return array.finish() };
    let mut profile = wrapped.finish()?;
    upload.describe(&mut profile.run);
    Ok(profile)
}

fn read_entry(
    key: &[u8],
    first: PhpToken,
    parser: &mut PhpParser,
    array: &mut ClassicArray,
) -> Result<(), Error> {
    match first {
        PhpToken::Array { .. } => array.add_measures(key, &read_measures(parser)?),
        PhpToken::Null => array.add_measures(key, &Measures::default()),
        PhpToken::String(stack) => array.add_sample(key, stack.as_bytes()),
        _ => return Err(Error::Foreign),
    }
    Ok(())
}

/// A value of any type, which began at `start`.
fn read_fact(
    first: PhpToken,
    parser: &mut PhpParser,
    start: usize,
    depth: usize,
) -> Result<Value, Error> {
    upload::check_size(parser.position() - start)?;
    Ok(match first {
        PhpToken::Array { .. } | PhpToken::Object { .. } if depth == MAX_DEPTH => {
            return Err(Error::Invalid(format!(
                "its arrays are nested more than {MAX_DEPTH} deep"
            )));
        }
        PhpToken::Array { .. } | PhpToken::Object { .. } => {
            let mut entries = serde_json::Map::new();
            loop {
                let key = match parser.read_token()? {
                    PhpToken::End => break entries.into(),
                    PhpToken::String(key) => String::from_utf8_lossy(key.as_bytes()).into_owned(),
                    PhpToken::Integer(index) => index.to_string(),
                    _ => return Err(Error::Foreign),
                };
                entries.insert(key, read_fact(parser.read_token()?, parser, start, depth + 1)?);
            }
        }
        PhpToken::String(text) => String::from_utf8_lossy(text.as_bytes()).into(),
        PhpToken::Integer(number) => number.into(),
        PhpToken::Float(number) => number.into(),
        PhpToken::Boolean(truth) => truth.into(),
        PhpToken::End => return Err(Error::Foreign),
        _ => Value::Null,
    })
}

fn read_measures(parser: &mut PhpParser) -> Result<Measures, Error> {
    let mut measures = Measures::default();
    while let Some(key) = read_key(parser)? {
        match parser.read_token()? {
            PhpToken::Integer(value) => measures.set(key, value as f64),
            PhpToken::Float(value) if value.is_finite() => measures.set(key, value),
            _ => return Err(Error::Foreign),
        }
    }
    Ok(measures)
}

/// `None` at the end of an array.
fn read_key<'a>(parser: &mut PhpParser<'a>) -> Result<Option<&'a [u8]>, Error> {
    match parser.read_token()? {
        PhpToken::String(key) => Ok(Some(key.as_bytes())),
        PhpToken::End => Ok(None),
        _ => Err(Error::Foreign),
    }
}
