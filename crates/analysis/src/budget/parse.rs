//! Reads a budget: one rule a line, as in `Cart::total calls <= 3`.
//!
//! It is not TOML or YAML, since both would stumble over the backslashes in PHP's names. It takes
//! their `[section]`, `=`, `:` and quotes all the same, for those who start typing one of them.

use std::sync::LazyLock;

use anyhow::{Context, anyhow, bail, ensure};
use regex_lite::Regex;

use xhprof_profile::{Metric, quantity};

use super::rule::{Limit, Measure, Rule};
use crate::{Pattern, io::Part};

const MAX_LINE_BYTES: usize = 4096;
const QUOTES: [char; 6] = ['"', '\'', '“', '”', '‘', '’'];

static RULE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(
        r#"(?ix)^
        (?: (?<subject>.+?) (?: [:,]?\s+ | \. ) )??
        (?: max [\s_-] )?
        (?<own> self [\s_-] )?
        (?<measure> calls? | quer(?:y|ies)
            | (?: sql | quer(?:y|ies) | http | cache | waits? | templates? | php ) [\s_-] time
            | (?: sql | http | cache ) (?: [\s_-] (?: calls | queries | requests | commands ) )?
            | wall(?:[\s_-]?time)? | cpu(?:[\s_-]?time)? | time | duration
            | (?: allocated | (?:peak[\s_-])?live ) (?:[\s_-]memory)?
            | (?:peak[\s_-])?memory | ct | wt )
        (?: \s* (?<operator> <= | ≤ | < | >= | ≥ | > | == | = | : ) \s* | \s+ )
        (?<limit> ["'“‘]? (?: baseline | [+\d.] ) [^<>=]* )
        $"#,
    )
    .expect("the pattern is valid")
});

/// `source` names the budget in errors.
pub fn parse_budget(source: &str, text: &str) -> anyhow::Result<Vec<Rule>> {
    let mut rules = Vec::new();
    let mut section = "";
    let text = text.replace("\r\n", "\n");
    for (line, number) in text.split(['\n', '\r']).zip(1..) {
        let origin = format!("{source}:{number}");
        ensure!(
            line.len() <= MAX_LINE_BYTES,
            "{origin}: the line is longer than {MAX_LINE_BYTES} bytes"
        );
        let line = without_comment(line);
        if let Some(name) = line.strip_prefix('[').and_then(|line| line.strip_suffix(']')) {
            section = name.trim();
        } else if !line.is_empty() {
            rules.push(parse_rule(line, section, &origin).context(origin)?);
        }
    }
    ensure!(!rules.is_empty(), "{source} holds no rules; one looks like `time <= 200ms`");
    Ok(rules)
}

/// A `#` inside a word is that of `PDO::query#SELECT`.
fn without_comment(line: &str) -> &str {
    let starts_word =
        |&(at, _): &(usize, &str)| line[..at].chars().next_back().is_none_or(char::is_whitespace);
    let end = line.match_indices('#').find(starts_word).map_or(line.len(), |(at, _)| at);
    line[..end].trim().trim_end_matches([';', ',']).trim_end()
}

