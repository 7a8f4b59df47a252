//! Turns the bytes of any supported format into profiles.
//!
//! The format is told from the content, never from a file's name. URLs and `#` details of other
//! profilers' formats pass through the sanitiser.

mod edges;
mod json;
mod names;
mod samples;
mod serialized;
mod tideways;
mod upload;

use std::{
    fs::File,
    io::{self, BufRead, BufReader, Read},
    path::Path,
};

use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::bufread::MultiGzDecoder;
use xhprof_profile::{Profile, Reason, Run, classic::ARROW, file, guess};

/// The most that one profile may take, after decompression.
pub const MAX_BYTES: u64 = 512 << 20;
/// The same for what the viewer takes, as sent and once decompressed.
pub const MAX_UPLOAD_BYTES: usize = 64 << 20;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("the file is empty")]
    Empty,
    #[error("the file is cut short")]
    Cut,
    #[error("not a profile in any format that xhprof reads")]
    Foreign,
    #[error("the profile holds no calls or samples")]
    NoData,
    #[error("the profile is larger than the limit of {} MiB", .0 >> 20)]
    TooLarge(u64),
    #[error("several profiles where one was expected")]
    Several,
    #[error("not a valid profile: {0}")]
    Invalid(String),
    /// Of a line of JSON Lines, or an item of a list.
    #[error("{0} {1}: {2}")]
    InPart(&'static str, u64, Box<Error>),
    #[error(transparent)]
    Native(#[from] file::Error),
    #[error(transparent)]
    Io(io::Error),
}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        if error.kind() == io::ErrorKind::UnexpectedEof { Self::Cut } else { Self::Io(error) }
    }
}

/// Reads input that holds one profile, such as an upload, of up to `max_bytes` once decompressed.
pub fn read_one(input: impl Read, max_bytes: u64) -> Result<Profile, Error> {
    let mut profiles = Profiles::new(input, max_bytes)?;
    let profile = profiles.next().unwrap_or(Err(Error::Empty))?;
    if profiles.is_done && profiles.list.is_none() { Ok(profile) } else { Err(Error::Several) }
}

/// The profiles of one input, gzipped or not: at least one item, and more only from a JSON list
/// or JSON Lines. Those are parsed one at a time, and a damaged one does not spoil the next.
pub struct Profiles<'a> {
    input: Box<dyn BufRead + 'a>,
    max_bytes: u64,
    lines_read: u64,
    is_done: bool,
    /// What is left of a list.
    list: Option<json::List>,
}

impl<'a> Profiles<'a> {
    pub fn new(input: impl Read + 'a, max_bytes: u64) -> Result<Self, Error> {
        const BUFFER_BYTES: usize = 64 << 10;
        let mut input = BufReader::new(input);
        let plain: Box<dyn Read> = if input.fill_buf()?.starts_with(&[0x1f]) {
            Box::new(MultiGzDecoder::new(input))
        } else {
            Box::new(input)
        };
        let text = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(plain);
        let input = Box::new(BufReader::with_capacity(BUFFER_BYTES, text));
        Ok(Self { input, max_bytes, lines_read: 0, is_done: false, list: None })
    }

    /// The next document, and its line if the input is JSON Lines.
    fn read_document(&mut self) -> Result<(Vec<u8>, Option<u64>), Error> {
        let is_first = self.lines_read == 0;
        let mut input = self.input.by_ref().take(self.max_bytes + 1);
        let mut document = Vec::new();
        let mut lines = self.lines_read;
        let start = skip_space(&mut input, &mut lines, &mut document)?;
        let line = lines + 1;
        let next = match start {
            Some(b'{') => read_line(&mut input, &mut lines, &mut document)?,
            _ if !is_first => read_line(&mut input, &mut lines, &mut document)?,
            Some(b'a' | b'[' | b'N' | b'n') | None => None,
            Some(_) => return Err(Error::Foreign),
        };
        // No formatter starts two lines in a row of one JSON document with a brace.
        let is_lines = !is_first || next == Some(b'{');
        if !is_lines {
            input.read_to_end(&mut document)?;
        }
        if input.limit() == 0 {
            return Err(Error::TooLarge(self.max_bytes));
        }
        self.lines_read = lines;
        self.is_done = !is_lines || next.is_none();
        Ok((document, is_lines.then_some(line)))
    }
}

impl Iterator for Profiles<'_> {
    type Item = Result<Profile, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        if let Some(mut list) = self.list.take() {
            let profile = list.next();
            self.list = (!list.is_done()).then_some(list);
            return profile;
        }
        if std::mem::replace(&mut self.is_done, true) {
            return None;
        }
        Some(match self.read_document() {
            Ok((document, None)) if json::List::starts(&document) => {
                match json::List::new(document) {
                    Ok(list) => {
                        self.list = Some(list);
                        return self.next();
                    }
                    Err(error) => Err(error),
                }
            }
            Ok((document, None)) => parse(document.trim_ascii()),
            Ok((document, Some(line))) => parse(document.trim_ascii())
                .map_err(|error| Error::InPart("line", line, Box::new(error))),
            Err(error) => Err(error),
        })
    }
}

