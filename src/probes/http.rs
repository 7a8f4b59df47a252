use xhprof_profile::sanitize;

use super::Probe;

pub const PROBES: &[(&[&str], Probe)] =
    &[(&["curl_exec"], |call| Some(sanitize::url(&call.subject()?.curl_url()?)))];
