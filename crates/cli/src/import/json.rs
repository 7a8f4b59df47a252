//! The JSON formats: ours, a `json_encode`d classic array, and the uploads that wrap one.

use std::{borrow::Cow, fmt};

use serde::{
    Deserialize, Deserializer,
    de::{IgnoredAny, MapAccess, SeqAccess, Visitor},
};
use serde_json::{error::Category, value::RawValue};
use xhprof_profile::{Profile, file};

use super::{ClassicArray, Error, edges::Measures, upload::Upload};

pub(super) fn read(document: &[u8]) -> Result<Profile, Error> {
    // The extension writes this key first. A formatter may have moved it.
    if document.starts_with(br#"{"xhprof_format""#) {
        return Ok(file::read(document)?);
    }
    let mut parser = serde_json::Deserializer::from_slice(document);
    let object = parser.deserialize_map(ObjectVisitor { is_outermost: true });
    let object = object.and_then(|object| parser.end().map(|()| object)).map_err(|error| {
        match error.classify() {
            Category::Eof => Error::Cut,
            Category::Data => Error::Foreign,
            Category::Syntax | Category::Io => Error::Invalid(error.to_string()),
        }
    })?;
    if object.is_native {
        return Ok(file::read(document)?);
    }
    let Some(wrapped) = object.wrapped else { return object.array.finish() };
    let mut profile = wrapped.finish()?;
    object.upload.describe(&mut profile.run)?;
    Ok(profile)
}

#[derive(Default)]
struct Object<'a> {
    is_native: bool,
    array: ClassicArray,
    /// The array under the key `profile`, with the facts that came beside it.
    wrapped: Option<ClassicArray>,
    upload: Upload<'a>,
}

#[derive(Deserialize)]
struct Key<'a>(#[serde(borrow)] Cow<'a, str>);

struct ObjectVisitor {
    is_outermost: bool,
}

struct Wrapped(ClassicArray);

impl<'de> Deserialize<'de> for Wrapped {
    fn deserialize<D: Deserializer<'de>>(parser: D) -> Result<Self, D::Error> {
        Ok(Self(parser.deserialize_any(ObjectVisitor { is_outermost: false })?.array))
    }
}

impl<'de> Visitor<'de> for ObjectVisitor {
    type Value = Object<'de>;

    fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("a profile")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        let mut object = Object::default();
        while let Some(Key(key)) = map.next_key()? {
            if self.is_outermost && key == "profile" {
                object.wrapped = Some(map.next_value::<Wrapped>()?.0);
            } else if let Some(field) = object.upload.field(&key).filter(|_| self.is_outermost) {
                *field = Some(map.next_value::<&RawValue>()?);
                object.array.has_foreign_entry = true;
            } else {
                object.is_native |= key == "xhprof_format";
                match map.next_value()? {
                    Entry::Measures(measures) => object.array.edges.add(key.as_bytes(), &measures),
                    Entry::Stack(stack) => {
                        object.array.add_sample(key.as_bytes(), stack.as_bytes())
                    }
                    Entry::Number(_) | Entry::Other => object.array.add_other(&key),
                }
            }
        }
        Ok(object)
    }

    /// PHP writes an empty array as `[]`.
    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Self::Value, A::Error> {
        let mut object = Object::default();
        while list.next_element::<IgnoredAny>()?.is_some() {
            object.array.has_foreign_entry = true;
        }
        Ok(object)
    }
}

/// Any JSON value. serde_json refuses objects nested more than 128 deep.
enum Entry<'a> {
    Measures(Measures),
    Stack(Cow<'a, str>),
    Number(f64),
    Other,
}

impl<'de> Deserialize<'de> for Entry<'de> {
    fn deserialize<D: Deserializer<'de>>(parser: D) -> Result<Self, D::Error> {
        parser.deserialize_any(EntryVisitor)
    }
}

struct EntryVisitor;

impl<'de> Visitor<'de> for EntryVisitor {
    type Value = Entry<'de>;

    fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("any value")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        let mut measures = Measures::default();
        let mut is_numeric = true;
        while let Some((Key(key), value)) = map.next_entry()? {
            match value {
                Entry::Number(value) => measures.set(key.as_bytes(), value),
                _ => is_numeric = false,
            }
        }
        Ok(if is_numeric { Entry::Measures(measures) } else { Entry::Other })
    }

    fn visit_seq<A: SeqAccess<'de>>(self, list: A) -> Result<Self::Value, A::Error> {
        IgnoredAny.visit_seq(list).map(|_| Entry::Other)
    }

    fn visit_borrowed_str<E>(self, text: &'de str) -> Result<Self::Value, E> {
        Ok(Entry::Stack(text.into()))
    }

    fn visit_str<E>(self, text: &str) -> Result<Self::Value, E> {
        Ok(Entry::Stack(text.to_owned().into()))
    }

    fn visit_f64<E>(self, number: f64) -> Result<Self::Value, E> {
        Ok(Entry::Number(number))
    }

    fn visit_i64<E>(self, number: i64) -> Result<Self::Value, E> {
        Ok(Entry::Number(number as f64))
    }

    fn visit_u64<E>(self, number: u64) -> Result<Self::Value, E> {
        Ok(Entry::Number(number as f64))
    }

    fn visit_bool<E>(self, _: bool) -> Result<Self::Value, E> {
        Ok(Entry::Other)
    }

    fn visit_unit<E>(self) -> Result<Self::Value, E> {
        Ok(Entry::Other)
    }
}
