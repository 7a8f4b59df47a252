use xhprof_profile::{Detail, DetailKind, sanitize};

use crate::engine::Frame;

pub fn curl_handle(call: Frame<'_>) -> Option<Detail> {
    Some(sanitize::detail(DetailKind::Url, &call.subject()?.curl_url()?))
}
