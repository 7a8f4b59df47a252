//! The variables from which all live values can be reached.

use std::ffi::c_void;

use hashbrown::HashSet;

use super::{Array, Class, Frame, Stack, Value};
use crate::engine::sys::{
    self, HashTable, zend_class_entry, zend_function, zend_op_array, zend_property_info,
    zend_string, zval,
};

/// A variable or a property. Its name is empty unless it is written in code.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Place<'a> {
    Global(&'a [u8]),
    /// With the class and the name of its function, each empty where there is none.
    Local {
        class: &'a [u8],
        function: &'a [u8],
        name: &'a [u8],
    },
    Static {
        class: &'a [u8],
        name: &'a [u8],
    },
    Property {
        class: &'a [u8],
        name: &'a [u8],
    },
    /// What a function's `foreach` goes through.
    Loop {
        class: &'a [u8],
        function: &'a [u8],
    },
    /// An object that only PHP itself, or an extension, refers to.
    Engine,
}

const SUPERGLOBALS: [&[u8]; 8] =
    [b"_GET", b"_POST", b"_COOKIE", b"_FILES", b"_SERVER", b"_ENV", b"_REQUEST", b"_SESSION"];

/// The variables that some files have in their code, which is gone once it has run.
#[derive(Default)]
pub struct FileVariables {
    files: HashSet<usize>,
    /// A name is interned, so its address is its own until the request ends.
    names: HashSet<usize>,
}

impl FileVariables {
    pub fn add(&mut self, stack: Stack<'_>) {
        for frame in stack.frames().filter(|frame| frame.is_file()) {
            if let Some(code) =
                frame.op_array().filter(|_| self.files.insert(frame.function().addr()))
            {
                self.names.extend(variables(code).map(|name| name.addr()));
            }
        }
    }
}

fn variables(code: &zend_op_array) -> impl Iterator<Item = *const zend_string> {
    // SAFETY: code has so many names.
    (0..code.last_var as usize).map(|index| unsafe { *code.vars.add(index) }.cast_const())
}

/// A private or protected property's name starts with its scope, between NUL bytes.
pub(super) fn property_name(info: &zend_property_info) -> &[u8] {
    // SAFETY: a property keeps its name alive.
    unsafe { sys::bytes_of(info.name) }
        .and_then(|name| name.rsplit(|&byte| byte == 0).next())
        .unwrap_or_default()
}

/// `ZEND_MAP_PTR_GET`.
unsafe fn mapped<T>(pointer: *mut c_void) -> *mut T {
    // SAFETY: an odd pointer is an offset into this thread's table.
    unsafe {
        match pointer.addr() {
            0 => std::ptr::null_mut(),
            offset if offset & 1 == 1 => *(*sys::cg()).map_ptr_base.byte_add(offset).cast(),
            _ if sys::XHPROF_MAP_PTR_IS_VALUE != 0 => pointer.cast(),
            _ => *pointer.cast(),
        }
    }
}

pub(super) struct Roots<'a, Visit> {
    visit: Visit,
    tables: HashSet<usize>,
    /// The names of globals that are in no code, and so may be a user's data.
    undeclared: HashSet<usize>,
    live: std::marker::PhantomData<&'a zval>,
}

impl<'a, Visit: FnMut(Place<'a>, &'a zval)> Roots<'a, Visit> {
    /// Visits each variable once.
    ///
    /// # Safety
    /// A request runs, and PHP stays stopped for `'a`.
    pub(super) unsafe fn visit_all(stack: Stack<'a>, files: &FileVariables, visit: Visit) {
        // SAFETY: the caller's promise.
        unsafe {
            let globals = &raw const (*sys::eg()).symbol_table;
            let keys = Array(&*globals).slots(0).filter_map(|(_, bucket, _)| Some(bucket?.key));
            let is_undeclared = |&key: &*mut zend_string| {
                !files.names.contains(&key.addr())
                    && !sys::bytes_of(key).is_some_and(|name| SUPERGLOBALS.contains(&name))
            };
            let undeclared = keys.filter(is_undeclared).map(|key| key.addr()).collect();
            let mut roots =
                Self { visit, tables: HashSet::new(), undeclared, live: std::marker::PhantomData };
            for class in sys::pointers_in::<zend_class_entry>((*sys::eg()).class_table) {
                if !Class(&*class).is_builtin() && roots.tables.insert(class.addr()) {
                    roots.static_properties(&*class);
                    roots.static_variables(&raw const (*class).function_table);
                }
            }
            roots.static_variables((*sys::eg()).function_table);
            let undeclared = std::mem::take(&mut roots.undeclared);
            roots.table(globals, |key| !undeclared.contains(&key), Place::Global);
            stack.frames().rev().for_each(|frame| roots.locals(frame));
            // The innermost frame may be anywhere, but the others stand at a call.
            for frame in stack.frames().skip(1) {
                let Some(Place::Local { class, function, .. }) =
                    frame.op_array().map(|code| local(code, b""))
                else {
                    continue;
                };
                frame
                    .loop_subjects()
                    .for_each(|slot| (roots.visit)(Place::Loop { class, function }, slot));
            }
        }
    }

