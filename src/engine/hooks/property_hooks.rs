//! Keeps property getters visible.
//!
//! While `zend_execute_ex` is not hooked, the engine marks a place that has read a hooked property,
//! and from then on enters the getter directly, past proxies and observers alike. The marks are in
//! the functions' run-time caches.

use std::{cell::Cell, ffi::c_void};

use crate::engine::{
    Frame,
    sys::{self, zend_class_entry, zend_function, zend_op_array},
    thread::per_thread,
};

const SIMPLE_GET_BIT: usize = sys::ZEND_PROPERTY_HOOK_SIMPLE_GET_BIT as usize;
/// A cached offset below this is a set of such bits.
const FIRST_REAL_OFFSET: usize = sys::ZEND_FIRST_PROPERTY_OFFSET as usize;
const HOOKS_PER_PROPERTY: usize = sys::ZEND_PROPERTY_HOOK_COUNT as usize;

per_thread! {
    /// How many classes there were when none of them had a hook.
    static CLASSES_WITHOUT_HOOKS: Cell<Option<u32>> = Cell::new(None)
}

pub(super) fn end_request() {
    CLASSES_WITHOUT_HOOKS.with(|count| count.set(None));
}

/// Costs next to nothing in a program without property hooks, and else a pass over its code.
pub(super) fn clear_all_marks() {
    // SAFETY: a request is running, and no PHP code runs meanwhile to change these tables.
    unsafe {
        let globals = &*sys::eg();
        let class_count = (*globals.class_table).nNumOfElements;
        if CLASSES_WITHOUT_HOOKS.with(Cell::get) == Some(class_count) {
            return;
        }
        let classes = || {
            sys::pointers_in::<zend_class_entry>(globals.class_table)
                .filter(|&class| (*class).type_ as u32 != sys::ZEND_INTERNAL_CLASS)
        };
        if classes().all(|class| (*class).num_hooked_props == 0) {
            return CLASSES_WITHOUT_HOOKS.with(|count| count.set(Some(class_count)));
        }

        let methods =
            classes().flat_map(|class| sys::pointers_in(&raw const (*class).function_table));
        let hooks = classes()
            .filter(|&class| (*class).num_hooked_props > 0)
            .flat_map(|class| {
                sys::pointers_in::<sys::zend_property_info>(&raw const (*class).properties_info)
            })
            .filter(|&property| !(*property).hooks.is_null())
            .flat_map(|property| std::slice::from_raw_parts((*property).hooks, HOOKS_PER_PROPERTY))
            .copied()
            .filter(|hook| !hook.is_null());
        let closures = (1..globals.objects_store.top as usize)
            .map(|handle| *globals.objects_store.object_buckets.add(handle))
            // A free bucket has its lowest bit set.
            .filter(|&object| object.addr() & 1 == 0 && (*object).ce == sys::zend_ce_closure)
            .map(|closure| sys::zend_get_closure_method_def(closure).cast_mut());
        let running = Frame::running().map(Frame::function);

        let functions = sys::pointers_in::<zend_function>(globals.function_table);
        for function in functions.chain(methods).chain(hooks).chain(closures).chain(running) {
            if u32::from((*function).type_) != sys::ZEND_INTERNAL_FUNCTION && (*function).type_ != 0
            {
                clear_marks(&(*function).op_array);
            }
        }
    }
}

/// # Safety
/// The op array is alive.
unsafe fn clear_marks(code: &zend_op_array) {
    // SAFETY: this follows `RUN_TIME_CACHE` and the cache slots of `ZEND_FETCH_OBJ_R`.
    unsafe {
        let mut cache = code.run_time_cache__ptr.cast::<c_void>();
        if cache.addr() & 1 == 1 {
            cache = *(*sys::cg()).map_ptr_base.wrapping_byte_add(cache.addr()).cast();
        }
        // Code without a cache has not run, and nor have the closures that it declares.
        if cache.is_null() || code.fn_flags & sys::ZEND_ACC_CALL_VIA_TRAMPOLINE != 0 {
            return;
        }
        for index in 0..code.last as usize {
            if let Some(entry) = cache_entry(&*code.opcodes.add(index), cache)
                && (*entry).offset < FIRST_REAL_OFFSET
            {
                (*entry).offset &= !SIMPLE_GET_BIT;
            }
        }
        for index in 0..code.num_dynamic_func_defs as usize {
            clear_marks(&**code.dynamic_func_defs.add(index));
        }
    }
}

/// Under the observer the engine marks the place again as soon as this getter has returned. An
/// entry that names no class is not used, and so the next read comes the long way too.
pub(super) fn keep_long_way(getter: Frame<'_>) {
    if let Some(entry) =
        getter.calling_instruction().and_then(|(read, cache)| cache_entry(read, cache))
    {
        // SAFETY: the entry belongs to the caller, which is running, and null is its first value.
        unsafe { (*entry).class = std::ptr::null_mut() };
    }
}

#[repr(C)]
struct CacheEntry {
    class: *mut zend_class_entry,
    offset: usize,
}

/// Where an instruction that reads a property by name remembers how.
fn cache_entry(instruction: &sys::zend_op, cache: *mut c_void) -> Option<*mut CacheEntry> {
    // The second becomes a plain read where the argument is not by reference.
    let reads = [sys::ZEND_FETCH_OBJ_R, sys::ZEND_FETCH_OBJ_FUNC_ARG];
    let is_by_name = u32::from(instruction.op2_type) == sys::IS_CONST;
    let offset = instruction.extended_value & !sys::ZEND_FETCH_OBJ_FLAGS;
    (reads.contains(&instruction.opcode.into()) && is_by_name)
        .then(|| cache.wrapping_byte_add(offset as usize).cast())
}
