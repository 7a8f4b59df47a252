//! Function names as users type them.

use bstr::ByteSlice;
use xhprof_profile::Function;

use crate::labels;

/// Case does not matter, `*` stands for anything, a namespace may be left out, and `\Cart->total()`
/// means `Cart::total`. A closure goes by its place, as in `routes.php:12`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Pattern {
    glob: String,
    /// It began with a backslash, so it spells out the whole namespace.
    is_rooted: bool,
}

impl Pattern {
    pub fn new(text: &str) -> Self {
        let text = text.trim().to_lowercase();
        let (name, detail) = text.split_at(text.find('#').unwrap_or(text.len()));
        let name = name.replace("->", "::").replace(r"\\", r"\");
        let name = name.strip_suffix("()").unwrap_or(&name);
        Self {
            glob: format!("{}{detail}", name.trim_start_matches('\\')),
            is_rooted: name.starts_with('\\'),
        }
    }

    pub fn names_detail(&self) -> bool {
        self.glob.contains('#')
    }

    pub fn matches(&self, function: &Function) -> bool {
        let fits = |name: &str| {
            let mut tails = name.match_indices('\\').map(|(at, _)| &name[at + 1..]);
            self.fits(name) || (!self.is_rooted && tails.any(|tail| self.fits(tail)))
        };
        let name = function.name.to_str_lossy().to_lowercase();
        fits(name.strip_suffix("()").unwrap_or(&name))
            || (self.names_detail()
                && function.detail.is_some()
                && self.fits(&labels::name(function).to_lowercase()))
            || (self.glob.contains(".php") && self.is_place_of(function))
    }

    /// Whether it occurs anywhere in the function's name, detail or path.
    pub fn occurs_in(&self, function: &Function) -> bool {
        [Some(labels::name(function)), labels::place(function)]
            .into_iter()
            .flatten()
            .any(|text| has_in_order(&text.to_lowercase(), self.glob.split('*')))
    }

    fn is_place_of(&self, function: &Function) -> bool {
        let Some(place) = labels::place(function).map(|place| place.to_lowercase()) else {
            return false;
        };
        // `load::` names have a place too, but are not what a file and line mean.
        !function.is_compilation()
            && (self.fits(&place)
                || place.match_indices('/').any(|(at, _)| self.fits(&place[at + 1..])))
    }

    fn fits(&self, text: &str) -> bool {
        let mut parts = self.glob.split('*');
        let Some(rest) = parts.next().and_then(|first| text.strip_prefix(first)) else {
            return false;
        };
        match parts.next_back() {
            None => rest.is_empty(),
            Some(last) => rest.strip_suffix(last).is_some_and(|middle| has_in_order(middle, parts)),
        }
    }

    /// How much it looks like the function's name, from 0 to 1, for "did you mean".
    fn likeness(&self, function: &Function) -> f64 {
        const LONGEST_COMPARED: usize = 200;
        let name = function.name.to_str_lossy().to_lowercase();
        if name.len().max(self.glob.len()) > LONGEST_COMPARED {
            return 0.0;
        }
        let tails = [name.rsplit('\\').next(), name.rsplit("::").next(), Some(&name)];
        (tails.into_iter().flatten())
            .filter(|tail| tail.len().abs_diff(self.glob.len()) <= 3)
            .map(|tail| strsim::normalized_damerau_levenshtein(tail, &self.glob))
            .fold(0.0, f64::max)
    }

    /// The name that was most likely meant.
    pub fn nearest<'a>(&self, functions: impl Iterator<Item = &'a Function>) -> Option<String> {
        let scored = functions.map(|function| (self.likeness(function), function));
        let (likeness, function) = scored.max_by(|a, b| a.0.total_cmp(&b.0))?;
        (likeness >= 0.7).then(|| function.name.to_string())
    }
}

fn has_in_order<'a>(text: &str, mut parts: impl Iterator<Item = &'a str>) -> bool {
    parts.try_fold(text, |rest, part| Some(rest.split_once(part)?.1)).is_some()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_method_is_found_however_it_is_typed() {
        let method = Function {
            file: Some("/app/src/Cart.php".into()),
            line: 12,
            ..Function::named(r"App\Shop\Cart::total")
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
    fn a_name_covers_all_of_its_details() {
        let query = Function {
            detail: Some("SELECT a->b FROM users".into()),
            ..Function::named("PDO::query")
        };
        let matches = |text| Pattern::new(text).matches(&query);
        assert!(matches("PDO::query") && matches("*#select a->b from *"));
        assert!(!matches("PDO::query#DELETE*") && !matches("*users"));
    }
}
