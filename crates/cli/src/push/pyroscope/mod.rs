//! Sends merged profiles to Grafana Pyroscope's push API, within its default limits.

mod batch;
pub mod proto;
mod series;

use std::time::{Duration, Instant, SystemTime, UNIX_EPOCH};

use anyhow::{Result, ensure};
use base64::{Engine, prelude::BASE64_STANDARD};
use batch::{Batch, MAX_BYTES, Part};
use prost::Message;
use series::{ActiveSeries, Key};
use xhprof_analysis::route::Demand;
use xhprof_profile::Run;

use super::{Outcome, Retry, Sender, Spool, Ticket, http::Endpoint, retry::Attempt};

const PATH: &str = "/push.v1.PusherService/Push";
/// The server takes an hour. The rest is room for a slow request and for clocks that differ.
const MAX_AGE: Duration = Duration::from_secs(58 * 60);
/// The server takes 4 MB a second.
const BYTES_PER_SECOND: f64 = 3e6;
const MAX_LABELS: usize = 30;
const MAX_LABEL_NAME_BYTES: usize = 1024;
const MAX_LABEL_VALUE_BYTES: usize = 2048;
const OWN_LABELS: [&str; 6] = ["__name__", "service_name", "host", "route", "mode", "reason"];

pub struct Pyroscope {
    endpoint: Endpoint,
    service: String,
    labels: Vec<proto::Label>,
    demand: Demand,
    active: ActiveSeries,
    next_request: Instant,
}

/// A series on its way, and the profiles that it is made of.
struct Parcel {
    key: Key,
    /// Those that the server has yet to take.
    parts: Vec<Part>,
    is_begun: bool,
    time: Duration,
    tickets: Vec<Ticket>,
}

impl Pyroscope {
    /// `labels` are `name=value`.
    pub fn new(url: &str, service: &str, labels: &[String], max_series: usize) -> Result<Self> {
        ensure!(!service.is_empty(), "the service's name is empty");
        let mut endpoint = Endpoint::new(url, PATH)?;
        endpoint.set_header("content-type", "application/proto")?;
        endpoint.set_header("connect-protocol-version", "1")?;
        Ok(Self {
            endpoint,
            service: service.into(),
            labels: parse_labels(labels)?,
            demand: Demand::default(),
            active: ActiveSeries::new(max_series),
            next_request: Instant::now(),
        })
    }

    pub fn set_tenant(&mut self, tenant: &str) -> Result<()> {
        self.endpoint.set_header("x-scope-orgid", tenant)
    }

    pub fn set_login(&mut self, user: &str, password: &str) -> Result<()> {
        let login = BASE64_STANDARD.encode(format!("{user}:{password}"));
        self.endpoint.keep_out_of_messages(&login);
        self.endpoint.keep_out_of_messages(password);
        self.endpoint.set_header("authorization", &format!("Basic {login}"))
    }

    fn labels_of(&self, key: &Key) -> Vec<proto::Label> {
        let values = [
            "wall".into(),
            self.service.clone(),
            key.host.as_ref().map_or("unknown".into(), ToString::to_string),
            key.route.to_string(),
            key.mode.name().into(),
            format!("{:?}", key.reason).to_lowercase(),
        ];
        let own = OWN_LABELS.into_iter().zip(values).map(|(name, value)| label(name, &value));
        own.chain(self.labels.iter().cloned()).collect()
    }

    /// A series that finds no room waits for the others, and after a few tries for the next round.
    fn send_batch(&mut self, batch: Batch, spool: &mut Spool, retry: &Retry) -> Result<()> {
        let mut waiting = Vec::new();
        for (key, mut series) in batch.into_series(&mut self.demand, &mut self.active)? {
            let parts = series.take_parts(|time| self.active.unused_time(&key, time))?;
            waiting.push(Parcel {
                key,
                parts,
                is_begun: false,
                time: series.time,
                tickets: series.tickets,
            });
        }
        let mut pauses = Retry::few_pauses();
        loop {
            let mut refusal = None;
            for mut parcel in std::mem::take(&mut waiting) {
                match self.deliver(&mut parcel, retry)? {
                    Outcome::Postponed(cause) => {
                        refusal = Some(cause);
                        waiting.push(parcel);
                    }
                    outcome => spool.settle(parcel.tickets, &outcome)?,
                }
            }
            let Some(cause) = refusal else { return Ok(()) };
            let Some(pause) = pauses.next() else {
                let tickets = waiting.into_iter().flat_map(|parcel| parcel.tickets).collect();
                return spool.settle(tickets, &Outcome::Postponed(cause));
            };
            retry.wait(&cause, pause)?;
        }
    }

