use bstr::ByteSlice;
use proptest::{prelude::*, sample::select, test_runner::RngSeed};
use xhprof_profile::sanitize::{
    Dialect::{self, MySql, Postgres, Sqlite, Unknown},
    MAX_SQL_BYTES, MAX_URL_BYTES, detail, sql, url,
};

const DIALECTS: [Dialect; 4] = [MySql, Postgres, Sqlite, Unknown];

#[track_caller]
fn assert_shape(dialects: &[Dialect], query: &str, expected: &str) {
    for &dialect in dialects {
        assert_eq!(sql(query.as_bytes(), dialect).to_string(), expected, "{dialect:?}");
    }
}

#[test]
fn literals_lists_comments_and_space() {
    for (query, expected) in [
        ("SELECT a1 FROM t WHERE a=7 AND b = 'it''s'", "SELECT a1 FROM t WHERE a=? AND b = ?"),
        ("  SELECT\r\n\ta /* x */ FROM t -- it's\n", "SELECT a FROM t"),
        ("a IN (1, -2.5e-3, 0xFF, .5, x'AB', N'é', NULL, true)", "a IN (?)"),
        ("a IN ( $1 ) OR b IN (:p1, :p2) OR c = :c", "a IN (?) OR b IN (?) OR c = :c"),
        ("VALUES (1,'a'), (2,'b'),(3,NULL)", "VALUES (?)"),
        ("VALUES (1, NOW(), 'a'), (2, NOW(), 'b')", "VALUES (?, NOW(), ?)"),
        (
            "a = -1 AND b - 1 > $2::int AND c IS NOT NULL",
            "a = ? AND b - ? > $2::int AND c IS NOT NULL",
        ),
        ("SELECT `a b` FROM t LIMIT 10, 20", "SELECT `a b` FROM t LIMIT ?"),
        ("a ==> b @1", "a == > b @?"),
        ("", ""),
    ] {
        assert_shape(&DIALECTS, query, expected);
    }
}

