use std::{fmt, ops::Deref};

use bstr::BString;
use serde::{Deserialize, Serialize, Serializer};

/// A name, path or label from PHP: any bytes, usually UTF-8.
///
/// JSON holds it as a string where it is UTF-8, and as an array of bytes where it is not.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize)]
#[serde(transparent)]
pub struct Text(BString);

impl Deref for Text {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.0
    }
}

impl<T: Into<Vec<u8>>> From<T> for Text {
    fn from(bytes: T) -> Self {
        Self(BString::new(bytes.into()))
    }
}

/// Shows bytes that are not UTF-8 as U+FFFD. Control characters pass through.
impl fmt::Display for Text {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(out)
    }
}

impl Serialize for Text {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match str::from_utf8(self) {
            Ok(text) => serializer.serialize_str(text),
            Err(_) => serializer.serialize_bytes(self),
        }
    }
}