fn parse_rule(line: &str, section: &str, origin: &str) -> anyhow::Result<Rule> {
    let line = line.split_whitespace().collect::<Vec<_>>().join(" ");
    let parts = RULE.captures(&line).ok_or_else(|| {
        anyhow!(
            "cannot read `{line}`; a rule is `[FUNCTION] calls|queries|http|cache|time|cpu|memory|allocated|live <= LIMIT`"
        )
    })?;
    let part = |name| parts.name(name).map(|part| part.as_str());
    ensure!(
        !matches!(part("operator"), Some(">" | ">=" | "≥" | "==")),
        "a budget sets upper limits; write `<=` or `<`"
    );
    let measure = match parts["measure"].to_lowercase().as_str() {
        "call" | "calls" | "ct" => Measure::Calls,
        word if word.starts_with("cpu") => Measure::Cpu,
        word if word.starts_with("allocated") => Measure::Heap(Metric::Allocated),
        word if word.starts_with("live") => Measure::Heap(Metric::Live),
        word if word.contains("live") => Measure::Heap(Metric::PeakLive),
        word if word.ends_with("memory") => Measure::Memory,
        word => by_kind(word).unwrap_or(Measure::Wall),
    };
    let named = part("subject").unwrap_or(section).trim_matches(QUOTES);
    let (first, rest) = named.split_once(' ').unwrap_or((named, ""));
    let is_each = ["each", "every"].iter().any(|word| first.eq_ignore_ascii_case(word));
    let name = match rest {
        _ if !is_each => named,
        "" if part("subject").is_some() => section,
        rest => rest,
    }
    .trim_matches(QUOTES);
    ensure!(
        !is_each || !name.is_empty(),
        "`each` needs a pattern, as in `each ShopTest::test* queries <= 20`"
    );
    let subject =
        (!name.is_empty() && !name.eq_ignore_ascii_case("total")).then(|| Pattern::new(name));
    let is_self = part("own").is_some();
    ensure!(
        !is_self || (subject.is_some() && measure.io().is_none()),
        "`self` goes with a function's time, cpu or memory"
    );
    ensure!(
        subject.is_none() || !matches!(measure, Measure::Time(Part::Template | Part::Php)),
        "only a whole run has this measure; a template's own time is `view NAME time`"
    );
    Ok(Rule {
        text: match part("subject") {
            None if subject.is_some() => format!("{named} {line}"),
            Some(_) if is_each && rest.is_empty() => {
                line.replacen(first, &format!("{first} {name}"), 1)
            }
            _ => line.clone(),
        },
        origin: origin.into(),
        subject,
        is_each,
        measure,
        is_self,
        limit: parse_limit(&parts["limit"].trim_matches(QUOTES).to_lowercase(), measure)?,
        is_strict: part("operator") == Some("<"),
    })
}

fn by_kind(word: &str) -> Option<Measure> {
    let starts = [
        ("quer", Part::Sql),
        ("sql", Part::Sql),
        ("http", Part::Http),
        ("cache", Part::Cache),
        ("wait", Part::Wait),
        ("template", Part::Template),
        ("php", Part::Php),
    ];
    let (_, part) = starts.into_iter().find(|(start, _)| word.starts_with(start))?;
    if word.ends_with("time") { Some(Measure::Time(part)) } else { part.io().map(Measure::Count) }
}

fn parse_limit(text: &str, measure: Measure) -> anyhow::Result<Limit> {
    let margins = match text.strip_prefix("baseline") {
        Some(margins) => margins.trim(),
        None if text.starts_with('+') => text,
        None if text.ends_with('%') => {
            bail!("{text} of what? Write `baseline + {text}` to allow that much more")
        }
        None => return Ok(Limit::Absolute(parse_amount(text, measure)?)),
    };
    ensure!(
        margins.is_empty() || margins.starts_with('+'),
        "cannot read `{text}`; write as in `baseline + 10%`"
    );
    let (mut percent, mut amount) = (0.0, 0.0);
    for margin in margins.split('+').skip(1).map(str::trim) {
        match margin.strip_suffix('%') {
            Some(number) => percent += quantity::number(number.trim())?,
            None => amount += parse_amount(margin, measure)?,
        }
    }
    Ok(Limit::Baseline { percent, amount })
}

