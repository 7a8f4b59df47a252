//! A server that holds requests to the rules which Pyroscope documents, and remembers the rest.

use std::{
    collections::{BTreeMap, HashSet, VecDeque},
    io::Read,
    sync::{Arc, Mutex, MutexGuard},
    time::{SystemTime, UNIX_EPOCH},
};

use flate2::read::GzDecoder;
use prost::Message;
use tiny_http::{Request, Response, Server};
use xhprof_cli::{
    export::pprof::proto::Profile,
    push::pyroscope::proto::{PushRequest, Series},
};

pub struct Received {
    pub labels: BTreeMap<String, String>,
    pub profile: Profile,
}

#[derive(Default)]
pub struct State {
    pub received: Vec<Received>,
    /// The statuses of the next answers, in place of the real ones.
    pub failures: VecDeque<u16>,
    /// Zero is the server's default.
    pub max_series: usize,
    pub requests: usize,
    pub headers: BTreeMap<String, String>,
}

impl State {
    pub fn series(&self) -> HashSet<&BTreeMap<String, String>> {
        self.received.iter().map(|received| &received.labels).collect()
    }

    fn has_room_for(&self, new: &Received) -> bool {
        let limit = if self.max_series == 0 { 5000 } else { self.max_series };
        self.received.len() < limit
            || self.series().contains(&new.labels)
            || self.series().len() < limit
    }

    /// The wall time of the series that have all these labels.
    pub fn wall(&self, labels: &[(&str, &str)]) -> i64 {
        (self.received.iter())
            .filter(|series| labels.iter().all(|&(name, value)| series.labels[name] == value))
            .flat_map(|series| &series.profile.sample)
            .map(|sample| sample.value[0])
            .sum()
    }
}

pub struct StandIn {
    pub url: String,
    state: Arc<Mutex<State>>,
}

impl StandIn {
    pub fn start(failures: &[u16]) -> Self {
        let server = Server::http("127.0.0.1:0").unwrap();
        let url = format!("http://{}", server.server_addr());
        let failures = failures.iter().copied().collect();
        let state = Arc::new(Mutex::new(State { failures, ..State::default() }));
        let shared = Arc::clone(&state);
        std::thread::spawn(move || {
            for mut request in server.incoming_requests() {
                let (status, text) = answer(&mut request, &mut shared.lock().unwrap());
                let _ = request.respond(Response::from_string(text).with_status_code(status));
            }
        });
        Self { url, state }
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }
}

fn answer(request: &mut Request, state: &mut State) -> (u16, String) {
    let mut body = Vec::new();
    request.as_reader().read_to_end(&mut body).unwrap();
    state.requests += 1;
    state.headers = (request.headers().iter())
        .map(|header| (header.field.to_string().to_lowercase(), header.value.to_string()))
        .collect();
    if let Some(status) = state.failures.pop_front() {
        return (status, format!("failed for {:?}", state.headers.get("authorization")));
    }
    if request.url() != "/push.v1.PusherService/Push" {
        return (404, String::new());
    }
    if state.headers["content-type"] != "application/proto" {
        return (415, String::new());
    }
    let Ok(request) = PushRequest::decode(&body[..]) else {
        return (400, "not a push request".into());
    };
    if request.series.is_empty() {
        return (400, "no profiles".into());
    }
    // The good series are stored even where the answer is the error of a bad one.
    let (mut answer, mut bytes) = ((200, String::new()), 0);
    for series in request.series {
        match accept(series, &state.received, &mut bytes) {
            Ok(profiles) if state.has_room_for(&profiles[0]) => state.received.extend(profiles),
            Ok(_) => answer = (429, "too many are active".into()),
            Err(fault) => answer = (400, fault.into()),
        }
    }
    answer
}

fn require(holds: bool, fault: &'static str) -> Result<(), &'static str> {
    holds.then_some(()).ok_or(fault)
}

fn accept(
    series: Series,
    earlier: &[Received],
    bytes: &mut usize,
) -> Result<Vec<Received>, &'static str> {
    let mut accepted = Vec::new();
    let labels: BTreeMap<_, _> =
        series.labels.iter().map(|label| (label.name.clone(), label.value.clone())).collect();
    require(labels.len() == series.labels.len() && labels.len() <= 30, "bad set of labels")?;
    require(labels.values().all(|value| value.len() <= 2048), "label too long")?;
    for name in ["__name__", "service_name"] {
        require(labels.get(name).is_some_and(|value| !value.is_empty()), "label missing")?;
    }
    for sample in series.samples {
        let mut plain = Vec::new();
        let gunzip = GzDecoder::new(&sample.raw_profile[..]).read_to_end(&mut plain);
        *bytes += gunzip.map_err(|_| "not gzip")?;
        let profile = Profile::decode(&plain[..]).map_err(|_| "not pprof, or not UTF-8")?;
        require(profile.encoded_len() == plain.len(), "a field comes twice")?;
        check(&profile)?;
        let is_copy = |other: &Received| {
            other.labels == labels
                && other.profile.time_nanos / 1_000_000 == profile.time_nanos / 1_000_000
        };
        require(!earlier.iter().chain(&accepted).any(is_copy), "same series and time")?;
        accepted.push(Received { labels: labels.clone(), profile });
    }
    require(!accepted.is_empty(), "no profiles")?;
    require(*bytes <= 2 << 20, "over the burst limit")?;
    Ok(accepted)
}

fn check(profile: &Profile) -> Result<(), &'static str> {
    let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap().as_secs() as i64;
    let age = now - profile.time_nanos / 1_000_000_000;
    require((-600..3600).contains(&age), "outside the ingestion window")?;
    require(profile.sample.len() <= 16_000, "too many samples")?;
    require(profile.string_table[0].is_empty(), "string 0 is not empty")?;
    require(profile.period > 0 && profile.period_type.is_some(), "no period")?;
    let locations: HashSet<u64> = profile.location.iter().map(|location| location.id).collect();
    require(!locations.contains(&0) && profile.function.iter().all(|f| f.id != 0), "id 0")?;
    for kind in &profile.sample_type {
        require(!profile.string_table[kind.r#type as usize].contains('-'), "- in a sample type")?;
    }
    for sample in &profile.sample {
        require(sample.value.len() == profile.sample_type.len(), "wrong number of values")?;
        require(sample.location_id.len() <= 1000, "the stack would be cut")?;
        require(sample.location_id.iter().all(|id| locations.contains(id)), "unknown location")?;
    }
    Ok(())
}
