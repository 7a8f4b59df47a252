use crate::engine::{Object, Request};

/// The route's name, as `post_show`.
pub fn route(request: Request<'_>) -> Option<Vec<u8>> {
    let stack = request.objects_of(r"symfony\component\httpfoundation\requeststack").next()?;
    if let Some(main) = stack.property("requests")?.array()?.values().next() {
        return route_of(main.object()?).map(Into::into);
    }
    // The response is sent once the stack is empty. Sub-requests may still be around by then.
    let mut routes =
        request.objects_of(r"symfony\component\httpfoundation\request").filter_map(route_of);
    let route = routes.next()?;
    routes.all(|other| other == route).then(|| route.into())
}

fn route_of(request: Object<'_>) -> Option<&[u8]> {
    request.path(&["attributes", "parameters"])?.entry("_route")?.string()
}