    /// `is_declared` gets the address of a name that no running code has.
    unsafe fn table(
        &mut self,
        table: *const HashTable,
        is_declared: impl Fn(usize) -> bool,
        place: impl Fn(&'a [u8]) -> Place<'a>,
    ) {
        // SAFETY: the promise made to `visit_all`. An indirect value points to a variable's slot.
        unsafe {
            let Some(table) = table.as_ref().filter(|_| self.tables.insert(table.addr())) else {
                return;
            };
            for (_, bucket, slot) in Array(table).slots(0) {
                let is_compiled = Value(slot).is(sys::IS_INDIRECT);
                let key = bucket
                    .map(|bucket| bucket.key)
                    .filter(|key| is_compiled || is_declared(key.addr()));
                let name = key.and_then(|key| sys::bytes_of(key)).unwrap_or_default();
                (self.visit)(place(name), if is_compiled { &*slot.value.zv } else { slot });
            }
        }
    }

    unsafe fn static_properties(&mut self, class: &'a zend_class_entry) {
        // SAFETY: as in `table`. The slots exist once the class has used any, and it owns only its own.
        unsafe {
            let slots = mapped::<zval>(class.static_members_table__ptr.cast());
            for info in sys::pointers_in::<zend_property_info>(&raw const class.properties_info)
                .map(|info| &*info)
            {
                if !slots.is_null()
                    && info.flags & sys::ZEND_ACC_STATIC != 0
                    && std::ptr::eq(info.ce, class)
                {
                    let place =
                        Place::Static { class: Class(class).name(), name: property_name(info) };
                    (self.visit)(place, &*slots.add(info.offset as usize));
                }
            }
        }
    }

    unsafe fn static_variables(&mut self, functions: *const HashTable) {
        // SAFETY: as in `table`.
        unsafe {
            for function in sys::pointers_in::<zend_function>(functions) {
                if u32::from((*function).type_) != sys::ZEND_USER_FUNCTION {
                    continue;
                }
                let code = &*(&raw const (*function).op_array).cast::<zend_op_array>();
                for name in variables(code) {
                    self.undeclared.remove(&name.addr());
                }
                if !code.static_variables.is_null() {
                    self.table(
                        mapped(code.static_variables_ptr__ptr.cast()),
                        |_| true,
                        |name| local(code, name),
                    );
                }
            }
        }
    }

    unsafe fn locals(&mut self, frame: Frame<'a>) {
        let Some(code) = frame.op_array().filter(|_| !frame.is_forwarder()) else { return };
        // SAFETY: as in `table`. A frame with a table of symbols may have passed its variables on
        // to a file that it includes, and only the table knows.
        unsafe {
            let raw = frame.as_ptr();
            if (*raw).This.u1.type_info & sys::ZEND_CALL_HAS_SYMBOL_TABLE != 0 {
                self.table((*raw).symbol_table, |_| false, |name| local(code, name));
            } else {
                for (index, name) in variables(code).enumerate() {
                    let slot = &*raw.cast::<zval>().add(sys::XHPROF_FRAME_SLOTS + index);
                    (self.visit)(local(code, sys::bytes_of(name).unwrap_or_default()), slot);
                }
            }
            (self.visit)(local(code, b"this"), &(*raw).This);
        }
    }
}

fn local<'a>(code: &'a zend_op_array, name: &'a [u8]) -> Place<'a> {
    // SAFETY: code keeps its class and its name alive.
    let (class, function) = unsafe { (code.scope.as_ref(), sys::bytes_of(code.function_name)) };
    Place::Local {
        class: class.map_or(&[][..], |class| Class(class).name()),
        function: function.unwrap_or_default(),
        name,
    }
}
