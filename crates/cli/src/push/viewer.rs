//! Sends whole profiles to `xhprof serve`, so that several hosts share one viewer.

use std::io::Write;

use anyhow::Result;
use flate2::{Compression, write::GzEncoder};
use xhprof_profile::{Profile, file};

use super::{Outcome, Retry, Sender, Spool, http::Endpoint};
use crate::import::{self, MAX_UPLOAD_BYTES};

pub struct Viewer {
    endpoint: Endpoint,
}

impl Viewer {
    pub fn new(url: &str, token: &str) -> Result<Self> {
        let mut endpoint = Endpoint::new(url, "/run/import")?;
        endpoint.keep_out_of_messages(token);
        endpoint.set_header("authorization", &format!("Bearer {token}"))?;
        endpoint.set_header("content-type", "application/gzip")?;
        Ok(Self { endpoint })
    }

    fn deliver(&self, profile: &Profile, retry: &Retry) -> Result<Outcome> {
        let json = file::encode(profile);
        if json.len() > MAX_UPLOAD_BYTES {
            return Ok(Outcome::Refused(
                import::Error::TooLarge(MAX_UPLOAD_BYTES as u64).to_string(),
            ));
        }
        let mut gzip = GzEncoder::new(Vec::new(), Compression::fast());
        gzip.write_all(&json)?;
        let body = gzip.finish()?;
        retry.until_settled(|| self.endpoint.post(&body))
    }
}

impl Sender for Viewer {
    fn name(&self) -> &'static str {
        "viewer"
    }

    fn send(&mut self, spool: &mut Spool, retry: &Retry) -> Result<()> {
        while let Some((ticket, profile)) = spool.next_profile() {
            spool.settle(vec![ticket], &self.deliver(&profile, retry)?)?;
        }
        Ok(())
    }
}
