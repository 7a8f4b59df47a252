//! The route of a run: the name under which like runs are counted together.

use bstr::ByteSlice;
use hashbrown::{HashMap, HashSet};
use xhprof_profile::{Run, Text, sanitize};

pub const MAX_ROUTES: usize = 500;
/// The route of every run that has none, or whose own is not among the [`MAX_ROUTES`] busiest.
pub const OTHER: &str = "other";
/// More names than these at one place of a path are data, as a blog's slugs are. The lower
/// limits apply only while the paths make too many routes.
const MAX_SIBLINGS: [usize; 3] = [100, 50, 20];
/// Among such names a few may be pages of their own: those with this many times the usual traffic.
const STANDS_OUT: f64 = 5.0;
const MAX_STANDING_OUT: usize = 20;
const MASK: &[u8] = b"{id}";
/// Past this many distinct addresses the quieter half is forgotten.
const MAX_COUNTED: usize = 200_000;

/// What a run was for, before it is known what other runs were for.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Address {
    /// The `route` label, or the script.
    Named(Text),
    Path(Text),
    /// A path that was not found. Scanners ask for these, so they make no routes of their own.
    Missing(Text),
}

impl Address {
    /// The `route` label, else the masked path of the request, else the script.
    pub fn of(run: &Run) -> Self {
        match (run.label(b"route").filter(|label| !label.is_empty()), &run.url) {
            (Some(label), _) => Self::Named(label.clone()),
            (None, Some(url)) if run.status == Some(404) => Self::Missing(path_of(url)),
            (None, Some(url)) => Self::Path(path_of(url)),
            (None, None) => Self::Named(run.script.clone().unwrap_or_else(|| OTHER.into())),
        }
    }
}

fn path_of(url: &[u8]) -> Text {
    let url = sanitize::url(url);
    let after_scheme = url.split_once_str("://").map_or(&*url, |(_, rest)| rest);
    after_scheme.find_byte(b'/').map_or(&b"/"[..], |start| &after_scheme[start..]).into()
}

/// How many requests each address had.
#[derive(Clone, Debug, Default)]
pub struct Demand(HashMap<Address, f64>);

impl Demand {
    pub fn add(&mut self, address: &Address, requests: f64) {
        if let Some(count) = self.0.get_mut(address) {
            *count += requests;
        } else if !matches!(address, Address::Missing(_)) {
            self.0.insert(address.clone(), requests);
        }
        if self.0.len() > MAX_COUNTED {
            self.0 = busiest(self.0.drain(), MAX_COUNTED / 2).collect();
        }
    }
}

fn busiest<Key: Ord>(
    all: impl Iterator<Item = (Key, f64)>,
    count: usize,
) -> impl Iterator<Item = (Key, f64)> {
    let mut all: Vec<_> = all.collect();
    all.sort_unstable_by(|a, b| b.1.total_cmp(&a.1).then_with(|| a.0.cmp(&b.0)));
    all.into_iter().take(count)
}

pub struct Routes {
    max_siblings: usize,
    /// For each start of a path that has too many continuations, those that keep their names.
    crowded: HashMap<Vec<u8>, Vec<Vec<u8>>>,
    kept: HashMap<Text, f64>,
}

impl Routes {
    pub fn new(demand: &Demand) -> Self {
        let mut routes = Self::collapsing(demand, MAX_SIBLINGS[0]);
        for &max_siblings in &MAX_SIBLINGS[1..] {
            let paths = demand.0.keys().filter(|address| matches!(address, Address::Path(_)));
            if paths.map(|path| routes.name(path)).collect::<HashSet<_>>().len() <= MAX_ROUTES {
                break;
            }
            routes = Self::collapsing(demand, max_siblings);
        }
        let mut counts = HashMap::<Text, f64>::new();
        for (address, requests) in &demand.0 {
            *counts.entry(routes.name(address)).or_default() += requests;
        }
        counts.remove(&Text::from(OTHER));
        Self { kept: busiest(counts.into_iter(), MAX_ROUTES).collect(), ..routes }
    }

