//! The builtins that do I/O. The extension's probes and the importers read this one table.

use crate::{
    Dialect::{self, MySql, Postgres, Sqlite},
    IoKind::{self, Cache, Http, Sql, Wait},
    Kind,
    Role::{self, Preparation, Request, Support},
};

/// Where the extension finds a query.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    /// The first string among the arguments.
    Argument(Dialect),
    /// The second, after the name of PostgreSQL's statement.
    NamedArgument,
    /// The first, in the dialect of the connection.
    PdoArgument,
    PdoStatement,
    /// What the statement was prepared with.
    Statement,
    /// What PostgreSQL's statement of that name was prepared with.
    NamedStatement,
}

/// What the extension reads of a call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Probe {
    Nothing,
    Query(Source),
    /// It goes on with what its object was last used for.
    Fetch,
    Curl,
    /// A transfer of a `CurlMultiHandle` starts, gets on, or is over.
    TransferStart,
    Transfers,
    TransferEnd,
    /// The first argument is a path or a URL.
    Path,
    /// The first argument is a stream.
    Stream(Access),
    /// It opens a socket.
    Socket,
    /// The method is the command.
    Redis,
    Memcached,
    Apcu,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    ReadLine,
    /// As many as the second argument says, or one.
    ReadBytes,
    Write,
    Other,
}

pub struct Call {
    /// Parted by white space. `Class::*` stands for the methods that no earlier row names.
    names: &'static str,
    /// What the call is, unless its arguments say otherwise.
    pub kind: IoKind,
    pub role: Role,
    pub probe: Probe,
}

impl Call {
    pub fn names(&self) -> impl Iterator<Item = &'static str> {
        self.names.split_ascii_whitespace()
    }

    /// Its detail is part of its name in the tree, and so in the classic array.
    pub fn is_named_by_detail(&self) -> bool {
        self.role == Request && matches!(self.probe, Probe::Query(_) | Probe::Curl)
    }
}

const fn call(kind: IoKind, role: Role, probe: Probe, names: &'static str) -> Call {
    Call { names, kind, role, probe }
}

const fn query(source: Source, names: &'static str) -> Call {
    call(Sql, Request, Probe::Query(source), names)
}

const fn prepare(source: Source, names: &'static str) -> Call {
    call(Sql, Preparation, Probe::Query(source), names)
}

const fn stream(access: Access, names: &'static str) -> Call {
    call(Wait, Request, Probe::Stream(access), names)
}

