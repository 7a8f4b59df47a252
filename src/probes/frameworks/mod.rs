//! Reads a request's route from its framework's objects. Any shape that is not known gives none.

mod laravel;
mod mediawiki;
mod slim;
mod symfony;
mod wordpress;

use crate::engine::Request;

type Router = fn(Request<'_>) -> Option<Vec<u8>>;

/// Laravel's requests are Symfony's too.
pub const ROUTERS: &[Router] =
    &[laravel::route, symfony::route, slim::route, wordpress::route, mediawiki::route];
