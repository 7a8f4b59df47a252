//! The JSON formats: ours, a `json_encode`d classic array, and the uploads that wrap one.

use std::{borrow::Cow, fmt, ops::Range};

use serde::{
    Deserialize, Deserializer,
    de::{IgnoredAny, MapAccess, SeqAccess, Visitor},
};
use serde_json::{error::Category, value::RawValue};
use xhprof_profile::{Profile, file};

use super::{
    ClassicArray, Error,
    edges::Measures,
    upload::{self, Upload},
};

pub(super) fn read(document: &[u8]) -> Result<Profile, Error> {
    // The extension writes this key first. A formatter may have moved it.
    if document.starts_with(br#"{"xhprof_format""#) {
        return Ok(file::read(document)?);
    }
    let mut parser = serde_json::Deserializer::from_slice(document);
    let object = parser.deserialize_map(ObjectVisitor { is_outermost: true });
    let object = object.and_then(|object| parser.end().map(|()| object)).map_err(explain)?;
    if object.is_native {
        return Ok(file::read(document)?);
    }
    let Some(wrapped) = object.wrapped else { return object.array.finish() };
    let mut profile = wrapped.finish()?;
    let mut upload = Upload::default();
    for (key, json) in object.facts {
        upload::check_size(json.get().len())?;
        upload.set(
            &key,
            serde_json::from_str(json.get()).map_err(|error| Error::Invalid(error.to_string()))?,
        );
    }
    upload.describe(&mut profile.run);
    Ok(profile)
}

fn explain(error: serde_json::Error) -> Error {
    match error.classify() {
        Category::Eof => Error::Cut,
        Category::Data => Error::Foreign,
        Category::Syntax | Category::Io => Error::Invalid(error.to_string()),
    }
}

/// A list of profiles, as `mongoexport --jsonArray` writes one.
pub(super) struct List {
    document: Vec<u8>,
    items: Vec<Range<usize>>,
    read: usize,
}

impl List {
    pub(super) fn starts(document: &[u8]) -> bool {
        let items = document.trim_ascii_start().strip_prefix(b"[");
        items.is_some_and(|items| items.trim_ascii_start().starts_with(b"{"))
    }

    pub(super) fn new(document: Vec<u8>) -> Result<Self, Error> {
        let items: Vec<&RawValue> = serde_json::from_slice(&document).map_err(explain)?;
        let range = |item: &RawValue| {
            let start = item.get().as_ptr().addr() - document.as_ptr().addr();
            start..start + item.get().len()
        };
        let items: Vec<_> = items.into_iter().map(range).collect();
        // Else a list of anything would be reported item by item.
        if matches!(read(&document[items[0].clone()]), Err(Error::Foreign)) {
            return Err(Error::Foreign);
        }
        Ok(Self { document, items, read: 0 })
    }

    pub(super) fn is_done(&self) -> bool {
        self.read == self.items.len()
    }
}

impl Iterator for List {
    type Item = Result<Profile, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        let item = &self.document[self.items.get(self.read)?.clone()];
        self.read += 1;
        Some(read(item).map_err(|error| match self.items.len() {
            1 => error,
            _ => Error::InPart("item", self.read as u64, Box::new(error)),
        }))
    }
}

#[derive(Default)]
struct Object<'a> {
    is_native: bool,
    array: ClassicArray,
    /// The array under the key `profile`, with the facts that came beside it.
    wrapped: Option<ClassicArray>,
    facts: Vec<(Cow<'a, str>, &'a RawValue)>,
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
            } else if self.is_outermost && Upload::KEYS.contains(&&*key) {
                object.facts.retain(|(known, _)| *known != key);
                object.facts.push((key, map.next_value()?));
                object.array.has_foreign_entry = true;
            } else {
                object.is_native |= key == "xhprof_format";
                match map.next_value()? {
                    Entry::Measures(measures) => {
                        object.array.add_measures(key.as_bytes(), &measures)
                    }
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
        let (mut is_numeric, mut number) = (true, None);
        while let Some((Key(key), value)) = map.next_entry()? {
            match value {
                Entry::Number(value) => measures.set(key.as_bytes(), value),
                // MongoDB's extended JSON.
                Entry::Stack(digits) if key.starts_with("$number") => {
                    number = digits.parse().ok().filter(|number: &f64| number.is_finite())
                }
                _ => is_numeric = false,
            }
        }
        Ok(match number {
            Some(number) => Entry::Number(number),
            None if is_numeric => Entry::Measures(measures),
            None => Entry::Other,
        })
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Self::Value, A::Error> {
        if list.next_element::<IgnoredAny>()?.is_none() {
            return Ok(Entry::Measures(Measures::default()));
        }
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
        Ok(Entry::Measures(Measures::default()))
    }
}
