#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(
        "format version {version} is newer than this xhprof, which reads up to {newest}; upgrade it"
    )]
    Newer { version: u32, newest: u32 },
    #[error("the file is cut short")]
    Cut,
    #[error("not a valid profile: {0}")]
    Json(serde_json::Error),
    #[error("not a valid profile: {0}")]
    Invalid(&'static str),
}

pub(super) fn require(holds: bool, fault: &'static str) -> Result<(), Error> {
    holds.then_some(()).ok_or(Error::Invalid(fault))
}