#[rustfmt::skip]
pub static CALLS: &[Call] = &[
    query(Source::PdoArgument, "PDO::query PDO::exec"),
    query(Source::PdoStatement, "PDOStatement::execute"),
    query(Source::Argument(MySql), "mysqli_query mysqli_real_query mysqli_multi_query mysqli_execute_query
        mysqli::query mysqli::real_query mysqli::multi_query mysqli::execute_query"),
    query(Source::Statement, "mysqli_stmt_execute mysqli_execute mysqli_stmt::execute SQLite3Stmt::execute"),
    query(Source::Argument(Postgres), "pg_query pg_exec pg_query_params pg_send_query pg_send_query_params"),
    query(Source::NamedStatement, "pg_execute pg_send_execute"),
    query(Source::Argument(Sqlite), "SQLite3::query SQLite3::querySingle SQLite3::exec"),
    // These send a query of their own making, or belong to drivers whose queries are not read.
    call(Sql, Request, Probe::Nothing, "pg_insert pg_select pg_update pg_delete mysql_query oci_execute
        odbc_exec odbc_execute sqlsrv_query sqlsrv_execute"),
    prepare(Source::PdoArgument, "PDO::prepare"),
    prepare(Source::Argument(MySql), "mysqli_prepare mysqli_stmt_prepare mysqli::prepare mysqli_stmt::prepare"),
    prepare(Source::NamedArgument, "pg_prepare pg_send_prepare"),
    prepare(Source::Argument(Sqlite), "SQLite3::prepare"),
    call(Sql, Support, Probe::Fetch, "PDOStatement::fetch PDOStatement::fetchAll PDOStatement::fetchColumn
        PDOStatement::fetchObject PDOStatement::nextRowset PDOStatement::closeCursor
        mysqli_fetch_all mysqli_fetch_array mysqli_fetch_assoc mysqli_fetch_column mysqli_fetch_object
        mysqli_fetch_row mysqli_result::fetch_all mysqli_result::fetch_array mysqli_result::fetch_assoc
        mysqli_result::fetch_column mysqli_result::fetch_object mysqli_result::fetch_row
        mysqli_store_result mysqli_use_result mysqli_next_result mysqli_reap_async_query
        mysqli::store_result mysqli::use_result mysqli::next_result mysqli::reap_async_query
        mysqli_stmt_fetch mysqli_stmt_get_result mysqli_stmt_store_result mysqli_stmt_next_result
        mysqli_stmt::fetch mysqli_stmt::get_result mysqli_stmt::store_result mysqli_stmt::next_result
        pg_get_result pg_fetch_all pg_fetch_all_columns pg_fetch_array pg_fetch_assoc pg_fetch_object
        pg_fetch_result pg_fetch_row SQLite3Result::fetchArray SQLite3Result::fetchAll"),
    call(Sql, Support, Probe::Nothing, "PDO::__construct PDO::connect PDO::beginTransaction PDO::commit
        PDO::rollBack mysqli_connect mysqli_real_connect mysqli_select_db mysqli_set_charset
        mysqli_begin_transaction mysqli_commit mysqli_rollback mysqli_autocommit mysqli_ping mysqli_poll
        mysqli::__construct mysqli::connect mysqli::real_connect mysqli::select_db mysqli::set_charset
        mysqli::begin_transaction mysqli::commit mysqli::rollback mysqli::autocommit mysqli::ping mysqli::poll
        pg_connect pg_pconnect pg_copy_from pg_copy_to SQLite3::__construct SQLite3::open"),

    call(Http, Request, Probe::Curl, "curl_exec"),
    call(Http, Role::Transfer, Probe::TransferStart, "curl_multi_add_handle"),
    call(Http, Support, Probe::Transfers, "curl_multi_exec curl_multi_select"),
    call(Http, Support, Probe::TransferEnd, "curl_multi_remove_handle curl_multi_close curl_multi_init"),

    call(Cache, Support, Probe::Nothing, "Redis::connect Redis::pconnect Redis::open Redis::popen Redis::auth
        Redis::select Redis::close Redis::multi Redis::pipeline Redis::exec RedisCluster::__construct
        RedisCluster::multi RedisCluster::exec Memcached::fetch Memcached::fetchAll"),
    call(Cache, Request, Probe::Redis, "Redis::* RedisCluster::*"),
    call(Cache, Request, Probe::Memcached, "Memcached::get Memcached::getByKey Memcached::getMulti
        Memcached::getMultiByKey Memcached::getDelayed Memcached::getDelayedByKey Memcached::set
        Memcached::setByKey Memcached::setMulti Memcached::setMultiByKey Memcached::add Memcached::addByKey
        Memcached::replace Memcached::replaceByKey Memcached::append Memcached::appendByKey Memcached::prepend
        Memcached::prependByKey Memcached::cas Memcached::casByKey Memcached::touch Memcached::touchByKey
        Memcached::delete Memcached::deleteByKey Memcached::deleteMulti Memcached::deleteMultiByKey
        Memcached::increment Memcached::incrementByKey Memcached::decrement Memcached::decrementByKey
        Memcached::flush"),
    call(Cache, Request, Probe::Apcu, "apcu_fetch apcu_store apcu_add apcu_delete apcu_exists apcu_inc apcu_dec
        apcu_cas apcu_clear_cache"),

    call(Wait, Request, Probe::Path, "fopen file file_get_contents file_put_contents readfile copy get_headers
        rename unlink scandir glob"),
    stream(Access::ReadLine, "fgets fgetcsv fscanf stream_get_line"),
    stream(Access::ReadBytes, "fread fgetc"),
    stream(Access::Write, "fwrite fputs"),
    stream(Access::Other, "fputcsv fpassthru stream_get_contents stream_copy_to_stream flock fsync fdatasync
        pclose stream_socket_enable_crypto"),
    call(Wait, Request, Probe::Socket, "fsockopen pfsockopen stream_socket_client"),
    call(Wait, Request, Probe::Nothing, "sleep usleep time_nanosleep time_sleep_until
        exec system passthru shell_exec popen proc_open proc_close pcntl_wait pcntl_waitpid mail
        session_start session_write_close session_commit session_regenerate_id session_destroy session_gc
        SplFileObject::flock sem_acquire stream_select stream_socket_accept socket_select socket_connect
        socket_accept socket_read socket_recv gethostbyname gethostbynamel gethostbyaddr dns_get_record"),
    call(Wait, Request, Probe::Nothing, r"MongoDB\Driver\Manager::executeQuery MongoDB\Driver\Server::executeQuery
        MongoDB\Driver\Manager::executeBulkWrite MongoDB\Driver\Server::executeBulkWrite
        MongoDB\Driver\Manager::executeCommand MongoDB\Driver\Server::executeCommand
        MongoDB\Driver\Manager::executeReadCommand MongoDB\Driver\Server::executeReadCommand
        MongoDB\Driver\Manager::executeWriteCommand MongoDB\Driver\Server::executeWriteCommand
        MongoDB\Driver\Manager::executeReadWriteCommand MongoDB\Driver\Server::executeReadWriteCommand"),
    call(Wait, Support, Probe::Nothing, r"MongoDB\Driver\Manager::selectServer"),
    call(Wait, Support, Probe::Fetch, r"MongoDB\Driver\Cursor::toArray MongoDB\Driver\Cursor::rewind
        MongoDB\Driver\Cursor::next"),
];

/// Methods that `Class::*` leaves out, since they reach no server. So do those that start with `_`.
const LOCAL_METHODS: &str = "clearLastError clearTransferredBytes getAuth getDBNum getHost getLastError \
    getMode getOption getPersistentID getPort getReadTimeout getTimeout getTransferredBytes isConnected \
    setOption";

static BY_NAME: std::sync::LazyLock<hashbrown::HashMap<&[u8], &Call>> =
    std::sync::LazyLock::new(|| {
        CALLS
            .iter()
            .flat_map(|call| {
                call.names().map(move |name| (name.trim_end_matches('*').as_bytes(), call))
            })
            .collect()
    });

pub fn find(builtin: &[u8]) -> Option<&'static Call> {
    BY_NAME.get(builtin).copied().or_else(|| {
        let (class, method) = builtin.split_at(builtin.iter().rposition(|&byte| byte == b':')? + 1);
        let call = *BY_NAME.get(class)?;
        let is_local = |local: &str| local.as_bytes().eq_ignore_ascii_case(method);
        (!method.starts_with(b"_") && !LOCAL_METHODS.split_ascii_whitespace().any(is_local))
            .then_some(call)
    })
}

pub fn kind_of(builtin: &[u8]) -> Kind {
    find(builtin).map_or(Kind::Builtin, |call| call.kind.into())
}
