//! Tells the extension when one of a few builtins has returned, whether or not a profile runs.

use super::{
    Extension, Frame, Object, contain,
    hooks::{Hook, interrupt},
    sys::{self, ExecuteInternal, zend_class_entry, zend_execute_data, zend_function, zval},
};

const CAPACITY: usize = 20;

static HANDLERS: [Hook<ExecuteInternal>; CAPACITY] = [const { Hook::new() }; CAPACITY];

/// Gets the builtin's frame and its result.
pub type Watcher = fn(Frame<'_>, Returned<'_>);

#[derive(Clone, Copy)]
pub struct Returned<'a>(&'a zval);

impl<'a> Returned<'a> {
    pub fn object(self) -> Option<Object<'a>> {
        Object::in_value(self.0)
    }

    pub fn integer(self) -> Option<i64> {
        self.0.long()
    }
}

fn watchers<E: Extension>() -> impl Iterator<Item = &'static (&'static str, Watcher)> {
    interrupt::WATCHED.iter().chain(E::WATCHED)
}

unsafe extern "C" fn watched<E: Extension, const INDEX: usize>(
    frame: *mut zend_execute_data,
    result: *mut zval,
) {
    // SAFETY: this stands in for a lasting builtin's handler, whose frame outlives the call.
    unsafe {
        HANDLERS[INDEX].original()(frame, result);
        contain::<E, _>(|| {
            watchers::<E>()
                .nth(INDEX)
                .map(|(_, watcher)| watcher(Frame::new(frame), Returned(&*result)))
        });
    }
}

/// # Safety
/// Every extension has started, and no request has.
pub(super) unsafe fn install<E: Extension>() {
    macro_rules! stand_ins {
        ($($index:literal)*) => { [$(watched::<E, $index> as ExecuteInternal),*] };
    }
    let stand_ins: [_; CAPACITY] = stand_ins!(0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19);
    const { assert!(interrupt::WATCHED.len() + E::WATCHED.len() <= CAPACITY) };

    for (index, (name, _)) in watchers::<E>().enumerate() {
        // SAFETY: the tables hold only builtins so far, and nothing else uses them yet.
        unsafe {
            let mut copies = copies_of(name).into_iter();
            let Some(declared) = copies.next() else { continue };
            HANDLERS[index]
                .install(&raw mut (*declared).internal_function.handler, stand_ins[index]);
            copies.for_each(|copy| (*copy).internal_function.handler = Some(stand_ins[index]));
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
