//! Wraps a few builtins for good, to tell the extension of their calls whether or not a profile runs.

use std::{borrow::Cow, cell::Cell, marker::PhantomData};

use hashbrown::HashMap;
use xhprof_profile::calls::Call;

use crate::engine::{
    Frame, Request, Value, dying,
    entry::in_request,
    frames::id_of,
    listener::notify,
    profiler::tell,
    sys::{self, ExecuteInternal, zend_class_entry, zend_execute_data, zend_function, zval},
};

/// phpredis alone has about 450 methods.
const CAPACITY: usize = 1024;

/// For each stand-in, the handler that it has replaced.
struct Wrapped([Cell<Option<(ExecuteInternal, Event)>>; CAPACITY]);

// SAFETY: it is written only at start-up, before there is another thread.
unsafe impl Sync for Wrapped {}

static WRAPPED: Wrapped = Wrapped([const { Cell::new(None) }; CAPACITY]);

/// Gets the builtin's frame.
pub type Before = fn(Request<'_>, Frame<'_>);
/// Gets its result too.
pub type After = fn(Request<'_>, Frame<'_>, Value<'_>);

#[derive(Clone)]
pub struct Watch {
    /// `function` or `Class::method`.
    builtin: Cow<'static, str>,
    event: Event,
}

#[derive(Clone, Copy)]
enum Event {
    Before(Before),
    After(After),
    Io(&'static Call),
}

impl Watch {
    pub const fn before(builtin: &'static str, before: Before) -> Self {
        Self { builtin: Cow::Borrowed(builtin), event: Event::Before(before) }
    }

    pub const fn after(builtin: &'static str, after: After) -> Self {
        Self { builtin: Cow::Borrowed(builtin), event: Event::After(after) }
    }

    /// Tells the [`Listener`](crate::engine::Listener), and of a call that is named by its detail the
    /// running mode too.
    pub fn io(builtin: Cow<'static, str>, call: &'static Call) -> Self {
        Self { builtin, event: Event::Io(call) }
    }
}

/// The builtins that there are, once every extension has started.
#[derive(Clone, Copy)]
pub struct Builtins<'a>(pub(in crate::engine) PhantomData<*mut &'a ()>);

impl<'a> Builtins<'a> {
    pub fn methods_of(self, class: &str) -> impl Iterator<Item = &'a [u8]> {
        // SAFETY: this exists only at start-up, when nothing changes the tables.
        unsafe {
            let class = sys::find_pointer::<zend_class_entry>(
                (*sys::cg()).class_table,
                class.to_ascii_lowercase().as_bytes(),
            );
            (class.into_iter())
                .flat_map(|class| {
                    sys::pointers_in::<zend_function>(&raw const (*class).function_table)
                })
                .filter_map(|method| sys::bytes_of((*method).common.function_name))
        }
    }
}

unsafe extern "C" fn stand_in<const INDEX: usize>(
    frame: *mut zend_execute_data,
    result: *mut zval,
) {
    // SAFETY: `install` has put this in the place of that handler.
    unsafe { call_watched(frame, result, INDEX) }
}

#[inline(never)]
unsafe fn call_watched(raw: *mut zend_execute_data, result: *mut zval, index: usize) {
    let Some((handler, event)) = WRAPPED.0[index].get() else { return };
    // SAFETY: PHP is calling a lasting builtin, whose frame and result outlive the call.
    unsafe {
        let original = || handler(raw, result);
        match event {
            Event::Before(before) => {
                // The builtin may never return, or may make the process another program.
                dying::save_and_die_if_noted();
                in_request(|request| before(request, Frame::new(raw)));
                original();
            }
            Event::After(after) => {
                original();
                in_request(|request| after(request, Frame::new(raw), Value(&*result)));
            }
            Event::Io(call) => {
                let is_named = call.is_named_by_detail();
                if is_named {
                    tell!(begin_watched(id_of(raw)));
                }
                let is_open = notify(|listener, request| {
                    listener.call_starts(request, Frame::new(raw), call)
                });
                original();
                if is_open == Some(true) {
                    notify(|listener, request| {
                        listener.call_ends(request, Frame::new(raw), call, Value(&*result))
                    });
                }
                if is_named {
                    tell!(end_watched(id_of(raw)));
                }
            }
        }
    }
}

/// A builtin with several watches is wrapped once for each, the first innermost.
///
/// # Safety
/// Every extension has started, and no request has.
pub(super) unsafe fn install(watches: impl Iterator<Item = Watch>) {
    macro_rules! stand_ins {
        ($digits:tt) => { stand_ins!(@ $digits $digits) };
        (@ [$($row:literal)*] $columns:tt) => { [$(stand_ins!(@ $row, $columns)),*] };
        (@ $row:literal, [$($column:literal)*]) => {
            [$(stand_in::<{ 32 * $row + $column }> as ExecuteInternal),*]
        };
    }
    static STAND_INS: [[ExecuteInternal; 32]; 32] = stand_ins!([0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31]);

    // SAFETY: the tables hold only builtins so far, and nothing else uses them yet.
    unsafe {
        let classes = sys::pointers_in::<zend_class_entry>((*sys::cg()).class_table);
        let mut subclasses = HashMap::<_, Vec<_>>::new();
        classes.for_each(|class| {
            subclasses.entry((*class).__bindgen_anon_1.parent).or_default().push(class)
        });
        let found = watches.map(|watch| {
            (copies_of(&watch.builtin.to_ascii_lowercase(), &subclasses), watch.event)
        });
        let found = found.filter(|(copies, _)| !copies.is_empty());
        for ((index, (copies, event)), &stand_in) in found.enumerate().zip(STAND_INS.as_flattened())
        {
            let original = (*copies[0]).internal_function.handler;
            WRAPPED.0[index].set(original.map(|original| (original, event)));
            copies.iter().for_each(|&copy| (*copy).internal_function.handler = Some(stand_in));
        }
    }
}

/// The builtin with this lower-case name, and then the copies that built-in subclasses have.
unsafe fn copies_of(
    name: &str,
    subclasses: &HashMap<*mut zend_class_entry, Vec<*mut zend_class_entry>>,
) -> Vec<*mut zend_function> {
    // SAFETY: the promise made to `install`.
    unsafe {
        let (functions, classes) = ((*sys::cg()).function_table, (*sys::cg()).class_table);
        let Some((class, method)) = name.split_once("::") else {
            return sys::find_pointer(functions, name.as_bytes()).into_iter().collect();
        };
        let Some(class) = sys::find_pointer::<zend_class_entry>(classes, class.as_bytes()) else {
            return Vec::new();
        };
        std::iter::once(&class)
            .chain(subclasses.get(&class).into_iter().flatten())
            .filter_map(|&class| {
                sys::find_pointer::<zend_function>(
                    &raw const (*class).function_table,
                    method.as_bytes(),
                )
            })
            .filter(|&function| (*function).common.scope == class)
            .collect()
    }
}
