//! The routes. None of them takes a path: runs are found through the index, and source through a run.

use std::{io, net::TcpListener, sync::Arc};

use axum::{
    Extension, Json, Router,
    extract::{DefaultBodyLimit, Request, State},
    http::{Method, StatusCode, header},
    middleware,
    response::{Html, IntoResponse, Response},
    routing::get,
};
use clap::ValueEnum;
use serde::Deserialize;
use xhprof_analysis::{Sum, labels, lines, only_application, traffic, units};
use xhprof_profile::{Function, FunctionId, Metric, Profile};

use super::{
    comparison::Comparison,
    download,
    guard::{self, Guard},
    index::{Index, Snapshot},
    list::{List, Order},
    refusal::{Query, Refusal, blocking},
    selection::{Chosen, Search},
    upload,
};
use crate::{
    catalog::Catalog,
    export::{self, Format},
    import::MAX_UPLOAD_BYTES,
    page::{Document, Page, Source, TimelineView},
    source::{self, SourceFolder},
};

const MAX_WORKERS: usize = 16;

type Answer = Result<Response, Refusal>;
type Shared = State<Arc<Index>>;

/// Serves until the process ends.
pub fn serve(
    listener: TcpListener,
    catalog: Catalog,
    source: Option<SourceFolder>,
    guard: Guard,
) -> io::Result<()> {
    let router = Router::new()
        .route("/", get(page))
        .route("/api/status", get(status))
        .route("/api/runs", get(runs))
        .route("/api/routes", get(routes))
        .route("/api/profile", get(profile))
        .route("/api/timeline", get(timeline))
        .route("/api/source", get(listing).layer(Extension(source)))
        .route("/api/comparison", get(comparison))
        .route("/api/export", get(export))
        .fallback(upload_or_nothing)
        .layer(DefaultBodyLimit::max(MAX_UPLOAD_BYTES))
        .layer(middleware::from_fn_with_state(Arc::new(guard), guard::protect))
        .with_state(Index::start(catalog));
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
    let formats = (Format::value_variants().iter().filter_map(Format::to_possible_value))
        .map(|format| {
            (
                format.get_name().to_owned(),
                format.get_help().map(ToString::to_string).unwrap_or_default(),
            )
        })
        .collect();
    let page = Page::served(formats).map_err(Refusal::internal)?;
    let html = askama::Template::render(&page).map_err(Refusal::internal)?;
    Ok(([(header::CONTENT_SECURITY_POLICY, page.policy())], Html(html)).into_response())
}

async fn status(State(index): Shared) -> Answer {
    blocking(move || Ok(Json(index.status()).into_response())).await
}

async fn runs(
    State(index): Shared,
    Query(selection): Query<Search>,
    Query(order): Query<Order>,
) -> Answer {
    blocking(move || {
        let snapshot = selection.snapshot(&index)?;
        Ok(Json(List::new(selection.rows(&snapshot)?, &order, snapshot.cut_at)).into_response())
    })
    .await
}

async fn routes(State(index): Shared, Query(selection): Query<Search>) -> Answer {
    blocking(move || {
        let snapshot = selection.snapshot(&index)?;
        let rows = selection.rows(&snapshot)?;
        let requests = || rows.iter().filter_map(|row| row.request());
        let body = serde_json::json!({
            "trend": traffic::Trend::new(requests()),
            "routes": traffic::routes(requests()),
            "newest": rows.first().map_or(0, |row| row.started_ms()),
            "cutAt": snapshot.cut_at,
        });
        Ok(Json(body).into_response())
    })
    .await
}

fn merge(index: &Index, selection: &Search) -> Result<(Sum, Source), Refusal> {
    let snapshot = selection.snapshot(index)?;
    let chosen = selection.choose(&snapshot)?.of_one_mode(None);
    let sum = chosen.sum(&index.catalog.folder, |_| Ok(()))?;
    let source = chosen.source(&sum);
    Ok((sum, source))
}

#[derive(Deserialize)]
struct Scope {
    #[serde(default)]
    app: bool,
}

impl Scope {
    fn apply(&self, sum: Sum) -> Result<Sum, Refusal> {
        if self.app { sum.only_application().map_err(Refusal::bad_request) } else { Ok(sum) }
    }
}