fn parse_amount(text: &str, measure: Measure) -> anyhow::Result<f64> {
    const KIB: f64 = 1024.0;
    let (number, unit) = text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()));
    let number = number.trim();
    let is_count = matches!(measure, Measure::Calls | Measure::Count(_));
    ensure!(!is_count || !number.contains('.'), "{number} is not a whole number");
    let value = quantity::number(number)?;
    let factor = match measure {
        _ if value == 0.0 && unit.is_empty() => 1.0,
        Measure::Calls | Measure::Count(_) => match unit {
            "" | "calls" | "queries" | "requests" | "commands" => 1.0,
            "k" => 1e3,
            _ => bail!("`{text}` is not a count"),
        },
        Measure::Wall | Measure::Cpu | Measure::Time(_) => {
            return Ok(quantity::duration(text, None)?.as_nanos() as f64);
        }
        // As in php.ini, a megabyte is 1,024 kilobytes.
        Measure::Memory | Measure::Heap(_) => match unit {
            "b" | "bytes" => 1.0,
            "k" | "kb" | "kib" => KIB,
            "m" | "mb" | "mib" => KIB * KIB,
            "g" | "gb" | "gib" => KIB * KIB * KIB,
            _ => bail!("`{text}` needs a unit of memory: B, KB, MB or GB"),
        },
    };
    Ok((value * factor).round())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn meaning(text: &str) -> (Option<Pattern>, Measure, Limit) {
        let rule =
            parse_budget("b", text).unwrap_or_else(|error| panic!("{text}: {error:#}")).remove(0);
        (rule.subject, rule.measure, rule.limit)
    }

    #[test]
    fn the_usual_guesses_at_the_syntax_mean_the_same() {
        for text in [
            "time <= 1.5s",
            "time: 1500 ms",
            "total wall time = \"1,500ms\"",
            "[total]\r\nmax_time=1.5 s # slow",
            "Time\u{a0}1.5S;",
        ] {
            assert_eq!(meaning(text), (None, Measure::Wall, Limit::Absolute(1.5e9)), "{text}");
        }
        let cart = (Some(Pattern::new(r"App\Cart::total")), Measure::Calls, Limit::Absolute(3.0));
        for text in [
            r"App\Cart::total calls <= 3",
            r"App\Cart::total(): calls 3",
            r#""App\\Cart::total".calls = 3"#,
            "['App\\Cart->total']\ncalls = 3",
        ] {
            assert_eq!(meaning(text), cart, "{text}");
        }
    }

    #[test]
    fn a_name_may_look_like_a_rule() {
        assert_eq!(meaning("time calls <= 2").0, Some(Pattern::new("time")));
        assert_eq!(meaning("total() time <= 2s").0, Some(Pattern::new("total")));
        let query = "PDO::query#SELECT * FROM a WHERE time <= ?";
        assert_eq!(meaning(&format!("{query} calls <= 1 # once")).0, Some(Pattern::new(query)));
    }

    #[test]
    fn a_kind_has_a_count_and_a_time() {
        let http = Measure::Count(xhprof_profile::IoKind::Http);
        for (text, subject, measure) in [
            ("http <= 2", None, http),
            ("HTTP requests <= 2", None, http),
            ("view cart.twig http <= 0", Some("view cart.twig"), http),
            ("sql time <= 2ms", None, Measure::Time(Part::Sql)),
            ("Cart::total query_time <= 2ms", Some("Cart::total"), Measure::Time(Part::Sql)),
            ("template time <= 2ms", None, Measure::Time(Part::Template)),
            ("cache() time <= 2ms", Some("cache"), Measure::Wall),
        ] {
            let (found, by, _) = meaning(text);
            assert_eq!((found, by), (subject.map(Pattern::new), measure), "{text}");
        }
    }

    #[test]
    fn margins_add_up() {
        assert_eq!(
            meaning("time <= baseline + 10% + 5ms").2,
            Limit::Baseline { percent: 10.0, amount: 5e6 }
        );
        assert_eq!(meaning("queries <= baseline").2, Limit::Baseline { percent: 0.0, amount: 0.0 });
        assert_eq!(meaning("memory: +1M").2, Limit::Baseline { percent: 0.0, amount: 1_048_576.0 });
    }

    #[test]
    fn what_is_ambiguous_is_refused_with_its_line() {
        for (text, cause) in [
            ("time <= 200", "needs a unit of time"),
            ("memory <= 64", "needs a unit of memory"),
            ("time <= 1,5s", "cannot read the number"),
            ("time <= 0,500s", "cannot read the number"),
            ("calls <= 1.000", "not a whole number"),
            ("calls >= 1", "upper limits"),
            ("time <= 10%", "of what"),
            ("self time <= 1s", "goes with a function"),
            ("Cart::total <= 3", "a rule is"),
        ] {
            let error = format!("{:#}", parse_budget("b", &format!("\n{text}")).unwrap_err());
            assert!(error.starts_with("b:2: ") && error.contains(cause), "{error}");
        }
    }
}
