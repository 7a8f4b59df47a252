use std::fmt::Display;

use axum::{
    Extension, Json,
    extract::FromRequestParts,
    http::{StatusCode, request::Parts},
    response::{IntoResponse, Response},
};
use serde::de::DeserializeOwned;
use serde_json::json;
use xhprof_analysis::MixedModes;
use xhprof_profile::Mode;

/// A failed request. Its body is what XHGui's client takes for an error.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub struct Refusal {
    status: StatusCode,
    message: String,
    /// That of a baseline which the other side does not share.
    mode: Option<Mode>,
}

impl Refusal {
    pub fn new(status: StatusCode, message: impl Display) -> Self {
        Self { status, message: message.to_string(), mode: None }
    }

    pub fn bad_request(message: impl Display) -> Self {
        Self::new(StatusCode::BAD_REQUEST, message)
    }

    pub fn mixed_modes(baseline: Mode) -> Self {
        Self { mode: Some(baseline), ..Self::new(StatusCode::CONFLICT, MixedModes) }
    }

    /// What a deserialiser would say means nothing to whoever followed a link.
    pub fn bad_address() -> Self {
        Self::bad_request(
            "this address is damaged or incomplete; start again from the list of runs",
        )
    }

    pub fn internal(message: impl Display) -> Self {
        Self::new(StatusCode::INTERNAL_SERVER_ERROR, message)
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        let body = Json(json!({ "error": true, "message": self.message, "mode": self.mode }));
        (self.status, Extension(self), body).into_response()
    }
}

/// A query string, refused as a [`bad_address`](Refusal::bad_address).
pub struct Query<T>(pub T);

impl<T: DeserializeOwned, S: Sync> FromRequestParts<S> for Query<T> {
    type Rejection = Refusal;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, Refusal> {
        let query = serde_urlencoded::from_str(parts.uri.query().unwrap_or_default());
        query.map(Self).map_err(|_| Refusal::bad_address())
    }
}

/// Runs work that reads files or takes long, away from the thread that answers requests.
pub async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> Result<T, Refusal> + Send + 'static,
) -> Result<T, Refusal> {
    tokio::task::spawn_blocking(work).await.map_err(Refusal::internal)?
}
