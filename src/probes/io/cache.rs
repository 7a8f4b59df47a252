//! Reads a cache's command and key. It never reads a value.

use std::{rc::Rc, sync::LazyLock};

use bstr::ByteSlice;
use hashbrown::HashSet;
use xhprof_profile::{
    Detail, DetailKind, IoKind, Role, Verb,
    calls::{Call, Probe},
};

use super::{Subject, shapes};
use crate::engine::{ArrayKey, Frame, Value};

/// Any other command's first argument may be a password, a script or a message.
static KEYED: LazyLock<HashSet<Verb>> = LazyLock::new(|| {
    "append bitcount blpop brpop decr decrby del delete dump exists expire expireat geoadd geopos \
     georadius geosearch get getbit getdel getex getmultiple getrange getset hdel hexists hget hgetall \
     hincrby hincrbyfloat hkeys hlen hmget hmset hscan hset hsetnx hvals incr incrby incrbyfloat lindex \
     linsert llen lmove lpop lpush lrange lrem lset ltrim mget mset msetnx persist pexpire pexpireat \
     pfadd pfcount psetex pttl rename rpop rpoplpush rpush sadd scard sdiff set setbit setex setnx \
     setrange sinter sismember smembers smove sort spop srandmember srem sscan strlen sunion ttl type \
     unlink watch xack xadd xdel xlen xrange zadd zcard zcount zincrby zpopmax zpopmin zrange \
     zrangebyscore zrank zrem zremrangebyrank zremrangebyscore zrevrange zrevrangebyscore zrevrank zscan \
     zscore"
        .split_ascii_whitespace()
        .map(|command| Verb::new(command.as_bytes()))
        .collect()
});
const SUPPORTING: [&str; 6] = ["AUTH", "CLIENT", "EXEC", "HELLO", "MULTI", "SELECT"];

/// For a function or method that is named after its command.
pub fn subject(frame: Frame<'_>, call: &Call, with_details: bool) -> Subject {
    let name = frame.builtin_name().unwrap_or_default();
    // `getByKey()` and its like take the key of a server first.
    let by_key = name.strip_suffix(b"ByKey").filter(|_| call.probe == Probe::Memcached);
    let verb = Verb::new(by_key.or(name.strip_prefix(b"apcu_")).unwrap_or(name));
    let has_key = call.probe != Probe::Redis || KEYED.contains(&verb);
    // These take an array from keys to values.
    let takes_pairs = matches!(verb.as_str(), "MSET" | "MSETNX" | "SETMULTI" | "STORE" | "ADD");
    let argument =
        frame.argument(usize::from(by_key.is_some())).filter(|_| with_details && has_key);
    let detail =
        argument.filter(|_| verb.as_str() != "FLUSH").and_then(|keys| first_key(keys, takes_pairs));
    Subject { verb, detail, ..Subject::of(call) }
}

fn first_key(keys: Value<'_>, takes_pairs: bool) -> Option<Rc<Detail>> {
    let key = match keys.array().map(|array| array.entries().next()) {
        Some(first) => match first? {
            (ArrayKey::Text(key), _) if takes_pairs => return Some(shape(key)),
            _ if takes_pairs => return Some(shape(b"0")),
            (_, key) => key,
        },
        None => keys,
    };
    key.string().or(key.integer().map(|_| &b"0"[..])).map(shape)
}

fn shape(key: &[u8]) -> Rc<Detail> {
    shapes::of(DetailKind::Key, key)
}

/// The commands in what a client such as Predis writes to its socket. A pipeline has several.
pub fn written(mut data: &[u8], with_details: bool) -> impl Iterator<Item = Subject> {
    std::iter::from_fn(move || {
        let count = take_number(&mut data, b'*').filter(|&count| count > 0)?;
        let verb = Some(Verb::new(take_string(&mut data)?)).filter(|verb| !verb.is_empty())?;
        let key = (count > 1).then(|| take_string(&mut data)).flatten();
        // A value may go on in the next write.
        if !(2..count).all(|_| take_string(&mut data).is_some()) {
            data = &[];
        }
        let role = if SUPPORTING.contains(&verb.as_str()) { Role::Support } else { Role::Request };
        let detail = key.filter(|_| with_details && KEYED.contains(&verb)).map(shape);
        Some(Subject { kind: IoKind::Cache, role, verb, detail })
    })
}

/// Commands that are sent together share one wait, and no one of them is to blame.
pub fn pipeline() -> Subject {
    Subject { kind: IoKind::Cache, role: Role::Support, verb: Verb::new(b"PIPELINE"), detail: None }
}

/// `*3\r\n` or `$5\r\n`.
fn take_number(data: &mut &[u8], mark: u8) -> Option<usize> {
    let rest = data.strip_prefix(&[mark])?;
    let (digits, rest) =
        rest.split_at(rest.iter().take(10).take_while(|byte| byte.is_ascii_digit()).count());
    *data = rest.strip_prefix(b"\r\n")?;
    digits.to_str().ok()?.parse().ok()
}

fn take_string<'a>(data: &mut &'a [u8]) -> Option<&'a [u8]> {
    let length = take_number(data, b'$')?;
    let (string, rest) = data.split_at_checked(length)?;
    *data = rest.strip_prefix(b"\r\n")?;
    Some(string)
}