#[test]
fn each_server_has_its_own_quotes_and_comments() {
    assert_shape(&[MySql], r#"SET a = 'it\'s', b = "x\"y" # z"#, "SET a = ?, b = ?");
    assert_shape(&[MySql], "SELECT a--1, _utf8'x\ny' b", "SELECT a-? b");
    assert_shape(&[Postgres, Sqlite], r"a = 'C:\' AND b = 'x'", "a = ? AND b = ?");
    assert_shape(&[Postgres], r"a = E'it\'s' AND b = $x$ $$ ' $x$", "a = ? AND b = ?");
    assert_shape(&[Postgres], r#"a #> "B" /* x /* y */ z */ c"#, r#"a #> "B" c"#);
}

#[test]
fn broken_or_ambiguous_quoting_hides_the_rest() {
    assert_shape(&DIALECTS, "WHERE a = 'O'Brien' AND b = 'secret'", "WHERE a = …");
    assert_shape(&DIALECTS, "WHERE a = 'James' secret ' AND b = ' x '", "WHERE a = …");
    assert_shape(&DIALECTS, "WHERE a = 'secret", "WHERE a = …");
    assert_shape(&DIALECTS, "WHERE a = q'[x' secret ']'", "WHERE a = …");
    assert_shape(&[MySql, Unknown], r"WHERE a = 'James\' secret", "WHERE a = …");
    assert_shape(&[MySql, Postgres], r"WHERE a = 'x\' AND b = ' secret -- '", "WHERE a = ? …");
    assert_shape(&[MySql], "SELECT /*! ' */ secret ' */", "SELECT …");
    assert_shape(&[MySql, Sqlite], "SELECT /* /* */ secret */", "SELECT …");
}

#[test]
fn double_quotes_stay_where_only_a_name_makes_sense() {
    for query in [
        r#"select "u"."id" as "n" from "u" where "a" = ? and "b" is not null order by "c" desc, "d""#,
        r#"insert into "users" ("name", "email") values (?)"#,
        r#"update "users" set "name" = ?, "age" = ? where "id" in (?)"#,
    ] {
        assert_shape(&DIALECTS, query, query);
    }
    for query in [
        r#"select "secret" from "t" where a = "secret" or "secret" = b or c like "secret""#,
        r#"select trim(a from "secret") from "t" where a is distinct from "secret""#,
        r#"insert into "t" ("a") values ("secret", lower("secret"))"#,
        r#"select a from "t" order by field(a, "secret"), a = "secret""#,
        r#"create user a identified by "secret""#,
        r#"create user a identified with b as "secret""#,
    ] {
        assert_shape(&[MySql, Sqlite, Unknown], query, &query.replace(r#""secret""#, "?"));
    }
}

#[test]
fn long_queries_collapse_or_are_cut() {
    let insert = format!("INSERT INTO t VALUES {}(0, '')", "(1, 'x'), ".repeat(100_000));
    assert_shape(&DIALECTS, &insert, "INSERT INTO t VALUES (?)");
    for unit in ["é, ", "(", "\"a\".\"b\" ", "`a b c` ", "a"] {
        let shape = sql(unit.repeat(100_000).as_bytes(), MySql);
        assert!(shape.len() <= MAX_SQL_BYTES && shape.to_str().unwrap().ends_with('…'));
        assert_eq!(sql(&shape, MySql), shape);
    }
}

#[test]
fn urls_keep_scheme_host_and_masked_path() {
    for (given, expected) in [
        ("/user/12?x=1", "/user/{id}"),
        ("/", "/"),
        ("/wp-admin/edit.php#top", "/wp-admin/edit.php"),
        (
            "HTTPS://u:p@API.test:8443/v2/oauth2/getUserById",
            "https://api.test:8443/v2/oauth2/getUserById",
        ),
        ("http://[::1]:80/a/7.json;sid=x", "http://[::1]:80/a/{id}.json"),
        ("u:p@example.test/a%40b/me@example.test", "…"),
        ("example.test/a%40b/me@example.test", "example.test/{id}/{id}"),
        ("/550e8400-e29b-41d4-a716-446655440000/deadbeef/xKqPzRtLmW/", "/{id}/{id}/{id}/"),
        ("https://user:pass/word@example.test/", "https://…"),
        ("https://user:123#word@example.test/", "https://…"),
        ("https://example.test?mail=a@b", "https://example.test"),
        ("data:text/plain,secret", "…"),
    ] {
        assert_eq!(url(given.as_bytes()).to_string(), expected);
    }
    let long = url("/part".repeat(1000).as_bytes());
    assert!(long.len() <= MAX_URL_BYTES && long.ends_with("/…".as_bytes()));
    assert_eq!(url(&long), long);
}

#[test]
fn uploaded_details_go_by_their_function() {
    let sanitised = |name: &str, text: &str| detail(name.as_bytes(), text.as_bytes()).to_string();
    assert_eq!(sanitised("PDO::query", "SELECT \"a\", 1"), "SELECT ?");
    assert_eq!(sanitised("pg_query", "SELECT \"a\", 1"), "SELECT \"a\", ?");
    assert_eq!(sanitised("curl_exec", "a.test/1?b=c"), "a.test/{id}");
    assert_eq!(sanitised("fopen", "ftp://u:p@a.test/"), "ftp://a.test/");
    assert_eq!(sanitised("Redis::get", "session"), "?");
}

fn soup(pieces: &'static [&str]) -> impl Strategy<Value = Vec<u8>> {
    let piece = prop_oneof![
        20 => select(pieces).prop_map(|piece| piece.as_bytes().to_vec()),
        1 => any::<u8>().prop_map(|byte| vec![byte]),
    ];
    prop::collection::vec(piece, 0..24).prop_map(|pieces| pieces.concat())
}

fn fits_a_classic_key(text: &[u8]) -> bool {
    let stem = text.trim_end_with(|c| c.is_ascii_digit());
    !text.contains_str("==>") && (stem.len() == text.len() || !stem.ends_with(b"@"))
}

/// Each way to write `text` as a literal or comment, for a server in the given mode.
fn spellings(text: &str, dialect: Dialect, backslash_escapes: bool) -> Vec<String> {
    let doubled = |quote: &str| format!("{quote}{}{quote}", text.replace(quote, &quote.repeat(2)));
    let escaped = |quote: &str| {
        format!("{quote}{}{quote}", text.replace('\\', r"\\").replace(quote, &format!("\\{quote}")))
    };
    let quoted = |quote| if backslash_escapes { escaped(quote) } else { doubled(quote) };
    let line = text.replace(['\n', '\r'], "");
    let mut all =
        vec![quoted("'"), "7357".into(), "-1.7357e+7357".into(), format!("1 -- {line}\n")];
    all.push(format!("/* {} */ 1", text.replace('/', "")));
    match dialect {
        Postgres => all.extend([format!("E{}", escaped("'")), format!("$q${text}$q$")]),
        MySql => all.extend([quoted("\""), format!("1 #{line}\n")]),
        _ => all.push(quoted("\"")),
    }
    all
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 4000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn no_literal_survives(
        (dialect, backslash_escapes) in select(&[
            (MySql, true), (MySql, false), (Postgres, false), (Postgres, true), (Sqlite, false),
        ][..]),
        values in prop::collection::vec((soup(&[
            "secret", " secret ", "'", "\"", "\\", "`", "--", "-- ", "#", "/*", "*/", "\n", "$$", ",",
        ]), any::<prop::sample::Index>(), select(&[" AND a = ", ", ", " OR b LIKE ", " || "][..])), 1..5),
    ) {
        let mut query = String::from("SELECT a FROM t WHERE 1");
        for (text, spelling, joint) in values {
            query += joint;
            query += spelling.get::<String>(&spellings(&text.to_str_lossy(), dialect, backslash_escapes));
        }
        for told in [dialect, Unknown] {
            let shape = sql(query.as_bytes(), told).to_string();
            prop_assert!(shape.starts_with("SELECT a FROM t WHERE "), "{shape}");
            prop_assert!(!shape.contains("secret") && !shape.contains("7357"), "{told:?} {query} -> {shape}");
        }
    }

    #[test]
    fn any_shape_is_stable_and_fits_a_key(dialect in select(&DIALECTS[..]), query in soup(&[
        "a", "1", " ", ",", "(", ")", "'", "'x'", "\"", "\"x\"", "`", "\\", "-", "/", "*", "#", "$", "?",
        ":", ".", "==>", "@", "@1", "select ", " from ", "null", "=", "\n", "e",
    ])) {
        let shape = sql(&query, dialect);
        prop_assert!(fits_a_classic_key(&shape), "{shape}");
        prop_assert_eq!(sql(&shape, dialect), shape);
    }

    #[test]
    fn any_url_is_stable_and_fits_a_key(given in soup(&[
        "http://", "/", "a", "B", "1", ":", "@", "?", "#", ".", ".php", ";", "==>", "[", "]", "…", " ",
    ])) {
        let masked = url(&given);
        prop_assert!(fits_a_classic_key(&masked), "{masked}");
        prop_assert_eq!(url(&masked), masked);
    }

    #[test]
    fn no_password_query_or_fragment_survives(text in soup(&["secret", "/", "?", "#", "@", ":", "1", "."])) {
        let text = text.to_str_lossy();
        for given in [format!("https://me:{text}@a.test/"), format!("/a?{text}"), format!("a.test#{text}")] {
            let masked = url(given.as_bytes()).to_string();
            prop_assert!(!masked.contains("secret"), "{given} -> {masked}");
        }
    }
}
