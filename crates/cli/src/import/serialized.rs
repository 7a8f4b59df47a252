//! Classic `.xhprof` files: PHP's `serialize()` of the array.
//!
//! The array has two levels, so this reads two and never recurses or trusts a stated length.

use phpserz::{ErrorKind, PhpParser, PhpToken};
use xhprof_profile::Profile;

use super::{ClassicArray, Error, edges::Measures};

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
    let mut array = ClassicArray::default();
    while let Some(key) = read_key(&mut parser)? {
        match parser.read_token()? {
            PhpToken::Array { .. } => array.edges.add(key, &read_measures(&mut parser)?),
            PhpToken::String(stack) => array.add_sample(key, stack.as_bytes()),
            _ => return Err(Error::Foreign),
        }
    }
    if parser.position() < document.len() {
        return Err(Error::Invalid(format!(
            "more follows the array, at byte {}",
            parser.position()
        )));
    }
    array.finish()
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
