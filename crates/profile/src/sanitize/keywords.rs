//! The words that may touch a quote in valid SQL, as in `LIKE'%x'AND`. Any other word that does
//! means that the quotes are out of step.

const ON_EITHER_SIDE: &str = "and as at between case collate default else escape for from glob \
    having ilike in into is like limit match not offset on or regexp returning rlike select \
    separator set then to using values when where xor";

const BEFORE_A_STRING: &str = "all against binary both by comment distinct div dumpfile infile \
    leading mod names outfile password placing return similar trailing uescape zone \
    bigint bit bool boolean box bpchar bytea char character cidr circle citext date daterange \
    datetime decimal float float4 float8 geography geometry hstore inet int int2 int4 int4range \
    int8 int8range integer interval json jsonb jsonpath ltree macaddr money name numeric numrange \
    oid point polygon precision real regclass regconfig smallint text time timestamp timestamptz \
    timetz tsquery tsrange tstzrange tsvector uuid varchar varying vector xml";

const AFTER_A_STRING: &str = "asc cross desc div do end except fetch full group inner intersect \
    isnull join left lock member mod natural notnull null nulls order placing right similar sounds \
    uescape union unique window with \
    microsecond second minute hour day week month quarter year minute_second hour_second \
    hour_minute day_second day_minute day_hour year_month";

pub(super) fn may_precede_string(word: &[u8]) -> bool {
    is_among(ON_EITHER_SIDE, word) || is_among(BEFORE_A_STRING, word)
}

pub(super) fn may_follow_string(word: &[u8]) -> bool {
    is_among(ON_EITHER_SIDE, word) || is_among(AFTER_A_STRING, word)
}

fn is_among(words: &str, word: &[u8]) -> bool {
    words.as_bytes().split(|&byte| byte == b' ').any(|known| known.eq_ignore_ascii_case(word))
}