    /// Each request holds one series. Of several, the server would store the good ones and still
    /// answer with the error of a bad one. Runs without a sample make no part, and add to no total.
    fn deliver(&mut self, parcel: &mut Parcel, retry: &Retry) -> Result<Outcome> {
        if parcel.parts.iter().any(|part| part.plain_bytes > MAX_BYTES) {
            return Ok(Outcome::Refused("one stack alone is larger than the server takes".into()));
        }
        while let Some(part) = parcel.parts.last() {
            let samples = vec![proto::Sample { raw_profile: part.gzipped.clone() }];
            let series = vec![proto::Series { labels: self.labels_of(&parcel.key), samples }];
            let body = proto::PushRequest { series }.encode_to_vec();
            std::thread::sleep(self.next_request.saturating_duration_since(Instant::now()));
            let outcome = retry.until_settled(|| {
                if is_too_old(parcel.time) {
                    return Ok(Attempt::Settled(Outcome::TooOld));
                }
                Ok(match self.endpoint.post(&body)? {
                    // Once a part is stored, offering the profiles anew would count it twice.
                    Attempt::OverQuota(cause) if !parcel.is_begun => {
                        Attempt::Settled(Outcome::Postponed(cause))
                    }
                    attempt => attempt,
                })
            })?;
            self.next_request = Instant::now()
                + Duration::from_secs_f64(part.plain_bytes as f64 / BYTES_PER_SECOND);
            match outcome {
                Outcome::Taken => (_, parcel.is_begun) = (parcel.parts.pop(), true),
                outcome => return Ok(outcome),
            }
        }
        Ok(Outcome::Taken)
    }
}

impl Sender for Pyroscope {
    fn name(&self) -> &'static str {
        "pyroscope"
    }

    fn send(&mut self, spool: &mut Spool, retry: &Retry) -> Result<()> {
        let mut batch = Batch::default();
        while let Some((ticket, profile)) = spool.next_profile() {
            let time = end_of(&profile.run);
            if is_too_old(time) {
                spool.settle(vec![ticket], &Outcome::TooOld)?;
                continue;
            }
            if !batch.has_room_for(time) {
                self.send_batch(std::mem::take(&mut batch), spool, retry)?;
            }
            batch.add(ticket, &profile, time)?;
        }
        self.send_batch(batch, spool, retry)
    }
}

fn now() -> Duration {
    SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default()
}

/// A run counts at its end, or one that lasted over an hour could never be sent.
fn end_of(run: &Run) -> Duration {
    Duration::from_micros(run.started_us.saturating_add(run.duration_us)).min(now())
}

fn is_too_old(time: Duration) -> bool {
    now().saturating_sub(time) > MAX_AGE
}

fn label(name: &str, value: &str) -> proto::Label {
    let end = (0..=value.len().min(MAX_LABEL_VALUE_BYTES)).rfind(|&at| value.is_char_boundary(at));
    proto::Label { name: name.into(), value: value[..end.unwrap_or(0)].into() }
}

fn parse_labels(pairs: &[String]) -> Result<Vec<proto::Label>> {
    let mut labels: Vec<proto::Label> = Vec::new();
    for pair in pairs.iter().map(|pair| pair.trim()).filter(|pair| !pair.is_empty()) {
        let (name, value) = pair.split_once('=').unwrap_or_default();
        let is_name = name.starts_with(|first: char| first.is_ascii_alphabetic())
            && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_.".contains(&byte))
            && name.len() <= MAX_LABEL_NAME_BYTES;
        ensure!(
            is_name && !value.is_empty(),
            "the label {pair} is not NAME=VALUE with a name of letters, digits, _ and ."
        );
        // The server may store a dot as an underscore.
        let is_same = |known: &str| known.replace('.', "_") == name.replace('.', "_");
        let is_taken =
            OWN_LABELS.into_iter().chain(labels.iter().map(|known| &*known.name)).any(is_same);
        ensure!(!is_taken, "there is a label named {name} already");
        labels.push(label(name, value));
    }
    let room = MAX_LABELS - OWN_LABELS.len();
    ensure!(labels.len() <= room, "the server takes at most {room} labels beside xhprof's own");
    Ok(labels)
}
