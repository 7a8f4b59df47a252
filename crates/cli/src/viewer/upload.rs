//! Takes profiles from XHGui's and Buggregator's clients, and from `xhprof push`.

use std::{
    fs::{self, File},
    io,
    path::Path,
    sync::Arc,
    time::{Duration, SystemTime},
};

use axum::{
    Json,
    body::Bytes,
    extract::{FromRequest, Request, State},
    http::StatusCode,
};
use serde_json::{Value, json};
use tokio::sync::Semaphore;
use xhprof_profile::{End, Function, Profile, sanitize, store};

use super::{
    index::Index,
    refusal::{Refusal, blocking},
};
use crate::{
    import::{self, MAX_UPLOAD_BYTES},
    terminal,
};

const TIMEOUT: Duration = Duration::from_secs(60);
const FOLDER: &str = "uploads";

/// Bounds the memory that bodies take. Further uploads wait their turn.
static TURNS: Semaphore = Semaphore::const_new(8);

pub async fn receive(
    State(index): State<Arc<Index>>,
    request: Request,
) -> Result<Json<Value>, Refusal> {
    let turn = TURNS.acquire().await.map_err(Refusal::internal)?;
    let body = tokio::time::timeout(TIMEOUT, Bytes::from_request(request, &()))
        .await
        .map_err(|_| Refusal::new(StatusCode::REQUEST_TIMEOUT, "the upload took over a minute"))?
        .map_err(|rejection| match rejection.status() {
            StatusCode::PAYLOAD_TOO_LARGE => {
                refuse(import::Error::TooLarge(MAX_UPLOAD_BYTES as u64))
            }
            status => Refusal::new(status, rejection),
        })?;
    blocking(move || {
        let _turn = turn;
        let mut profile = match import::read_one(&*body, MAX_UPLOAD_BYTES as u64) {
            // Buggregator's client sends these at times, and throws inside the application on a refusal.
            Err(import::Error::NoData) => {
                return Ok(Json(json!({ "ok": true, "id": null, "size": body.len() })));
            }
            result => result.map_err(refuse)?,
        };
        sanitise(&mut profile);
        identify(&mut profile);
        keep(&profile, &index.catalog.folder).map_err(|error| {
            terminal::warning(format_args!("refused an upload: {error}"));
            Refusal::new(StatusCode::INSUFFICIENT_STORAGE, error)
        })?;
        Ok(Json(json!({ "ok": true, "id": profile.run.id, "size": body.len() })))
    })
    .await
}

fn refuse(error: import::Error) -> Refusal {
    match error {
        import::Error::TooLarge(_) => Refusal::new(StatusCode::PAYLOAD_TOO_LARGE, error),
        _ => Refusal::bad_request(error),
    }
}

/// The importers clean other profilers' formats. A file in our own could come from anywhere too.
fn sanitise(profile: &mut Profile) {
    profile.run.url = profile.run.url.as_ref().map(|url| sanitize::url(url));
    if let End::Fatal { file: Some(file), .. } = &mut profile.run.end {
        *file = sanitize::source_path(file).into();
    }
    profile.change_functions(|function| {
        let detail = function.detail.as_ref().map(sanitize::detail_again);
        sanitize::foreign_source(Function { detail, ..function.clone() })
    });
}

/// A run that brings its id and time keeps its file name, so sending it again makes no copy.
fn identify(Profile { run, .. }: &mut Profile) {
    if run.id.len() != 16 || !run.id.bytes().all(|byte| byte.is_ascii_hexdigit()) {
        run.id = store::new_run_id();
    }
    if run.started_us == 0 {
        run.started_us = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_micros() as u64;
    }
}

/// Returns once the file and its name would survive a power cut.
fn keep(profile: &Profile, root: &Path) -> io::Result<()> {
    let folder = root.join(FOLDER);
    let path = folder.join(store::file_name(&profile.run));
    let failed = |cause| io::Error::other(format!("cannot write {}: {cause}", path.display()));
    fs::create_dir_all(&folder).map_err(failed)?;
    store::save(profile, &path).map_err(io::Error::other)?;
    [&path, &folder, root].iter().try_for_each(|path| File::open(path)?.sync_all()).map_err(failed)
}
