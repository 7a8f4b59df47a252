//! Cost by Composer package, by namespace and by folder.

use bstr::ByteSlice;
use hashbrown::HashMap;
use xhprof_profile::{Function, Kind, Profile};

use crate::GroupFigures;

#[derive(Clone, Copy, Debug)]
pub enum By {
    Package,
    Namespace,
    Folder,
}

pub struct Groups {
    pub names: Vec<String>,
    pub figures: Vec<GroupFigures>,
    /// Each function's group.
    pub membership: Vec<usize>,
}

impl Groups {
    pub fn new(profile: &Profile, by: By) -> Self {
        let (mut names, mut indices) = (Vec::new(), HashMap::new());
        let membership: Vec<usize> = (profile.functions.as_slice().iter())
            .map(|function| {
                let name = name(function, by);
                *indices.entry(name).or_insert_with(|| {
                    names.push(name.to_str_lossy().into_owned());
                    names.len() - 1
                })
            })
            .collect();
        Self { names, figures: GroupFigures::partition(profile, &membership), membership }
    }
}

fn name(function: &Function, by: By) -> &[u8] {
    match (function.kind, by) {
        (Kind::Marker | Kind::Overflow | Kind::Gc, _) => &function.name,
        (Kind::Compile, _) => b"(compilation)",
        (Kind::Sql, _) => b"(queries)",
        (Kind::Http, _) => b"(HTTP requests)",
        (Kind::Cache, _) => b"(caches)",
        (Kind::Wait, _) => b"(other waits)",
        (Kind::Builtin, _) => b"(PHP builtins)",
        (Kind::Event | Kind::Job | Kind::Span, _) => b"(hooks, events and jobs)",
        (Kind::Template, By::Namespace) => b"(templates)",
        (Kind::File, By::Namespace) => b"(included files)",
        (_, By::Package) => package(function),
        (_, By::Namespace) => namespace(function),
        (_, By::Folder) => folder(function),
    }
}

const NO_FILE: &[u8] = b"(file unknown)";

/// Composer's `vendor/NAME/PACKAGE`, a WordPress plugin or theme, or a library of Debian's.
fn package(function: &Function) -> &[u8] {
    // A mark, how much of its end belongs to the name, how many parts the name has, and whether
    // the last of those may be a file.
    const HOMES: [(&str, &str, usize, bool); 6] = [
        ("/wp-content/plugins/", "plugins/", 2, true),
        ("/wp-content/mu-plugins/", "mu-plugins/", 2, true),
        ("/wp-content/themes/", "themes/", 2, false),
        ("/vendor/composer/../", "", 2, false),
        ("/vendor/", "", 2, false),
        ("/usr/share/php/", "", 1, false),
    ];
    let Some(path) = &function.file else { return NO_FILE };
    let name = HOMES.iter().find_map(|&(mark, kept, parts, may_be_file)| {
        let rest = &path[path.rfind(mark)? + mark.len() - kept.len()..];
        let ends = rest.find_iter("/").chain(may_be_file.then_some(rest.len()));
        Some(&rest[..ends.take(parts).last()?])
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
            ("/www/wp-content/plugins/hello.php", "plugins/hello.php"),
            ("/www/wp-content/mu-plugins/loader.php", "mu-plugins/loader.php"),
            ("/www/wp-content/mu-plugins/cache/src/a.php", "mu-plugins/cache"),
            ("/usr/share/php/Twig/Node/Node.php", "Twig"),
            ("/srv/src/Cart.php", "(application)"),
        ] {
            let function = Function { file: Some(path.into()), ..Function::new(Kind::User, "f") };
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
            assert_eq!(namespace(&Function::new(Kind::User, function)).as_bstr(), name);
        }
    }
}
