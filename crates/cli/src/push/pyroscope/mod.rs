//! Sends merged profiles to Grafana Pyroscope's push API, within its default limits.

mod batch;
pub mod proto;

use std::time::{Duration, Instant, SystemTime, UNIX_EPOCH};

use anyhow::{Result, ensure};
use base64::{Engine, prelude::BASE64_STANDARD};
use batch::{Batch, Key, MAX_BYTES, Part};
use prost::Message;
use xhprof_profile::{Run, route::Routes};

use super::{Attempt, Outcome, Retry, Sender, Spool, Ticket, http::Endpoint};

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
    routes: Routes,
    next_request: Instant,
}

/// One request in the making, and the profiles that it completes.
#[derive(Default)]
struct Parcel {
    message: proto::PushRequest,
    plain_bytes: usize,
    oldest: Option<Duration>,
    tickets: Vec<Ticket>,
}

impl Parcel {
    fn add(&mut self, labels: &[proto::Label], part: Part, time: Duration) {
        let samples = vec![proto::Sample { raw_profile: part.gzipped }];
        self.message.series.push(proto::Series { labels: labels.to_vec(), samples });
        self.plain_bytes += part.plain_bytes;
        self.oldest = Some(self.oldest.map_or(time, |oldest| oldest.min(time)));
    }
}

impl Pyroscope {
    /// `labels` are `name=value`.
    pub fn new(url: &str, service: &str, labels: &[String]) -> Result<Self> {
        ensure!(!service.is_empty(), "the service's name is empty");
        let mut endpoint = Endpoint::new(url, PATH)?;
        endpoint.set_header("content-type", "application/proto")?;
        endpoint.set_header("connect-protocol-version", "1")?;
        Ok(Self {
            endpoint,
            service: service.into(),
            labels: parse_labels(labels)?,
            routes: Routes::default(),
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
            format!("{:?}", key.mode).to_lowercase(),
            format!("{:?}", key.reason).to_lowercase(),
        ];
        let own = OWN_LABELS.into_iter().zip(values).map(|(name, value)| label(name, &value));
        own.chain(self.labels.iter().cloned()).collect()
    }

    /// Small series share a request. One that needs several has them to itself.
    fn send_batch(&mut self, batch: Batch, spool: &mut Spool, retry: &Retry) -> Result<()> {
        let mut shared = Parcel::default();
        for (key, mut series) in batch.series {
            let (labels, mut parts) = (self.labels_of(&key), series.take_parts()?);
            if parts.len() > 1 {
                let mut outcome = Outcome::Taken;
                for part in parts {
                    let mut parcel = Parcel::default();
                    parcel.add(&labels, part, series.time);
                    if outcome == Outcome::Taken {
                        outcome = self.deliver(&parcel, retry)?;
                    }
                }
                spool.settle(series.tickets, &outcome)?;
                continue;
            }
            if let Some(part) = parts.pop() {
                if shared.plain_bytes + part.plain_bytes > MAX_BYTES {
                    self.finish(std::mem::take(&mut shared), spool, retry)?;
                }
                shared.add(&labels, part, series.time);
            }
            shared.tickets.append(&mut series.tickets);
        }
        self.finish(shared, spool, retry)
    }

    fn finish(&mut self, parcel: Parcel, spool: &mut Spool, retry: &Retry) -> Result<()> {
        let outcome = self.deliver(&parcel, retry)?;
        spool.settle(parcel.tickets, &outcome)
    }

    fn deliver(&mut self, parcel: &Parcel, retry: &Retry) -> Result<Outcome> {
        // Runs without a sample add nothing to any total.
        let Some(oldest) = parcel.oldest else { return Ok(Outcome::Taken) };
        if parcel.plain_bytes > MAX_BYTES {
            return Ok(Outcome::Refused("one stack alone is larger than the server takes".into()));
        }
        std::thread::sleep(self.next_request.saturating_duration_since(Instant::now()));
        let body = parcel.message.encode_to_vec();
        let outcome = retry.until_settled(|| {
            if is_too_old(oldest) {
                return Ok(Attempt::Settled(Outcome::TooOld));
            }
            self.endpoint.post(&body)
        });
        let pause = Duration::from_secs_f64(parcel.plain_bytes as f64 / BYTES_PER_SECOND);
        self.next_request = Instant::now() + pause;
        outcome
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
            batch.add(ticket, &profile, self.routes.of(&profile.run), time)?;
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
            && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
            && name.len() <= MAX_LABEL_NAME_BYTES;
        ensure!(
            is_name && !value.is_empty(),
            "the label {pair} is not NAME=VALUE with a name of letters, digits and _"
        );
        let is_taken = OWN_LABELS.contains(&name) || labels.iter().any(|known| known.name == name);
        ensure!(!is_taken, "there is a label named {name} already");
        labels.push(label(name, value));
    }
    let room = MAX_LABELS - OWN_LABELS.len();
    ensure!(labels.len() <= room, "the server takes at most {room} labels beside xhprof's own");
    Ok(labels)
}