/// Returns the first byte after the line that is not white space.
fn read_line(
    input: &mut impl BufRead,
    lines: &mut u64,
    out: &mut Vec<u8>,
) -> io::Result<Option<u8>> {
    move_while(input, out, |bytes| bstr::ByteSlice::find_byte(bytes, b'\n'))?;
    skip_space(input, lines, out)
}

fn skip_space(
    input: &mut impl BufRead,
    lines: &mut u64,
    out: &mut Vec<u8>,
) -> io::Result<Option<u8>> {
    let start = out.len();
    let next =
        move_while(input, out, |bytes| bytes.iter().position(|byte| !byte.is_ascii_whitespace()))?;
    *lines += out[start..].iter().filter(|&&byte| byte == b'\n').count() as u64;
    Ok(next)
}

/// Moves bytes up to the one that `find_end` finds, and returns that one. Unlike `read_until`, it
/// reports a lack of memory and does not abort.
fn move_while(
    input: &mut impl BufRead,
    out: &mut Vec<u8>,
    find_end: impl Fn(&[u8]) -> Option<usize>,
) -> io::Result<Option<u8>> {
    loop {
        let bytes = input.fill_buf()?;
        let length = find_end(bytes).unwrap_or(bytes.len());
        let end = bytes.get(length).copied();
        out.try_reserve(length)?;
        out.extend_from_slice(&bytes[..length]);
        input.consume(length);
        if end.is_some() || length == 0 {
            return Ok(end);
        }
    }
}

fn parse(document: &[u8]) -> Result<Profile, Error> {
    match document {
        [] => Err(Error::Empty),
        b"[]" | b"null" | b"N;" => Err(Error::NoData),
        [b'{', ..] => json::read(document),
        [b'a', b':', ..] => serialized::read(document),
        _ => Err(Error::Foreign),
    }
}

fn names_a_call(key: &[u8]) -> bool {
    key == b"main()" || bstr::ByteSlice::contains_str(key, ARROW)
}

/// A classic array of either mode, as its entries arrive.
#[derive(Default)]
struct ClassicArray {
    edges: edges::EdgeImporter,
    samples: samples::SampleImporter,
    has_foreign_entry: bool,
    /// The first key that names a call but has no costs.
    bad_edge: Option<String>,
}

impl ClassicArray {
    /// XHGui too skips a call without costs.
    fn add_measures(&mut self, key: &[u8], measures: &edges::Measures) {
        if measures.is_empty() && names_a_call(key) {
            return;
        }
        self.edges.add(key, measures);
    }

    fn add_sample(&mut self, time: &[u8], stack: &[u8]) {
        self.has_foreign_entry |= self.samples.add(time, stack).is_none();
    }

    fn add_other(&mut self, key: &str) {
        self.has_foreign_entry = true;
        if names_a_call(key.as_bytes()) {
            // A detail is not yet sanitised, and so stays out of messages.
            let name = key.split(['#', '?', '@', ',']).next().unwrap_or(key);
            self.bad_edge.get_or_insert_with(|| name.chars().take(100).collect());
        }
    }

    fn finish(self) -> Result<Profile, Error> {
        if let Some(key) = self.bad_edge {
            return Err(Error::Invalid(format!("the costs of {key} are not all numbers")));
        }
        let run = Run { reason: Reason::Imported, ..Run::default() };
        let mut profile =
            match (self.has_foreign_entry, self.edges.is_empty(), self.samples.is_empty()) {
                (false, true, true) => return Err(Error::NoData),
                (false, false, true) => self.edges.finish(run)?,
                (false, true, false) => self.samples.finish(run),
                _ => return Err(Error::Foreign),
            };
        guess::complete(&mut profile);
        Ok(profile)
    }
}

/// The profiles in one file. `-` is standard input.
pub fn open(path: &Path) -> Result<Profiles<'static>, Error> {
    let input: Box<dyn Read> =
        if path == Path::new("-") { Box::new(io::stdin()) } else { Box::new(File::open(path)?) };
    Profiles::new(input, MAX_BYTES)
}

/// Whether it is a profile that cannot be read, and not simply some other file.
pub fn is_damage(path: &Path, error: &Error) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let is_named = |marks: &[&str]| marks.iter().any(|mark| name.contains(mark));
    match error {
        Error::Foreign => is_named(&[".xhprof"]),
        Error::Empty | Error::NoData => is_named(&[".xhprof", ".json"]),
        _ => true,
    }
}

/// The same for a folder that may be a whole project, with files of JSON that is empty or loose.
pub fn is_surely_damage(path: &Path, error: &Error) -> bool {
    let has_a_mark = || {
        let mut start = Vec::new();
        let read = File::open(path).and_then(|file| file.take(64 << 10).read_to_end(&mut start));
        let marks = ["\"xhprof_format\"", "\"main()"];
        read.is_ok() && marks.iter().any(|mark| bstr::ByteSlice::contains_str(&start[..], mark))
    };
    is_damage(path, error) && (is_damage(path, &Error::Foreign) || has_a_mark())
}
