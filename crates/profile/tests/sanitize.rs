use bstr::ByteSlice;
use proptest::{prelude::*, sample::select, test_runner::RngSeed};
use xhprof_profile::{
    Dialect::{self, MySql, Postgres, Sqlite, Unknown},
    Function, Kind, guess,
    sanitize::{
        MAX_SQL_BYTES, MAX_URL_BYTES, detail, foreign_source, hides_more_than_values, source_path,
        sql, url,
    },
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
        r#"select a from "t" where a = "secret" or "secret" = b or c like "secret""#,
        r#"select trim(a from "secret") from "t" where a is distinct from "secret""#,
        r#"insert into "t" ("a") values ("secret", lower("secret"))"#,
        r#"select a from "t" order by field(a, "secret"), a = "secret""#,
        r#"select "secret", max("secret") from t where "secret" = ? group by "secret""#,
        r#"select a from "t" where "t"."a" = "secret" or b not in ("secret", lower("secret"))"#,
        r#"select a from "t" where "a" = ? and b between "secret" and "secret" or b glob "secret""#,
        r#"select a from "t" where b not like "secret" and b is not "secret" and b = ("secret")"#,
        r#"select a from "t" where "secret" in (a, b) or a = b || "secret" or a = f(g("secret"))"#,
        r#"select case a when "secret" then "secret" else "secret" end from "t""#,
        r#"select coalesce(a, "secret"), a || "secret", strftime("secret", a) from "t""#,
        r#"select a from "t" join "u" on "u"."a" = "secret" and b = "secret""#,
        r#"insert into "t" ("a", "b") select "secret", b where not exists (select b from "t")"#,
        r#"update "t" set a = "secret", b = replace(b, "secret", c), c = lower("secret")"#,
        r#"create table "t" ("a" text default "secret", b text default ("secret" || c))"#,
        r#"select a from "t" join "u" on a = "secret" where b like "secret" + "secret""#,
        r#"create user a identified by "secret""#,
        r#"create user a identified with b as "secret""#,
    ] {
        let expected = query.replace(r#""secret""#, "?");
        assert_shape(&[MySql], query, &expected);
        for dialect in [Sqlite, Unknown] {
            assert_eq!(sql(query.as_bytes(), dialect).to_string().replace(r#""?""#, "?"), expected);
        }
    }
}

#[test]
fn quoted_columns_stay_on_sqlite() {
    for query in [
        r#"select "a", "b", "first name" from "users""#,
        r#"select distinct "a", max("price"), count(distinct "x"), sum("a" * "b") from "t", "u""#,
        r#"select "a" from "t" group by "a", "b" having "n" > ? and sum("c") > ? order by lower("d"), "e""#,
        r#"select * from "t" where strftime(?, "created_at") = cast(? as text)"#,
        r#"select * from "t" where json_extract("meta", ?) = ? or json_array_length("tags") > ?"#,
        r#"select * from "t" where exists (select ? from json_each("meta") where "json_each"."value" is ?)"#,
        r#"select * from "t" where ("a", "b") < (?) and not ("c" glob ? or "d" & ?)"#,
        r#"select * from "t" where "a" in (select "b" from "u") and "c" < current_timestamp"#,
        r#"select * from "t" where "a" not between ? and ? and "b" = lower(?) and "c" = "t"."d""#,
        r#"select * from "t" join "u" on "a" = "b" join "v" on "t"."id" = "t_id" join "w" using ("c", "d")"#,
        r#"select exists(select "a" from "t") as "exists""#,
        r#"select * from (select "a" from "t") union select * from (select "b" from "u")"#,
        r#"select *, row_number() over (partition by "a" order by "b" desc) as "n" from "t""#,
        r#"select case when "a" > ? then ? end, (select "b" from "u"), "c" from "t""#,
        r#"insert into "t" ("a") values (?) on conflict ("a", "b") do update set "c" = "excluded"."c" returning "id", "a""#,
        r#"insert or ignore into "t" ("a") select "b" from "u""#,
        r#"update "t" set "a" = "a" + ?, "b" = "b" + "c", "d" = "e" * "f", "m" = json_patch(ifnull("m", json(?)), json(?)) where "rowid" in (select "b" from "u")"#,
        r#"create table "t" ("id" integer not null, "a" text, foreign key("a") references "u"("id"), primary key ("id", "a"))"#,
        r#"create unique index "i" on "t" ("a", "b")"#,
        r#"alter table "t" rename column "a" to "b""#,
        r#"drop table if exists "t""#,
    ] {
        assert_shape(&[Sqlite, Unknown, Postgres], query, query);
    }
    assert_shape(&[MySql], r#"select "a", max("b") from "t""#, r#"select ?, max(?) from "t""#);
    assert_shape(
        &[Sqlite, Unknown],
        r#"select * from "t" where "a" in ("x", "y")"#,
        r#"select * from "t" where "a" in (?)"#,
    );
}

#[test]
fn bracketed_names_stay_on_sqlite() {
    let query = "SELECT [line 1], [2024], t.[null], [a--b] FROM [my table]";
    assert_shape(&[Sqlite], query, query);
    assert_shape(&DIALECTS, "SELECT ARRAY[7], [7, 8], ['x']", "SELECT ARRAY[?], [?], [?]");
    assert_shape(&[Postgres, Unknown], "SELECT a [7] - 1", "SELECT a [?] - ?");
}

#[test]
fn column_positions_are_not_values() {
    for (query, expected) in [
        (
            "GROUP BY 1, 2 ORDER BY 2 DESC, f(a), 1 LIMIT 3, 4",
            "GROUP BY 1, 2 ORDER BY 2 DESC, f(a), 1 LIMIT ?",
        ),
        (
            "(SELECT a FROM t ORDER BY 1) UNION SELECT a, 7",
            "(SELECT a FROM t ORDER BY 1) UNION SELECT a, ?",
        ),
        (
            "ORDER BY 7 = a, 7 + a, a = 7, field(a, 7, b), 7357",
            "ORDER BY ? = a, ? + a, a = ?, field(a, ?, b), ?",
        ),
        ("ORDER BY a <-> ARRAY[7, 8, 9]", "ORDER BY a <-> ARRAY[?]"),
        ("IDENTIFIED BY 7", "IDENTIFIED BY ?"),
    ] {
        assert_shape(&DIALECTS, query, expected);
    }
}

#[test]
fn keywords_may_touch_quotes() {
    for (query, expected) in [
        ("a LIKE'%x'AND'a'='b'", "a LIKE ? AND ?=?"),
        (
            "date'2020-01-01' + interval'1 day' - INTERVAL'1'DAY",
            "date ? + interval ? - INTERVAL ? DAY",
        ),
        ("CASE a WHEN'w'THEN'x'ELSE'y'END", "CASE a WHEN ? THEN ? ELSE ? END"),
        (
            "SELECT'a'AS b FROM t WHERE c IN('a')OR d='e'ORDER BY f",
            "SELECT ? AS b FROM t WHERE c IN(?)OR d=? ORDER BY f",
        ),
        (r"a LIKE'x\_'ESCAPE'\'AND b = 'y'", "a LIKE ? ESCAPE ? AND b = ?"),
        (r"a LIKE ? ESCAPE '\'", "a LIKE ? ESCAPE ?"),
        (r"(a LIKE ? ESCAPE'\') OR b = '%'", "(a LIKE ? ESCAPE ?) OR b = ?"),
        ("a = 'O'Day secret' AND b = 'secret'", "a = …"),
        ("a = 'd'or secret in' AND b = 'secret'", "a = …"),
    ] {
        assert_shape(&DIALECTS, query, expected);
    }
    assert_shape(&[MySql, Postgres], r"a ESCAPE'\' secret -- '", "a ESCAPE …");
    assert_shape(&[MySql], r"a LIKE ? ESCAPE'\'' AND b = 'x'", "a LIKE ? ESCAPE ? AND b = ?");
}

#[track_caller]
fn shortened(query: &str, dialect: Dialect) -> String {
    let shape = sql(query.as_bytes(), dialect);
    assert_eq!(sql(&shape, dialect), shape);
    let shape = shape.to_str().unwrap();
    assert!(
        shape.len() <= MAX_SQL_BYTES && shape.contains('…') && !shape.ends_with('…'),
        "{shape}"
    );
    shape.into()
}

#[test]
fn wide_selects_lose_columns_and_keep_their_tail() {
    let columns: String = (0..400).map(|n| format!("t0.field_{n} AS field_{n}, ")).collect();
    let tail = format!(" FROM orders t0 WHERE {}t0.id = ?", "t0.a = t0.b AND ".repeat(200));
    let wide = format!("SELECT {columns}t0.id{tail}");
    for dialect in DIALECTS {
        let shape = shortened(&wide, dialect);
        assert!(shape.starts_with("SELECT t0.field_0 AS field_0, ") && shape.ends_with(&tail));
        assert_ne!(shortened(&wide.replace("t0.field_300", "t0.other"), dialect), shape);
        let with_value = |value| shortened(&wide.replace("t0.field_300", value), dialect);
        assert_eq!(with_value("'a'"), with_value("7357"));
        let nested =
            format!("SELECT a FROM (SELECT {columns}a FROM t UNION SELECT {columns}a FROM u) x");
        let shape = shortened(&nested, dialect);
        assert!(shape.contains("… FROM t UNION SELECT t0.") && shape.ends_with("… FROM u) x"));
    }
    let quoted = format!(r#"select {}"z" from "t" where "a" = ?"#, r#""a", "#.repeat(1000));
    let shape = shortened(&quoted, Sqlite);
    assert!(
        shape.starts_with(r#"select "a", "a""#) && shape.ends_with(r#" from "t" where "a" = ?"#)
    );
}

#[test]
fn long_queries_collapse_or_lose_their_middle() {
    let insert = format!("INSERT INTO t VALUES {}(0, '')", "(1, 'x'), ".repeat(100_000));
    assert_shape(&DIALECTS, &insert, "INSERT INTO t VALUES (?)");
    let half = "a = 1 OR ".repeat(1000);
    let with = |name| format!("SELECT a FROM t WHERE {half}{name} OR {half}z ORDER BY y");
    for dialect in DIALECTS {
        let shape = shortened(&with("b"), dialect);
        assert!(
            shape.starts_with("SELECT a FROM t WHERE a = ?") && shape.ends_with("z ORDER BY y")
        );
        assert_ne!(shortened(&with("c"), dialect), shape);
        let broken = sql(format!("{} 'x", with("b")).as_bytes(), dialect);
        assert!(broken.len() <= MAX_SQL_BYTES && broken.ends_with("…".as_bytes()));
    }
    for unit in ["é, ", "(", "[", "\"a\".\"b\" ", "`a b c` ", "a", "select \"a\" from \"t\" ("] {
        for dialect in [MySql, Sqlite] {
            shortened(&unit.repeat(20_000), dialect);
        }
    }
}

/// Stored profiles are compared with later ones, so the fingerprint must never change.
#[test]
fn the_fingerprint_is_fixed() {
    let query = format!("SELECT {} FROM t", "a".repeat(5000));
    assert_eq!(shortened(&query, MySql), "SELECT …xxbhqaxxzyxm… FROM t");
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
    let sanitised = |name: &str, text: &str| {
        detail(guess::detail_kind(name.as_bytes(), text.as_bytes()), text.as_bytes())
            .text
            .to_string()
    };
    assert_eq!(sanitised("PDO::query", "SELECT \"a\", 1"), "SELECT ?");
    assert_eq!(sanitised("pg_query", "SELECT \"a\", 1"), "SELECT \"a\", ?");
    assert_eq!(sanitised("curl_exec", "a.test/1?b=c"), "a.test/{id}");
    assert_eq!(sanitised("fopen", "ftp://u:p@a.test/"), "ftp://a.test/");
    assert_eq!(sanitised("Redis::get", "session"), "?");
}

#[test]
fn what_may_be_a_column_or_a_string_is_hidden_and_marked() {
    for (query, expected) in [
        (r#"select * from "t" where "a" > "b""#, r#"select * from "t" where "a" > "?""#),
        (r#"select "a" from t where "b" = "c""#, r#"select "?" from t where "?" = ?"#),
        (r#"select coalesce("a", "b") from "t""#, r#"select coalesce("a", "?") from "t""#),
    ] {
        assert_shape(&[Sqlite], query, expected);
        assert!(hides_more_than_values(expected.as_bytes()));
    }
    assert_shape(&[Sqlite], r#"select * from t where a > "b""#, "select * from t where a > ?");
}

#[test]
fn included_code_is_named_without_queries_logins_and_bodies() {
    for (path, expected) in [
        ("/srv/a?b@c.php", "/srv/a?b@c.php"),
        ("phar:///srv/a.phar/b@1/c?.php", "phar:///srv/a.phar/b@1/c?.php"),
        ("https://me:SECRET@h.test/a.php?k=SECRET", "https://h.test/a.php"),
        ("tpl:///pkg@2/a.php?k=SECRET", "tpl:///pkg@2/a.php"),
        (
            "data:,<?php f(SECRET) : 0;(1) : eval()'d code(2) : eval()'d code",
            "data:(1) : eval()'d code(2) : eval()'d code",
        ),
        ("php://filter/read=x/resource=data:,SECRET", "php://filter/read=x/resource=data:"),
        ("compress.zlib://ftp://me:SECRET@h.test/a.gz", "compress.zlib://h.test/a.gz"),
    ] {
        assert_eq!(source_path(path.as_bytes()).to_str_lossy(), expected);
        assert_eq!(source_path(expected.as_bytes()).to_str_lossy(), expected);
    }
    for (name, expected) in [
        ("load::@scope/a.php", "load::@scope/a.php"),
        ("load::pkg@1.0/a.php", "load::pkg@1.0/a.php"),
        ("load::bin/console", "load::bin/console"),
        ("load::me:SECRET@h.test/a.php?k=SECRET", "load::h.test/a.php"),
        ("run_init::SECRET@h.test/a.php", "run_init::h.test/a.php"),
        ("load::/me:SECRET@h.test", "load::h.test"),
        ("load::b&k=SECRET/c", "load::…"),
        ("load::text/plain;base64,SECRET", "load::…"),
        ("load::data:,SECRET", "load::data:"),
        (
            "eval::http://h.test/a?SECRET(3) : eval()'d code",
            "eval::http://h.test/a(3) : eval()'d code",
        ),
        (
            "{closure:{closure:http://h.test/a?k=SECRET:3}:4}",
            "{closure:{closure:http://h.test/a:3}:4}",
        ),
        ("{closure:App\\Cart::total():5}", "{closure:App\\Cart::total():5}"),
    ] {
        let mut function = Function::new(Kind::Unknown, name);
        function.kind = guess::kind(&function, false);
        assert_eq!(foreign_source(function).name.to_string(), expected);
    }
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
        ]), any::<prop::sample::Index>(), select(&[
            " AND a = ", " OR b LIKE ", " || ", " OR b LIKE", "AND a = ", "OR b BETWEEN 1 AND", " + interval",
            "AND a = date", "OR b LIKE'%'ESCAPE'!'AND a = ", ", a = ", ", ",
        ][..])), 1..5),
        table in select(&["t", "\"t\""][..]),
    ) {
        let start = format!("SELECT a FROM {table} WHERE ");
        let mut query = format!("{start}1");
        for (text, spelling, joint) in values {
            let spellings = spellings(&text.to_str_lossy(), dialect, backslash_escapes);
            let value: &String = spelling.get(&spellings);
            // Only a quote can touch a keyword.
            query += if query.ends_with(['\'', '"']) { "" } else { " " };
            query += joint;
            query += if value.starts_with(['\'', '"']) { "" } else { " " };
            query += value;
        }
        for told in [dialect, Unknown] {
            let shape = sql(query.as_bytes(), told).to_string();
            prop_assert!(shape.starts_with(&start), "{shape}");
            prop_assert!(!shape.contains("secret") && !shape.contains("7357"), "{told:?} {query} -> {shape}");
        }
    }

    #[test]
    fn any_shape_is_stable_and_fits_a_key(dialect in select(&DIALECTS[..]), query in soup(&[
        "a", "1", " ", ",", "(", ")", "'", "'x'", "\"", "\"x\"", "`", "\\", "-", "/", "*", "#", "$", "?",
        ":", ".", "==>", "@", "@1", "select ", " from ", "null", "=", "\n", "e", "[", "]", " order by ",
        "like", "and", "escape", " from \"t\" ", " set ", " on ",
    ])) {
        let shape = sql(&query, dialect);
        prop_assert!(fits_a_classic_key(&shape), "{shape}");
        prop_assert_eq!(sql(&shape, dialect), shape);
    }

    #[test]
    fn any_long_shape_is_stable_and_complete(dialect in select(&DIALECTS[..3]), (head, tail) in (
        soup(&["a ", "(", ")", ",", "select ", " from ", "\"x\" ", "`x y` ", "=", "1 ", " order by "]),
        soup(&["a ", "(", ")", ",", "select ", " from ", "\"x\" ", "`x y` ", "=", "1 ", " order by "]),
    )) {
        let with_word = |length| [&head[..], b" ", &b"w".repeat(length), b" ", &tail].concat();
        let shape = sql(&with_word(MAX_SQL_BYTES - 20), dialect);
        prop_assert!(shape.len() <= MAX_SQL_BYTES);
        let is_incomplete = |shape: &[u8]| shape.ends_with("…".as_bytes());
        prop_assert_eq!(is_incomplete(&shape), is_incomplete(&sql(&with_word(2), dialect)), "{}", shape);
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
