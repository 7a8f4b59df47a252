//! Gives each I/O call to its row of the ledger.

use hashbrown::HashMap;
use xhprof_profile::{
    Function, FunctionId, IoKey, IoKind, Kind, Role, Verb,
    calls::{Access, Call, Probe, Source},
};
use xhprof_record::io::{Answer, Ended, Ledger, Row};

use super::transfers::Transfers;
use crate::{
    engine::{Frame, Object, Request, Stream, Value, WallClock},
    probes::{
        io::{self, Subject, cache, http, streams},
        stacks::{MAX_DEPTH, Stacks},
    },
};

/// Streams' ids are never used again, so a worker would collect them for ever.
const MAX_STREAMS: usize = 10_000;
/// In place of a frame, for a URL that some other builtin opens than those of the table.
const URL_OPENER: usize = 1;

/// An open call goes by its frame's address, which is even, or else by an odd number.
fn is_frame(id: usize) -> bool {
    id.is_multiple_of(2)
}

fn id_of(fetched: Object<'_>) -> usize {
    2 * fetched.handle() as usize + 1
}

fn makes_statement(call: &Call) -> bool {
    call.role == Role::Preparation && call.probe != Probe::Query(Source::NamedArgument)
}

/// For the length of one event.
pub struct IoRecorder<'a> {
    pub ledger: &'a mut Ledger,
    pub clock: WallClock,
    pub known: &'a mut Known,
}

/// What is remembered of PHP's frames, objects and streams.
#[derive(Default)]
pub struct Known {
    pub(super) stacks: Stacks,
    with_details: bool,
    /// What each statement, result or cursor was last used for, by its handle.
    objects: HashMap<u32, Row>,
    /// The same for the sockets of HTTP and of caches.
    sockets: HashMap<u64, Row>,
    /// The socket whose commands have no answer yet, and their row if they are several.
    unanswered: Option<(u64, Option<Row>)>,
    /// Holds the time of each prepare until its statement is executed. So a prepare needs no stack.
    unsent: Option<Row>,
    prepared: HashMap<u32, Ended>,
    transfers: Transfers,
    /// That of the `http://` stream which was opened last, until its builtin returns.
    answer: Option<Answer>,
}

impl Known {
    pub fn new(with_details: bool) -> Self {
        Self { with_details, ..Self::default() }
    }
}

