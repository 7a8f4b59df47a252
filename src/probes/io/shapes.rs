//! Sanitises each text once. A server's next request sends much the same queries as its last.

use std::{cell::RefCell, hash::BuildHasher, rc::Rc};

use hashbrown::{DefaultHashBuilder, HashMap, HashSet};
use xhprof_profile::{Detail, DetailKind, sanitize};

/// Past either it starts afresh.
const MAX_TEXTS: usize = 4096;
const MAX_BYTES: usize = 2 << 20;

#[derive(Default)]
struct Shapes {
    hasher: DefaultHashBuilder,
    /// By the text's hash and length, since the text itself holds users' data.
    by_text: HashMap<(u64, usize), Rc<Detail>>,
    distinct: HashSet<Rc<Detail>>,
    bytes: usize,
}

thread_local! { static SHAPES: RefCell<Shapes> = RefCell::default() }

/// Equal results mostly have the same address.
pub fn of(kind: DetailKind, text: &[u8]) -> Rc<Detail> {
    SHAPES.with_borrow_mut(|shapes| {
        let key = (shapes.hasher.hash_one((kind, text)), text.len());
        if let Some(known) = shapes.by_text.get(&key) {
            return known.clone();
        }
        if shapes.by_text.len() == MAX_TEXTS {
            shapes.by_text.clear();
        }
        if shapes.distinct.len() == MAX_TEXTS || shapes.bytes > MAX_BYTES {
            *shapes = Shapes { hasher: shapes.hasher.clone(), ..Shapes::default() };
        }
        let detail = sanitize::detail(kind, text);
        let detail = shapes.distinct.get(&detail).cloned().unwrap_or_else(|| {
            shapes.bytes += detail.text.len();
            shapes.distinct.get_or_insert(detail.into()).clone()
        });
        shapes.by_text.insert(key, detail.clone());
        detail
    })
}
