//! Function names as users type them.

use bstr::ByteSlice;
use wildmatch::WildMatchPattern;
use xhprof_profile::{Function, Kind};

use crate::labels;

/// A `?` is a query's own, and no name holds a NUL.
type Wildcard = WildMatchPattern<'*', '\0'>;

/// Case does not matter, `*` stands for anything, a namespace may be left out, and `\Cart->total()`
/// means `Cart::total`. A closure goes by its place, as in `routes.php:12`.
#[derive(Clone, Debug, PartialEq)]
pub struct Pattern {
    /// In lower case, with its detail.
    text: String,
    whole: Wildcard,
    name: Wildcard,
    anywhere: Wildcard,
    /// It began with a backslash, so it spells out the whole namespace.
    is_rooted: bool,
}

impl Pattern {
    pub fn new(text: &str) -> Self {
        // In a search, `hook ` must not find `WP_Hook::run`.
        let space = if text.trim_start().ends_with(' ') { " " } else { "" };
        let text = text.trim().to_lowercase();
        let (name, detail) = text.split_at(text.find('#').unwrap_or(text.len()));
        let name = name.replace("->", "::").replace(r"\\", r"\");
        let name = name.strip_suffix("()").unwrap_or(&name);
        let (is_rooted, name) = (name.starts_with('\\'), name.trim_start_matches('\\'));
        let text = format!("{name}{detail}");
        Self {
            whole: Wildcard::new(&text),
            name: Wildcard::new(name),
            anywhere: Wildcard::new(&format!("*{text}{space}*")),
            text,
            is_rooted,
        }
    }

    /// Without the detail.
    pub(crate) fn name(&self) -> &str {
        self.text.split('#').next().unwrap_or_default()
    }

    pub(crate) fn has_wildcard(&self) -> bool {
        self.name().contains('*')
    }

    fn names_detail(&self) -> bool {
        self.text.contains('#')
    }

    pub fn matches(&self, function: &Function) -> bool {
        // Only a name with its first word means a section, so that `Cart*` counts no file as a call.
        if function.kind.is_section() && self.name().contains(' ') {
            return self.fits_section(&function.name);
        }
        function.is_call() && self.matches_call(function)
    }

    /// As in `job SendMail`, the class may lack its namespace.
    fn fits_section(&self, name: &[u8]) -> bool {
        let name = name.to_str_lossy().to_lowercase();
        let word = name.split(' ').next().unwrap_or_default();
        let mut tails = name.match_indices(['\\', '/']).map(|(at, _)| &name[at + 1..]);
        self.fits(&name) || tails.any(|tail| self.fits(&format!("{word} {tail}")))
    }

    fn matches_call(&self, function: &Function) -> bool {
        self.fits_name(&self.whole, function.classic_name())
            || (self.names_detail()
                && function.detail.is_some()
                && self.fits(&labels::name(function).to_lowercase()))
            || (self.text.contains(".php") && self.is_place_of(function))
    }

    /// For a function of which only the name is known.
    pub(crate) fn may_match(&self, name: &[u8]) -> bool {
        self.fits_name(&self.name, name)
    }

    /// Whether it depends on the function's detail whether it matches.
    pub(crate) fn wants_detail_of(&self, function: &Function) -> bool {
        self.names_detail() && self.fits_name(&self.name, &function.name)
    }

    fn fits_name(&self, wildcard: &Wildcard, name: &[u8]) -> bool {
        let name = name.to_str_lossy().to_lowercase();
        let name = name.strip_suffix("()").unwrap_or(&name);
        let mut tails = name.match_indices('\\').map(|(at, _)| &name[at + 1..]);
        wildcard.matches(name) || (!self.is_rooted && tails.any(|tail| wildcard.matches(tail)))
    }

    /// Whether it occurs anywhere in the function's name, detail or path.
    pub fn occurs_in(&self, function: &Function) -> bool {
        let mut texts =
            [Some(labels::name(function)), labels::place(function)].into_iter().flatten();
        texts.any(|text| self.anywhere.matches(&text.to_lowercase()))
    }

    fn is_place_of(&self, function: &Function) -> bool {
        let Some(place) = labels::place(function).map(|place| place.to_lowercase()) else {
            return false;
        };
        // `load::` names have a place too, but are not what a file and line mean.
        function.kind != Kind::Compile
            && (self.fits(&place)
                || place.match_indices('/').any(|(at, _)| self.fits(&place[at + 1..])))
    }

    fn fits(&self, text: &str) -> bool {
        self.whole.matches(text)
    }

    /// How much it looks like the function's name, from 0 to 1, for "did you mean".
    fn likeness(&self, function: &Function) -> f64 {
        const LONGEST_COMPARED: usize = 200;
        let name = function.name.to_str_lossy().to_lowercase();
        if name.len().max(self.text.len()) > LONGEST_COMPARED {
            return 0.0;
        }
        let tails = [name.rsplit('\\').next(), name.rsplit("::").next(), Some(&name)];
        (tails.into_iter().flatten())
            .filter(|tail| tail.len().abs_diff(self.text.len()) <= 3)
            .map(|tail| strsim::normalized_damerau_levenshtein(tail, &self.text))
            .fold(0.0, f64::max)
    }

    /// The name that was most likely meant.
    pub fn nearest<'a>(&self, functions: impl Iterator<Item = &'a Function>) -> Option<String> {
        let scored = functions.map(|function| (self.likeness(function), function));
        let (likeness, function) = scored.max_by(|a, b| a.0.total_cmp(&b.0))?;
        (likeness >= 0.7).then(|| function.name.to_string())
    }
}

#[cfg(test)]
mod tests {
    use xhprof_profile::{Detail, DetailKind, Dialect};

    use super::*;

    #[test]
    fn a_method_is_found_however_it_is_typed() {
        let method = Function {
            file: Some("/app/src/Cart.php".into()),
            line: 12,
            ..Function::new(Kind::User, r"App\Shop\Cart::total")
        };
        let matches = |text| Pattern::new(text).matches(&method);
        for text in [
            r"\App\Shop\Cart::total",
            r"App\\Shop\\Cart::total",
            "cart->total()",
            r"App\*",
            "*::total",
            "Cart::*",
            "src/Cart.php:12",
        ] {
            assert!(matches(text), "{text}");
        }
        for text in [
            "total",
            "art::total",
            r"\Cart::total",
            "Cart::tot",
            "Cart.php:1",
            "art.php:12",
            "*total*total",
        ] {
            assert!(!matches(text), "{text}");
        }
        assert_eq!(
            Pattern::new("Cart::totl").nearest([&method].into_iter()).unwrap(),
            r"App\Shop\Cart::total"
        );
    }

    #[test]
    fn a_search_for_a_word_and_a_space_finds_only_its_sections() {
        let finds = |kind, name| Pattern::new("hook ").occurs_in(&Function::new(kind, name));
        assert!(finds(Kind::Event, "hook init") && !finds(Kind::User, "WP_Hook::do_action"));
    }

    #[test]
    fn a_name_covers_all_of_its_details() {
        let query = Function {
            detail: Some(Detail {
                kind: DetailKind::Sql(Dialect::Postgres),
                text: "SELECT a->b FROM users".into(),
            }),
            ..Function::new(Kind::Sql, "PDO::query")
        };
        let matches = |text| Pattern::new(text).matches(&query);
        assert!(matches("PDO::query") && matches("*#select a->b from *"));
        assert!(!matches("PDO::query#DELETE*") && !matches("*users"));
    }
}