    fn collapsing(demand: &Demand, max_siblings: usize) -> Self {
        let mut routes = Self { max_siblings, crowded: HashMap::new(), kept: HashMap::new() };
        let paths = demand.0.iter().filter_map(|(address, &requests)| match address {
            Address::Path(path) => Some((&**path, requests)),
            _ => None,
        });
        let mut pending = vec![(Vec::new(), paths.collect::<Vec<_>>())];
        while let Some((start, rests)) = pending.pop() {
            pending.extend(routes.branch(start, rests));
        }
        routes
    }

    /// Parts what follows `start` by its next name, and returns the groups that may be crowded too.
    fn branch<'a>(&mut self, start: Vec<u8>, rests: Rests<'a>) -> Vec<(Vec<u8>, Rests<'a>)> {
        let mut groups = HashMap::<&[u8], Rests>::new();
        for (rest, requests) in rests {
            if let Some(rest) = rest.strip_prefix(b"/") {
                let (name, rest) = rest.split_at(rest.find_byte(b'/').unwrap_or(rest.len()));
                groups.entry(name).or_default().push((rest, requests));
            }
        }
        if groups.len() > self.max_siblings {
            let total = |rests: &Rests| rests.iter().map(|(_, requests)| requests).sum();
            let ranked: Vec<_> =
                busiest(groups.iter().map(|(&name, rests)| (name, total(rests))), usize::MAX)
                    .collect();
            let usual = ranked[ranked.len() / 2].1;
            let pages =
                ranked.iter().take(MAX_STANDING_OUT).filter(|page| page.1 >= STANDS_OUT * usual);
            // A name with several paths below it, as `api` has, is a section and no slug.
            let mut sizes: Vec<usize> = groups.values().map(Vec::len).collect();
            let usual_size = *sizes.select_nth_unstable(ranked.len() / 2).1;
            let sections = ranked.iter().filter(|(name, _)| groups[name].len() > 2 * usual_size);
            // Among slugs of several words, a single word is a page.
            let is_slug = |name: &[u8]| name.find_byteset(b"-_").is_some();
            let has_slugs =
                ranked.iter().filter(|(name, _)| is_slug(name)).count() * 10 >= ranked.len() * 9;
            let words = ranked.iter().filter(|(name, _)| has_slugs && !is_slug(name));
            let kept: Vec<Vec<u8>> =
                (pages.chain(sections.take(MAX_STANDING_OUT)).chain(words.take(MAX_STANDING_OUT)))
                    .map(|(name, _)| name.to_vec())
                    .chain([Vec::new()])
                    .collect();
            let masked = groups.extract_if(|name, _| !kept.iter().any(|kept| kept == name));
            let masked: Rests = masked.flat_map(|(_, rests)| rests).collect();
            groups.entry(MASK).or_default().extend(masked);
            self.crowded.insert(start.clone(), kept);
        }
        let large = groups.into_iter().filter(|(_, rests)| rests.len() > self.max_siblings);
        large.map(|(name, rests)| ([&start, &b"/"[..], name].concat(), rests)).collect()
    }

    fn name(&self, address: &Address) -> Text {
        let path = match address {
            Address::Named(name) => return name.clone(),
            Address::Path(path) | Address::Missing(path) => path,
        };
        let mut route = Vec::with_capacity(path.len());
        for name in path.split_str("/").skip(1) {
            let stays =
                self.crowded.get(&route).is_none_or(|kept| kept.iter().any(|kept| kept == name));
            route.push(b'/');
            route.extend_from_slice(if stays { name } else { MASK });
        }
        route.into()
    }

    pub fn of(&self, address: &Address) -> Text {
        Some(self.name(address))
            .filter(|name| self.kept.contains_key(name))
            .unwrap_or_else(|| OTHER.into())
    }

    /// Also for a run that was not counted when the routes were named.
    pub fn is_of(&self, address: &Address, route: &str) -> bool {
        *self.of(address) == *route.as_bytes() || *self.name(address) == *route.as_bytes()
    }

    /// How many requests a route had. Zero for [`OTHER`].
    pub fn requests(&self, route: &Text) -> f64 {
        self.kept.get(route).copied().unwrap_or(0.0)
    }
}

