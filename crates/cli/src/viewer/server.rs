//! The routes. None of them takes a path: runs are found through the index alone.

use std::{io, net::TcpListener, path::PathBuf, sync::Arc};

use axum::{
    Json, Router,
    extract::{DefaultBodyLimit, Query, Request, State},
    http::{Method, StatusCode, header},
    middleware,
    response::{Html, IntoResponse, Response},
    routing::get,
};
use clap::ValueEnum;
use serde::Deserialize;
use xhprof_profile::{Metric, Profile};

use super::{
    document::{Comparison, Document, Source},
    guard::{self, Guard},
    index::{Index, Status},
    list::{List, Order},
    page::Page,
    refusal::{Refusal, blocking},
    selection::Selection,
    traffic, upload,
};
use crate::{
    export::{self, Format},
    units,
};

const MAX_WORKERS: usize = 16;

type Answer = Result<Response, Refusal>;
type Shared = State<Arc<Index>>;

/// Serves until the process ends.
pub fn serve(listener: TcpListener, folder: PathBuf, guard: Guard) -> io::Result<()> {
    let router = Router::new()
        .route("/", get(page))
        .route("/api/status", get(status))
        .route("/api/runs", get(runs))
        .route("/api/routes", get(routes))
        .route("/api/profile", get(profile))
        .route("/api/comparison", get(comparison))
        .route("/api/export", get(export))
        .fallback(upload_or_nothing)
        .layer(DefaultBodyLimit::max(upload::MAX_BYTES))
        .layer(middleware::from_fn_with_state(Arc::new(guard), guard::protect))
        .with_state(Index::start(folder));
    listener.set_nonblocking(true)?;
    tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .max_blocking_threads(MAX_WORKERS)
        .build()?
        .block_on(async { axum::serve(tokio::net::TcpListener::from_std(listener)?, router).await })
}

/// The clients put a prefix of their user's choice before these paths.
async fn upload_or_nothing(index: Shared, request: Request) -> Answer {
    let path = request.uri().path().trim_end_matches('/');
    let is_upload = ["/run/import", "/profiler/store"].iter().any(|end| path.ends_with(end));
    if is_upload && request.method() == Method::POST {
        return Ok(upload::receive(index, request).await?.into_response());
    }
    Err(Refusal::new(StatusCode::NOT_FOUND, "no such page"))
}

async fn page() -> Answer {
    let page = Page::served().map_err(Refusal::internal)?;
    let html = askama::Template::render(&page).map_err(Refusal::internal)?;
    Ok(([(header::CONTENT_SECURITY_POLICY, page.policy())], Html(html)).into_response())
}

async fn status(State(index): Shared) -> Json<Status> {
    Json(index.status())
}

async fn runs(State(index): Shared, selection: Query<Selection>, order: Query<Order>) -> Answer {
    blocking(move || Ok(Json(List::new(selection.rows(&index.snapshot()), &order)).into_response()))
        .await
}

async fn routes(State(index): Shared, selection: Query<Selection>) -> Answer {
    blocking(move || {
        let snapshot = index.snapshot();
        let rows = selection.rows(&snapshot);
        let (trend, routes) = (traffic::Trend::new(&rows), traffic::routes(&rows));
        let newest = rows.first().map_or(0, |row| row.facts().started);
        let body = serde_json::json!({ "trend": trend, "routes": routes, "newest": newest });
        Ok(Json(body).into_response())
    })
    .await
}

async fn profile(State(index): Shared, selection: Query<Selection>) -> Answer {
    blocking(move || {
        let snapshot = index.snapshot();
        let loaded = selection.load(&index.folder, &snapshot, |_| Ok(()))?;
        let source = Source::of(&loaded, &snapshot);
        Ok(Json(Document::new(&loaded.profile, source, &loaded.origin.repeats)).into_response())
    })
    .await
}

#[derive(Deserialize)]
struct Sides {
    before: String,
    after: String,
    metric: Option<Metric>,
}

async fn comparison(State(index): Shared, Query(sides): Query<Sides>) -> Answer {
    blocking(move || {
        let selections = [Selection::parse(&sides.before)?, Selection::parse(&sides.after)?];
        Ok(Json(Comparison::new(&index, &selections, sides.metric)?).into_response())
    })
    .await
}

#[derive(Deserialize)]
struct Export {
    format: String,
    metric: Option<Metric>,
}

async fn export(State(index): Shared, selection: Query<Selection>, wish: Query<Export>) -> Answer {
    let format = Format::from_str(&wish.format, false).map_err(Refusal::bad_request)?;
    blocking(move || {
        let snapshot = index.snapshot();
        let loaded = selection.load(&index.folder, &snapshot, |_| Ok(()))?;
        let metric = measured(&loaded.profile, wish.metric)?;
        let mut body = Vec::new();
        export::write(&loaded.profile, &loaded.origin, format, metric, &mut body)
            .map_err(Refusal::bad_request)?;
        let name = match loaded.origin.runs {
            1 => format!("run-{}", loaded.rows[0].id),
            runs => format!("sum-of-{runs}-runs"),
        };
        let attachment = format!("attachment; filename=\"{name}{}\"", format.suffix());
        Ok(([(header::CONTENT_DISPOSITION, attachment)], body).into_response())
    })
    .await
}

fn measured(profile: &Profile, metric: Option<Metric>) -> Result<Metric, Refusal> {
    let metric = metric.unwrap_or(profile.metrics.primary());
    let missing = || Refusal::bad_request(units::not_measured(metric));
    profile.metrics.contains(metric).then_some(metric).ok_or_else(missing)
}
