use crate::engine::Request;

/// `/posts/{post}`.
pub fn route(request: Request<'_>) -> Option<Vec<u8>> {
    let router = request.objects_of(r"illuminate\routing\router").next()?;
    let uri = router.path(&["current", "uri"])?.string()?;
    Some([b"/", uri.strip_prefix(b"/").unwrap_or(uri)].concat())
}
