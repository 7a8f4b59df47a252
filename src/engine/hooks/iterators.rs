//! Hears of the fetches in a `foreach` over a query's result.

use std::{cell::Cell, ffi::c_int};

use super::Hook;
use crate::engine::{
    Value,
    listener::notify,
    sys::{self, zend_class_entry, zend_object_iterator, zend_object_iterator_funcs, zval},
};

type GetIterator =
    unsafe extern "C" fn(*mut zend_class_entry, *mut zval, c_int) -> *mut zend_object_iterator;

static PDO: Hook<GetIterator> = Hook::new();
static MYSQLI: Hook<GetIterator> = Hook::new();

/// An iterator's table of functions with ours in it, and then the one that it had.
#[repr(C)]
struct Table {
    ours: zend_object_iterator_funcs,
    original: &'static zend_object_iterator_funcs,
}

thread_local! { static TABLES: [Cell<Option<&'static Table>>; 2] = const { [const { Cell::new(None) }; 2] } }

/// # Safety
/// Every module has started, and no request has.
pub(super) unsafe fn install() {
    let wrappers: [(&str, _, GetIterator); 2] =
        [("pdostatement", &PDO, get_iterator::<0>), ("mysqli_result", &MYSQLI, get_iterator::<1>)];
    for (name, hook, ours) in wrappers {
        // SAFETY: the caller's promise. Subclasses will copy the pointer.
        unsafe {
            let class =
                sys::find_pointer::<zend_class_entry>((*sys::cg()).class_table, name.as_bytes());
            if let Some(class) = class.filter(|&class| (*class).get_iterator.is_some()) {
                hook.replace(&raw mut (*class).get_iterator, ours);
            }
        }
    }
}

/// PDO fetches the first row here.
unsafe extern "C" fn get_iterator<const CLASS: usize>(
    class: *mut zend_class_entry,
    object: *mut zval,
    by_reference: c_int,
) -> *mut zend_object_iterator {
    // SAFETY: the engine's arguments go to the original, whose table of functions is static.
    unsafe {
        let iterator =
            fetch(object, || [&PDO, &MYSQLI][CLASS].original()(class, object, by_reference));
        if let Some(iterator) = iterator.as_mut() {
            let table = TABLES.with(|tables| table_for(&tables[CLASS], &*iterator.funcs));
            iterator.funcs = std::ptr::from_ref(table).cast();
        }
        iterator
    }
}

/// A class has one table, so each thread makes at most one copy of it.
fn table_for(
    known: &Cell<Option<&'static Table>>,
    original: &'static zend_object_iterator_funcs,
) -> &'static Table {
    known.get().filter(|table| std::ptr::eq(table.original, original)).unwrap_or_else(|| {
        let ours = zend_object_iterator_funcs {
            move_forward: Some(move_forward),
            rewind: original.rewind.and(Some(rewind)),
            ..*original
        };
        let table = &*Box::leak(Box::new(Table { ours, original }));
        known.set(Some(table));
        table
    })
}

unsafe extern "C" fn move_forward(iterator: *mut zend_object_iterator) {
    // SAFETY: the engine has found this in the iterator's table.
    unsafe { step(iterator, |original| original.move_forward) }
}

unsafe extern "C" fn rewind(iterator: *mut zend_object_iterator) {
    // SAFETY: as above.
    unsafe { step(iterator, |original| original.rewind) }
}

/// # Safety
/// The iterator is alive, and has one of our tables.
unsafe fn step(
    iterator: *mut zend_object_iterator,
    pick: fn(
        &zend_object_iterator_funcs,
    ) -> Option<unsafe extern "C" fn(*mut zend_object_iterator)>,
) {
    // SAFETY: the caller's promise. Both kinds of iterator keep their object in `data`.
    unsafe {
        let original = pick((*(*iterator).funcs.cast::<Table>()).original);
        fetch(&raw const (*iterator).data, || original.map(|original| original(iterator)));
    }
}

/// # Safety
/// PHP has called us, and the value outlives the work.
unsafe fn fetch<R>(result: *const zval, work: impl FnOnce() -> R) -> R {
    // SAFETY: the caller's promise.
    unsafe {
        let object = || Value::in_slot(&*result).object();
        notify(|listener, request| object().map(|object| listener.fetch_starts(request, object)));
        let outcome = work();
        notify(|listener, request| object().map(|object| listener.fetch_ends(request, object)));
        outcome
    }
}
