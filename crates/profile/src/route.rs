//! The route of a run: the name under which like runs are counted together.

use bstr::ByteSlice;
use hashbrown::HashSet;

use crate::{Run, Text, sanitize};

pub const MAX_ROUTES: usize = 500;
/// The route of every run that has none, or whose own came after [`MAX_ROUTES`] others.
pub const OTHER: &str = "other";

/// The `route` label, else the masked path of the request, else the script.
pub fn of(run: &Run) -> Text {
    let label = run.label(b"route").filter(|label| !label.is_empty()).cloned();
    let path = || run.url.as_ref().map(|url| path_of(&sanitize::url(url)));
    label.or_else(path).or_else(|| run.script.clone()).unwrap_or_else(|| OTHER.into())
}

fn path_of(url: &[u8]) -> Text {
    let after_scheme = url.split_once_str("://").map_or(url, |(_, rest)| rest);
    after_scheme.find_byte(b'/').map_or(&b"/"[..], |start| &after_scheme[start..]).into()
}

/// Holds the number of distinct routes to [`MAX_ROUTES`] and [`OTHER`].
#[derive(Clone, Debug, Default)]
pub struct Routes(HashSet<Text>);

impl Routes {
    pub fn of(&mut self, run: &Run) -> Text {
        let route = of(run);
        if self.0.contains(&route) {
            return route;
        }
        // A scanner's probes for pages that do not exist would take every place.
        let is_probe =
            run.status == Some(404) && run.url.is_some() && run.label(b"route").is_none();
        if is_probe || self.0.len() >= MAX_ROUTES || *route == *OTHER.as_bytes() {
            return OTHER.into();
        }
        self.0.insert(route.clone());
        route
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn request(url: &str) -> Run {
        Run { url: Some(url.into()), script: Some("/srv/index.php".into()), ..Run::default() }
    }

    #[test]
    fn the_label_comes_before_the_path_and_the_path_before_the_script() {
        let mut run = request("https://shop.test/user/12?tab=2");
        assert_eq!(of(&run), "/user/{id}".into());
        assert_eq!(of(&request("https://shop.test")), "/".into());
        assert_eq!(of(&Run { url: None, ..run.clone() }), "/srv/index.php".into());
        run.set_label("route".into(), "user.show".into());
        assert_eq!(of(&run), "user.show".into());
    }

    #[test]
    fn routes_past_the_cap_and_missing_pages_are_other() {
        let mut routes = Routes::default();
        assert_eq!(routes.of(&Run { status: Some(404), ..request("/probe") }), OTHER.into());
        let job = |n: usize| Run { script: Some(n.to_string().into()), ..Run::default() };
        for n in 0..MAX_ROUTES {
            assert_eq!(routes.of(&job(n)), n.to_string().into());
        }
        assert_eq!(routes.of(&job(MAX_ROUTES)), OTHER.into());
        assert_eq!(routes.of(&job(7)), "7".into());
    }
}