/// The ends of paths, each with its requests.
type Rests<'a> = Vec<(&'a [u8], f64)>;

#[cfg(test)]
mod tests {
    use super::*;

    fn request(url: &str) -> Run {
        Run { url: Some(url.into()), script: Some("/srv/index.php".into()), ..Run::default() }
    }

    fn routes_after(runs: impl IntoIterator<Item = Run>) -> impl Fn(Run) -> String {
        let mut demand = Demand::default();
        runs.into_iter().for_each(|run| demand.add(&Address::of(&run), 1.0));
        let routes = Routes::new(&demand);
        move |run| routes.of(&Address::of(&run)).to_string()
    }

    fn slugs(start: &'static str, end: &'static str) -> impl Iterator<Item = Run> {
        let words = || "red old big new wet hot dry low top odd".split(' ');
        let slugs =
            words().flat_map(move |a| words().flat_map(move |b| words().map(move |c| [a, b, c])));
        slugs.take(520).map(move |words| request(&format!("{start}/{}{end}", words.join("-"))))
    }

    #[test]
    fn the_label_comes_before_the_path_and_the_path_before_the_script() {
        let of = |run: Run| routes_after([run.clone()])(run);
        let mut run = request("https://shop.test/user/12?tab=2");
        assert_eq!(of(run.clone()), "/user/{id}");
        assert_eq!(of(request("https://shop.test")), "/");
        assert_eq!(of(Run { url: None, ..run.clone() }), "/srv/index.php");
        run.set_label("route".into(), "user.show".into());
        assert_eq!(of(run), "user.show");
    }

    #[test]
    fn a_part_with_many_siblings_collapses() {
        let pages = ["/checkout", "/blog/"].map(request);
        let of = routes_after(slugs("/blog", "").chain(slugs("/blog", "/edit")).chain(pages));
        for (url, route) in [
            ("/checkout", "/checkout"),
            ("/blog/", "/blog/"),
            ("/blog/red-old-big", "/blog/{id}"),
            ("/blog/red-old-new/edit", "/blog/{id}/edit"),
        ] {
            assert_eq!(of(request(url)), route);
        }
    }

    #[test]
    fn busy_pages_and_sections_stay_among_slugs() {
        let pages = ["/my-cart"; 5]
            .into_iter()
            .chain(["/my-api/a", "/my-api/b", "/my-api/c", "/checkout"])
            .map(request);
        let of = routes_after(slugs("", "").chain(pages));
        let routes =
            ["/my-cart", "/my-api/b", "/checkout", "/red-old-big"].map(|url| of(request(url)));
        assert_eq!(routes, ["/my-cart", "/my-api/b", "/checkout", "/{id}"]);
    }

    #[test]
    fn fewer_siblings_collapse_where_routes_run_out() {
        let names = || slugs("", "").take(30).map(|run| run.url.unwrap());
        let posts = names()
            .flat_map(|topic| names().map(move |post| request(&format!("/blog{topic}{post}"))));
        let of =
            routes_after(posts.flat_map(|run| [run.clone(), run]).chain([request("/checkout")]));
        assert_eq!(of(request("/checkout")), "/checkout");
        let of = routes_after(slugs("/docs", "").take(30));
        assert_eq!(of(request("/docs/red-red-red")), "/docs/red-red-red");
    }

    #[test]
    fn the_quietest_routes_past_the_cap_and_missing_pages_are_other() {
        let job = |n: usize| Run { script: Some(format!("{n:03}").into()), ..Run::default() };
        let probe = Run { status: Some(404), ..request("/probe") };
        let of = routes_after((0..=MAX_ROUTES).chain([MAX_ROUTES]).map(job).chain([probe.clone()]));
        assert_eq!(
            [job(7), job(MAX_ROUTES), job(MAX_ROUTES - 1), probe].map(of),
            ["007", "500", OTHER, OTHER]
        );
    }
}
