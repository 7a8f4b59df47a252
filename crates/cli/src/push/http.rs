//! Posts to one address, and sorts the answers into taken, refused, later and hopeless.

use std::{sync::Arc, time::Duration};

use anyhow::{Context, Result, bail, ensure};
use ureq::{
    Agent,
    http::{HeaderMap, HeaderName, HeaderValue, Request, Response, Uri, header},
    tls::{RootCerts, TlsConfig},
};

use super::{retry::Attempt, spool::Outcome};

const TIMEOUT: Duration = Duration::from_secs(30);
const MAX_QUOTED_CHARS: usize = 300;

pub struct Endpoint {
    agent: Agent,
    uri: Uri,
    headers: HeaderMap,
    secrets: Vec<String>,
}

impl Endpoint {
    /// `path` goes after whatever path `base` has. No message repeats `base`: it may hold a secret.
    pub fn new(base: &str, path: &str) -> Result<Self> {
        ensure!(
            !base.contains(['@', '?', '#']),
            "the URL must hold no credentials or query, since process listings show it; see --help"
        );
        let uri = format!("{}{path}", base.trim().trim_end_matches('/')).parse::<Uri>().ok();
        let uri = uri
            .filter(|uri| matches!(uri.scheme_str(), Some("http" | "https")))
            .context("the URL must look like http://host:port or https://host")?;
        #[allow(deprecated, reason = "its successor, aws-lc, adds a large C library to each build")]
        let provider = rustls::crypto::ring::default_provider();
        let tls = TlsConfig::builder()
            .root_certs(RootCerts::PlatformVerifier)
            .unversioned_rustls_crypto_provider(Arc::new(provider))
            .build();
        let config = Agent::config_builder()
            .tls_config(tls)
            .timeout_global(Some(TIMEOUT))
            .http_status_as_error(false)
            .max_redirects(0)
            .user_agent(concat!("xhprof/", env!("CARGO_PKG_VERSION")))
            .build();
        Ok(Self { agent: config.into(), uri, headers: HeaderMap::new(), secrets: Vec::new() })
    }

    pub fn set_header(&mut self, name: &'static str, value: &str) -> Result<()> {
        let value = HeaderValue::from_str(value)
            .with_context(|| format!("the value for {name} has a character that no header can"))?;
        self.headers.insert(HeaderName::from_static(name), value);
        Ok(())
    }

    /// Blanks `secret` wherever a server's answer repeats it.
    pub fn keep_out_of_messages(&mut self, secret: &str) {
        self.secrets.extend(Some(secret.to_owned()).filter(|secret| !secret.is_empty()));
    }

    /// An error means that no profile can get through as the command is set up.
    pub fn post(&self, body: &[u8]) -> Result<Attempt> {
        let mut request = Request::post(&self.uri).body(body)?;
        *request.headers_mut() = self.headers.clone();
        let mut response = match self.agent.run(request) {
            Ok(response) => response,
            Err(error) => {
                let cause = format!("cannot reach {}: {error}", self.uri);
                return Ok(Attempt::Later { cause, after: None });
            }
        };
        // A catch-all page or a login form says 200 to anything.
        let is_page = text_of(&response, header::CONTENT_TYPE).starts_with("text/html");
        let answer = response.body_mut().with_config().limit(64 << 10).read_to_vec();
        let answer = answer.ok().filter(|_| !is_page).unwrap_or_default();
        let cause = format!("{} answered {}{}", self.uri, response.status(), self.quote(&answer));
        Ok(match response.status().as_u16() {
            200..300 if is_page => bail!("{cause} with a web page; check the URL"),
            200..300 => Attempt::Settled(Outcome::Taken),
            408 | 429 | 500.. => {
                let seconds = text_of(&response, header::RETRY_AFTER).parse().ok();
                match response.status().as_u16() {
                    429 if seconds.is_none() => Attempt::OverQuota(cause),
                    _ => Attempt::Later { cause, after: seconds.map(Duration::from_secs) },
                }
            }
            400 | 413 | 422 => Attempt::Settled(Outcome::Refused(cause)),
            401 | 403 => bail!("{cause}; check the credentials"),
            _ => bail!("{cause}; check the URL"),
        })
    }

    fn quote(&self, answer: &[u8]) -> String {
        let mut text = String::from_utf8_lossy(answer).trim().to_owned();
        for secret in &self.secrets {
            text = text.replace(secret, "***");
        }
        let colon = if text.is_empty() { "" } else { ": " };
        colon.chars().chain(text.chars().take(MAX_QUOTED_CHARS)).collect()
    }
}

fn text_of<Body>(response: &Response<Body>, name: HeaderName) -> &str {
    response.headers().get(name).and_then(|value| value.to_str().ok()).unwrap_or_default()
}
