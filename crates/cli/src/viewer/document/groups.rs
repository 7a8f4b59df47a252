//! Cost by Composer package, by namespace and by folder.

use bstr::ByteSlice;
use hashbrown::HashMap;
use serde::Serialize;
use xhprof_profile::{Function, Profile, analysis::GroupFigures};

use super::{
    CostColumns, cost_columns,
    functions::{Kind, Kinds},
};

#[derive(Serialize)]
pub struct Groupings {
    package: Grouping,
    namespace: Grouping,
    folder: Grouping,
}

impl Groupings {
    pub fn new(profile: &Profile) -> Self {
        Self {
            package: Grouping::new(profile, package),
            namespace: Grouping::new(profile, namespace),
            folder: Grouping::new(profile, folder),
        }
    }
}

#[derive(Serialize)]
struct Grouping {
    name: Vec<String>,
    /// Each function's group.
    group: Vec<usize>,
    own: CostColumns,
    /// Missing where the profile lacks the call paths that it takes.
    inclusive: Option<CostColumns>,
}

impl Grouping {
    fn new(profile: &Profile, name_of: fn(&Function) -> &[u8]) -> Self {
        let functions = profile.functions.as_slice();
        let kinds = Kinds::new(functions);
        let mut names = Vec::new();
        let mut indices = HashMap::new();
        let mut group = Vec::with_capacity(functions.len());
        for (index, function) in functions.iter().enumerate() {
            let name = match kinds.of(index, function) {
                Kind::Marker => &function.name,
                Kind::Compilation => &b"(compilation)"[..],
                Kind::Query => b"(queries and requests)",
                Kind::Builtin => b"(PHP builtins)",
                Kind::Code => name_of(function),
            };
            group.push(*indices.entry(name).or_insert_with(|| {
                names.push(name.to_str_lossy().into_owned());
                names.len() - 1
            }));
        }
        let rows = GroupFigures::partition(profile, &group);
        let inclusive = (rows.iter().all(|row| row.inclusive_is_exact))
            .then(|| cost_columns(profile.metrics, &rows, |row| row.figures.inclusive));
        let own = cost_columns(profile.metrics, &rows, |row| row.figures.own);
        Self { name: names, group, own, inclusive }
    }
}

const NO_FILE: &[u8] = b"(file unknown)";

/// Composer's `vendor/NAME/PACKAGE`, a WordPress plugin or theme, or a library of Debian's.
fn package(function: &Function) -> &[u8] {
    // A mark, how much of its end belongs to the name, and how many folders the name has.
    const HOMES: [(&str, &str, usize); 5] = [
        ("/wp-content/plugins/", "plugins/", 2),
        ("/wp-content/themes/", "themes/", 2),
        ("/vendor/composer/../", "", 2),
        ("/vendor/", "", 2),
        ("/usr/share/php/", "", 1),
    ];
    let Some(path) = &function.file else { return NO_FILE };
    let name = HOMES.iter().find_map(|&(mark, kept, folders)| {
        let rest = &path[path.rfind(mark)? + mark.len() - kept.len()..];
        Some(&rest[..rest.find_iter("/").take(folders).last()?])
    });
    name.unwrap_or(b"(application)")
}

/// The first two levels, which is where most projects tell their parts apart.
fn namespace(function: &Function) -> &[u8] {
    let owner = function.name.split_str("::").next().unwrap_or_default();
    let owner = owner.split_str("{").next().unwrap_or_default();
    owner.find_iter("\\").take(2).last().map_or(b"(global)", |end| &owner[..end])
}

fn folder(function: &Function) -> &[u8] {
    let Some(path) = &function.file else { return NO_FILE };
    path.rfind_byte(b'/').map_or(path, |end| &path[..end.max(1)])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_package_is_told_from_the_path() {
        for (path, name) in [
            ("/srv/vendor/twig/twig/src/Lexer.php", "twig/twig"),
            ("/srv/vendor/composer/../psr/log/src/Logger.php", "psr/log"),
            ("/srv/vendor/composer/ClassLoader.php", "composer"),
            ("/srv/vendor/autoload.php", "(application)"),
            ("/www/wp-content/plugins/shop/vendor/a/b/c.php", "plugins/shop"),
            ("/usr/share/php/Twig/Node/Node.php", "Twig"),
            ("/srv/src/Cart.php", "(application)"),
        ] {
            let function = Function { file: Some(path.into()), ..Function::named("f") };
            assert_eq!(package(&function).as_bstr(), name);
        }
    }

    #[test]
    fn a_namespace_has_two_levels_at_most() {
        for (function, name) in [
            (r"App\Shop\Cart\Line::total", r"App\Shop"),
            (r"App\Cart::App\{closure}", "App"),
            (r"App\helper", "App"),
            (r"{closure:App\Cart::total():5}", "(global)"),
            ("WP_Query::get_posts", "(global)"),
        ] {
            assert_eq!(namespace(&Function::named(function)).as_bstr(), name);
        }
    }
}