async fn profile(
    State(index): Shared,
    Query(selection): Query<Search>,
    Query(scope): Query<Scope>,
) -> Answer {
    blocking(move || {
        let (sum, source) = merge(&index, &selection)?;
        Ok(Json(Document::new(&scope.apply(sum)?, source)).into_response())
    })
    .await
}

async fn timeline(
    State(index): Shared,
    Query(selection): Query<Search>,
    Query(scope): Query<Scope>,
) -> Answer {
    blocking(move || {
        let sum = scope.apply(merge(&index, &selection)?.0)?;
        Ok(Json(TimelineView::new(&sum).map_err(Refusal::bad_request)?).into_response())
    })
    .await
}

#[derive(Deserialize)]
struct Listed {
    name: String,
    file: Option<String>,
    line: u32,
    metric: Metric,
}

async fn listing(
    State(index): Shared,
    Extension(folder): Extension<Option<SourceFolder>>,
    Query(selection): Query<Search>,
    Query(wanted): Query<Listed>,
) -> Answer {
    blocking(move || {
        let Sum { profile, .. } = merge(&index, &selection)?.0;
        // Its position may have changed, if a run has gone since the page was loaded.
        let is_wanted = |function: &Function| {
            function.line == wanted.line
                && function.file.as_ref().map(ToString::to_string) == wanted.file
                && labels::name(function) == wanted.name
        };
        let (function, id) =
            (profile.functions.as_slice().iter().zip(0..).find(|(one, _)| is_wanted(one)))
                .ok_or_else(|| Refusal::bad_request("no such function"))?;
        let lines = lines::of_function(&profile, FunctionId(id), wanted.metric);
        let numbers: Vec<u32> = lines.iter().map(|line| line.number).collect();
        let (lines, withheld) = source::list(folder.as_ref(), function, &profile.run, &numbers);
        Ok(Json(serde_json::json!({ "lines": lines, "withheld": withheld })).into_response())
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
        let selections = [Search::parse(&sides.before)?, Search::parse(&sides.after)?];
        Ok(Json(Comparison::new(&index, &selections, sides.metric)?).into_response())
    })
    .await
}

#[derive(Deserialize)]
struct Export {
    format: String,
    metric: Option<Metric>,
}

async fn export(
    State(index): Shared,
    Query(selection): Query<Search>,
    Query(scope): Query<Scope>,
    Query(wish): Query<Export>,
) -> Answer {
    let format = Format::from_str(&wish.format, false).map_err(Refusal::bad_request)?;
    let (shared, search) = (Arc::clone(&index), selection.clone());
    let snapshot = blocking(move || search.snapshot(&shared)).await?;
    let name = match exported(&selection, &snapshot, format)?.rows[..] {
        [only] => format!("run-{}", only.id),
        ref rows if format == Format::Xhgui => format!("{}-runs", rows.len()),
        ref rows => format!("sum-of-{}-runs", rows.len()),
    };
    let body = download::stream(move |out| {
        let chosen = exported(&selection, &snapshot, format)?;
        if format == Format::Xhgui {
            return chosen.for_each(&index.catalog.folder, |mut run| {
                scope
                    .app
                    .then(|| only_application(&mut run))
                    .transpose()
                    .map_err(Refusal::bad_request)?;
                export::write_xhgui_line(&run, out).map_err(Refusal::internal)
            });
        }
        let sum = scope.apply(chosen.sum(&index.catalog.folder, |_| Ok(()))?)?;
        export::write(&sum, format, measured(&sum.profile, wish.metric)?, out)
            .map_err(Refusal::bad_request)
    });
    let attachment = format!("attachment; filename=\"{name}{}\"", format.suffix());
    Ok(([(header::CONTENT_DISPOSITION, attachment)], body.await?).into_response())
}

fn exported<'a>(
    selection: &Search,
    snapshot: &'a Snapshot,
    format: Format,
) -> Result<Chosen<'a>, Refusal> {
    let chosen = selection.choose(snapshot)?;
    Ok(if format == Format::Xhgui { chosen.newest() } else { chosen.of_one_mode(None) })
}

fn measured(profile: &Profile, metric: Option<Metric>) -> Result<Metric, Refusal> {
    let metric = metric.unwrap_or(profile.metrics.primary());
    let missing = || Refusal::bad_request(units::not_measured(metric));
    profile.metrics.contains(metric).then_some(metric).ok_or_else(missing)
}
