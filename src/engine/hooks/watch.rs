//! Wraps a few builtins for good, to tell the extension of their calls whether or not a profile runs.

use std::sync::OnceLock;

use super::Hook;
use crate::engine::{
    Frame, Request, Value, dying,
    entry::in_request,
    frames::id_of,
    profiler::tell,
    sys::{self, ExecuteInternal, zend_class_entry, zend_execute_data, zend_function, zval},
};

const CAPACITY: usize = 64;

static WATCHES: OnceLock<Vec<Watch>> = OnceLock::new();
static HANDLERS: [Hook<ExecuteInternal>; CAPACITY] = [const { Hook::new() }; CAPACITY];

/// Gets the builtin's frame.
pub type Before = fn(Request<'_>, Frame<'_>);
/// Gets its result too.
pub type After = fn(Request<'_>, Frame<'_>, Value<'_>);

#[derive(Clone, Copy)]
pub struct Watch {
    /// `function` or `Class::method`.
    builtin: &'static str,
    event: Event,
}

#[derive(Clone, Copy)]
enum Event {
    Before(Before),
    After(After),
    Profile,
}

impl Watch {
    pub const fn before(builtin: &'static str, before: Before) -> Self {
        Self { builtin, event: Event::Before(before) }
    }

    pub const fn after(builtin: &'static str, after: After) -> Self {
        Self { builtin, event: Event::After(after) }
    }

    /// Tells the running mode, by its `begin_watched` and `end_watched`.
    pub const fn for_the_profile(builtin: &'static str) -> Self {
        Self { builtin, event: Event::Profile }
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
    let event = WATCHES.get().map(|watches| watches[index].event);
    // SAFETY: PHP is calling a lasting builtin, whose frame and result outlive the call.
    unsafe {
        let original = || HANDLERS[index].original()(raw, result);
        match event {
            Some(Event::Before(before)) => {
                // The builtin may never return, or may make the process another program.
                dying::save_and_die_if_noted();
                in_request(|request| before(request, Frame::new(raw)));
                original();
            }
            Some(Event::After(after)) => {
                original();
                in_request(|request| after(request, Frame::new(raw), Value(&*result)));
            }
            Some(Event::Profile) | None => {
                tell!(begin_watched(id_of(raw)));
                original();
                tell!(end_watched(id_of(raw)));
            }
        }
    }
}

/// A builtin with several watches is wrapped once for each.
///
/// # Safety
/// Every extension has started, and no request has.
pub(super) unsafe fn install(watches: impl Iterator<Item = Watch>) {
    macro_rules! stand_ins {
        ($($row:literal)*) => { [$(stand_ins!(@ $row, 0 1 2 3 4 5 6 7)),*] };
        (@ $row:literal, $($column:literal)*) => {
            [$(stand_in::<{ 8 * $row + $column }> as ExecuteInternal),*]
        };
    }
    let stand_ins = stand_ins!(0 1 2 3 4 5 6 7);
    let watches = WATCHES.get_or_init(|| watches.collect());
    assert!(watches.len() <= CAPACITY, "there are too many watches");

    for ((watch, hook), &stand_in) in watches.iter().zip(&HANDLERS).zip(stand_ins.as_flattened()) {
        // SAFETY: the tables hold only builtins so far, and nothing else uses them yet.
        unsafe {
            let mut copies = copies_of(&watch.builtin.to_ascii_lowercase()).into_iter();
            let Some(declared) = copies.next() else { continue };
            hook.replace(&raw mut (*declared).internal_function.handler, stand_in);
            copies.for_each(|copy| (*copy).internal_function.handler = Some(stand_in));
        }
    }
}

/// The builtin with this lower-case name, and then the copies that built-in subclasses have.
unsafe fn copies_of(name: &str) -> Vec<*mut zend_function> {
    // SAFETY: the promise made to `install`.
    unsafe {
        let (functions, classes) = ((*sys::cg()).function_table, (*sys::cg()).class_table);
        let Some((class, method)) = name.split_once("::") else {
            return sys::find_pointer(functions, name.as_bytes()).into_iter().collect();
        };
        let Some(class) = sys::find_pointer::<zend_class_entry>(classes, class.as_bytes()) else {
            return Vec::new();
        };
        let subclasses = sys::pointers_in::<zend_class_entry>(classes)
            .filter(|&other| (*other).__bindgen_anon_1.parent == class);
        std::iter::once(class)
            .chain(subclasses)
            .filter_map(|class| {
                sys::find_pointer::<zend_function>(
                    &raw const (*class).function_table,
                    method.as_bytes(),
                )
            })
            .filter(|&function| (*function).common.scope == class)
            .collect()
    }
}
