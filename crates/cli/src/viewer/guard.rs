//! What every request must pass: a known host name, and the token.
//!
//! The token is never a cookie. Browsers send cookies to every port of a host, so the application
//! being profiled on `localhost` would get it.

use std::{fs, net::IpAddr, path::Path, sync::Arc};

use anyhow::{Context, ensure};
use askama::Template;
use axum::{
    extract::{Query, Request, State},
    http::{HeaderValue, StatusCode, header, uri::Authority},
    middleware::Next,
    response::{Html, IntoResponse, Response},
};
use serde::Deserialize;
use subtle::ConstantTimeEq;

use super::refusal::Refusal;

const MIN_TOKEN_LENGTH: usize = 16;

/// A fixed token, which must be safe in a URL and too long to guess.
pub fn read_token(path: &Path) -> anyhow::Result<String> {
    let text = fs::read_to_string(path).with_context(|| path.display().to_string())?;
    let token = text.trim_start_matches('\u{feff}').trim();
    let fits_url = token.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte));
    ensure!(
        token.len() >= MIN_TOKEN_LENGTH && fits_url,
        "{}: a token is {MIN_TOKEN_LENGTH} or more letters, digits, `-` or `_`; \
         make one with `openssl rand -hex 16`",
        path.display()
    );
    Ok(token.to_owned())
}

pub struct Guard {
    token: String,
    host_names: Vec<String>,
}

impl Guard {
    pub fn new(token: String, mut host_names: Vec<String>) -> Self {
        host_names.push("localhost".into());
        Self { token, host_names }
    }

    fn check(&self, request: &Request) -> Result<(), Refusal> {
        #[derive(Deserialize)]
        struct Credentials {
            token: String,
        }
        let header = |name| request.headers().get(name)?.to_str().ok();
        let authority = header(header::HOST).and_then(|host| host.parse::<Authority>().ok());
        if !authority.is_some_and(|authority| self.knows(authority.host())) {
            let message = "unknown host name; start `xhprof serve` with --allow-host NAME";
            return Err(Refusal::new(StatusCode::FORBIDDEN, message));
        }
        let query = Query::<Credentials>::try_from_uri(request.uri()).ok();
        let bearer = || header(header::AUTHORIZATION)?.strip_prefix("Bearer ");
        let offered = query.as_ref().map(|query| query.token.as_str()).or_else(bearer);
        if offered.is_some_and(|token| token.as_bytes().ct_eq(self.token.as_bytes()).into()) {
            return Ok(());
        }
        let message = "wrong or missing token; use the address that `xhprof serve` printed";
        Err(Refusal::new(StatusCode::UNAUTHORIZED, message))
    }

    /// Another site can point its own name at this server, but it cannot be an IP address.
    fn knows(&self, host: &str) -> bool {
        host.trim_matches(['[', ']']).parse::<IpAddr>().is_ok()
            || self.host_names.iter().any(|name| name.eq_ignore_ascii_case(host))
    }
}

#[derive(Template)]
#[template(path = "refusal.html")]
struct RefusalPage {
    message: String,
}

pub async fn protect(State(guard): State<Arc<Guard>>, request: Request, next: Next) -> Response {
    let accepted = request.headers().get(header::ACCEPT).and_then(|value| value.to_str().ok());
    let is_browsing = accepted.is_some_and(|types| types.starts_with("text/html"));
    let mut response = match guard.check(&request) {
        Ok(()) => next.run(request).await,
        Err(refusal) => refusal.into_response(),
    };
    if let Some(refusal) = response.extensions().get::<Refusal>().filter(|_| is_browsing) {
        let page = RefusalPage { message: refusal.to_string() }.render().unwrap_or_default();
        response = (response.status(), Html(page)).into_response();
    }
    for (name, value) in [
        (header::CONTENT_SECURITY_POLICY, "default-src 'none'; img-src data:; sandbox"),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (header::X_FRAME_OPTIONS, "DENY"),
        (header::REFERRER_POLICY, "no-referrer"),
        (header::CACHE_CONTROL, "no-store"),
    ] {
        response.headers_mut().entry(name).or_insert(HeaderValue::from_static(value));
    }
    response
}