impl IoRecorder<'_> {
    pub fn close_what_is_open(&mut self) {
        self.known.transfers.close(None, self.ledger, self.clock);
        self.known.prepared.drain().for_each(|(_, prepare)| self.ledger.close(prepare));
    }

    /// `None` where the call is no I/O.
    #[inline]
    pub fn call_starts(
        &mut self,
        request: Request<'_>,
        frame: Frame<'_>,
        call: &Call,
    ) -> Option<()> {
        let id = frame.site().frame.0;
        let is_inside = |outer| !is_frame(outer) || frame.callers().any(|caller| caller.0 == outer);
        let mut socket = None;
        let known = match call.probe {
            Probe::Fetch => {
                frame.subject().and_then(|object| self.known.objects.get(&object.handle()))
            }
            Probe::Stream(access) => {
                let stream = streams::waited_for(frame, access)?;
                socket = Some(stream)
                    .filter(|&stream| access == Access::Write && streams::is_socket(stream));
                self.known.unanswered.take_if(|_| access != Access::Write);
                self.known.sockets.get(&stream.id)
            }
            _ => None,
        };
        let known = known.copied().or_else(|| makes_statement(call).then(|| self.unsent()));
        if let Some(row) = known.filter(|_| socket.is_none()) {
            self.ledger.begin(id, row, self.clock.ticks(), is_inside);
            return Some(());
        }
        let started = self.clock.ticks();
        let row = match socket.and_then(|socket| self.commands(request, frame, socket)).or(known) {
            Some(row) => Some(row),
            None => self.new_call(request, frame, call),
        };
        let now = self.clock.ticks();
        request.leave_out(now.wrapping_sub(started));
        row.map(|row| self.ledger.begin(id, row, now, is_inside))
            .or((call.probe == Probe::TransferEnd).then_some(()))
    }

    fn unsent(&mut self) -> Row {
        *self.known.unsent.get_or_insert_with(|| {
            let function = self
                .ledger
                .functions
                .record(Function::new(Kind::Sql, "(prepared, never executed)"));
            let (frame, verb) = (self.ledger.stacks().0.truncated(), Verb::default());
            self.ledger.row(
                function,
                IoKey { frame, kind: IoKind::Sql, role: Role::Preparation, verb, status: 0 },
            )
        })
    }

    /// The row that gets the call's time.
    fn new_call(&mut self, request: Request<'_>, frame: Frame<'_>, call: &Call) -> Option<Row> {
        let object = |index| frame.argument(index)?.object();
        let subject = match call.probe {
            Probe::Redis | Probe::Memcached | Probe::Apcu => {
                cache::subject(frame, call, self.known.with_details)
            }
            Probe::Path => streams::path(frame, call, self.known.with_details)?,
            Probe::Socket => streams::socket(frame, call),
            Probe::TransferStart => {
                let (multi, easy) = (object(0)?, object(1)?);
                let curl = easy.curl()?;
                let detail = self.known.with_details.then(|| http::url_of(curl)).flatten();
                let row = self.count(request, Some(frame), Subject { detail, ..Subject::of(call) });
                self.known.transfers.start(multi, easy, row, self.ledger, self.clock);
                return None;
            }
            Probe::TransferEnd => {
                match object(1) {
                    Some(easy) => self.known.transfers.remove(easy, self.ledger, self.clock),
                    None => self.known.transfers.close(
                        Some(object(0)?.handle()),
                        self.ledger,
                        self.clock,
                    ),
                }
                return None;
            }
            _ => Subject {
                detail: self.known.with_details.then(|| io::detail(frame, call)).flatten(),
                ..Subject::of(call)
            },
        };
        Some(self.count(request, Some(frame), subject))
    }

    /// The row that waits for the answer to what is written to a cache's socket.
    fn commands(
        &mut self,
        request: Request<'_>,
        frame: Frame<'_>,
        socket: Stream<'_>,
    ) -> Option<Row> {
        let commands = cache::written(frame.argument(1)?.string()?, self.known.with_details);
        let mut waiting = None;
        for command in commands {
            let own = self.count(request, Some(frame), command);
            let pipeline =
                self.known.unanswered.filter(|&(id, _)| id == socket.id).map(|(_, row)| {
                    row.unwrap_or_else(|| self.count(request, Some(frame), cache::pipeline()))
                });
            self.known.unanswered = Some((socket.id, pipeline));
            waiting = pipeline.or(Some(own));
        }
        waiting.inspect(|&row| self.bind(socket, row))
    }

    fn bind(&mut self, socket: Stream<'_>, row: Row) {
        if self.known.sockets.len() == MAX_STREAMS {
            self.known.sockets.clear();
        }
        self.known.sockets.insert(socket.id, row);
    }

    /// Counts one call of the builtin, or without one a fetch in a `foreach`.
    fn count(&mut self, request: Request<'_>, builtin: Option<Frame<'_>>, subject: Subject) -> Row {
        let (ledger, stacks) = (&mut *self.ledger, &mut self.known.stacks);
        ledger.memory.note(self.clock.ticks(), request.memory().used);
        let Subject { kind, role, verb, detail } = subject;
        let plain = match builtin {
            Some(frame) => stacks
                .catalog
                .function(frame, &mut ledger.functions)
                .unwrap_or(FunctionId::TRUNCATED),
            None => ledger.functions.record(Function::new(Kind::Sql, "foreach")),
        };
        let function = stacks.catalog.with_detail(plain, detail, &mut ledger.functions);
        request.with_stack(MAX_DEPTH, |stack| {
            let skipped = usize::from(builtin.is_some());
            let frame = stacks.locate(stack, skipped, ledger.stacks());
            let row = ledger.row(function, IoKey { frame, kind, role, verb, status: 0 });
            if ledger.count(row) {
                stacks.show_loops(stack, skipped, row, ledger);
            }
            row
        })
    }

    #[inline]
    pub fn call_ends(
        &mut self,
        request: Request<'_>,
        frame: Frame<'_>,
        call: &Call,
        result: Value<'_>,
    ) {
        // A fetched row is no statement. A statement's class may be the program's own.
        let is_row = |object: &Object<'_>| {
            call.probe == Probe::Fetch
                && (!object.class().is_builtin() || object.class().name() == b"stdClass")
        };
        let made = result.object().filter(|object| !is_row(object));
        if call.probe == Probe::TransferEnd {
            // A new multi handle may have the number of one that was freed with its transfers.
            return made.into_iter().for_each(|multi| {
                self.known.transfers.close(Some(multi.handle()), self.ledger, self.clock)
            });
        }
        let Some(mut ended) = self.ledger.end(frame.site().frame.0, self.clock.ticks()) else {
            return;
        };
        match call.probe {
            Probe::Curl => {
                if let Some(curl) = frame.subject().and_then(Object::curl) {
                    self.ledger.settle(&mut ended, http::answer_of(curl));
                }
            }
            Probe::Path if self.ledger.kind(ended.row) == IoKind::Http => {
                if let Some(answer) = self.known.answer.take() {
                    self.ledger.settle(&mut ended, answer);
                }
                if let Some(stream) = result.stream() {
                    self.bind(stream, ended.row)
                }
            }
            Probe::Transfers => {
                if let Some((multi, running)) =
                    frame.subject().zip(frame.argument(1).and_then(Value::integer))
                    && frame.builtin_name() == Some(b"curl_multi_exec")
                {
                    self.known.transfers.driven(request, multi, running, ended.started());
                }
            }
            // A connection's `prepare` returns the statement; a statement's own prepares itself.
            _ if makes_statement(call) => {
                match made.or(frame.subject().filter(|_| result.is_true())) {
                    Some(statement) => {
                        let earlier = self.known.prepared.insert(statement.handle(), ended);
                        return earlier.into_iter().for_each(|unsent| self.ledger.close(unsent));
                    }
                    None => {
                        let refused = self.new_call(request, frame, call).unwrap_or(ended.row);
                        self.ledger.move_time(&mut ended, refused);
                    }
                }
            }
            Probe::Query(_) | Probe::Fetch => {
                let statement = frame.subject();
                let prepare =
                    statement.and_then(|statement| self.known.prepared.remove(&statement.handle()));
                if let Some(mut prepare) = prepare {
                    self.ledger.move_time(&mut prepare, ended.row);
                    self.ledger.close(prepare);
                }
                self.remember(statement, ended.row);
            }
            _ => {}
        }
        self.remember(made.filter(|_| Some(ended.row) != self.known.unsent), ended.row);
        self.ledger.close(ended);
    }

    fn remember(&mut self, object: Option<Object<'_>>, row: Row) {
        self.known.objects.extend(object.map(|object| (object.handle(), row)));
    }

    pub fn fetch_starts(&mut self, request: Request<'_>, result: Object<'_>) {
        let row = self.known.objects.get(&result.handle()).copied().unwrap_or_else(|| {
            let subject = Subject {
                kind: IoKind::Sql,
                role: Role::Support,
                verb: Verb::default(),
                detail: None,
            };
            let row = self.count(request, None, subject);
            self.remember(Some(result), row);
            row
        });
        self.ledger.begin(id_of(result), row, self.clock.ticks(), |_| true);
    }

    pub fn fetch_ends(&mut self, result: Object<'_>) {
        if let Some(fetch) = self.ledger.end(id_of(result), self.clock.ticks()) {
            self.ledger.close(fetch);
        }
    }

    pub fn url_opens(&mut self, request: Request<'_>, url: &[u8]) {
        let innermost =
            request.with_stack(1, |stack| stack.frames().next().map(|frame| frame.site().frame.0));
        let is_told = |(id, row)| Some(id) == innermost && self.ledger.kind(row) == IoKind::Http;
        if self.ledger.innermost().is_some_and(is_told) {
            return;
        }
        let detail = self.known.with_details.then(|| http::url(url));
        let subject =
            Subject { kind: IoKind::Http, role: Role::Request, verb: Verb::default(), detail };
        let row = request.with_stack(1, |stack| {
            let builtin = stack.frames().next().filter(|frame| frame.is_builtin());
            builtin.map(|frame| self.count(request, Some(frame), subject))
        });
        if let Some(row) = row {
            self.ledger.begin(URL_OPENER, row, self.clock.ticks(), |_| true)
        }
    }

    pub fn url_opened(&mut self, method: &[u8], status_line: Option<&[u8]>) {
        let answer = Answer {
            method: Verb::new(method),
            status: status_line.and_then(http::status_in).unwrap_or(0),
        };
        match self.ledger.end(URL_OPENER, self.clock.ticks()) {
            Some(mut ended) => {
                self.ledger.settle(&mut ended, answer);
                self.ledger.close(ended);
            }
            None => self.known.answer = Some(answer),
        }
    }

    pub fn warning(&mut self, message: &[u8]) {
        if let Some(answer) = self.known.answer.as_mut().filter(|answer| answer.status == 0) {
            answer.status = http::status_in_warning(message).unwrap_or(0);
        }
    }
}
