use crate::engine::{Request, Value};

/// The class of routes in Slim 3 and in Slim 4, and the flag that running one sets.
const VERSIONS: [(&str, &str); 2] =
    [(r"slim\route", "finalized"), (r"slim\routing\route", "groupMiddlewareAppended")];

/// `/posts/{id}`.
pub fn route(request: Request<'_>) -> Option<Vec<u8>> {
    let mut that_ran = VERSIONS.into_iter().flat_map(|(class, flag)| {
        request
            .objects_of(class)
            .filter(move |route| route.property(flag).is_some_and(Value::is_true))
    });
    let only = that_ran.next().filter(|_| that_ran.next().is_none())?;
    only.property("pattern")?.string().map(Into::into)
}
