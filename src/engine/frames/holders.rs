//! One walk of the heap, breadth first, that gives each value to the first path that reaches it. It
//! runs no PHP code, and neither allocates on that heap nor leaves a mark in it.

use std::{
    collections::VecDeque,
    mem::{MaybeUninit, offset_of},
    ptr::from_ref,
};

use hashbrown::{HashMap, HashSet};
use xhprof_record::heap::{HeapSampler, Held, Owner, Owners, rounded_size};

pub use super::roots::{FileVariables, Place};
use super::{
    Array, Class, Object, Stack, Value, heap,
    roots::{Roots, property_name},
    walk::MAX_FRAMES,
};
use crate::engine::{
    Request,
    sys::{self, HashTable, zend_class_entry, zend_property_info, zend_refcounted, zval},
};

/// The walk stops at either of the first two. The others bound its memory without loss.
const MAX_VALUES: usize = 200_000_000;
const MAX_SHARED: usize = 7_000_000;
const MAX_QUEUED: usize = 1_000_000;
/// Up to the first any property is a possible holder, and up to the second any with a large array.
const MAX_OWNERS: [usize; 2] = [100_000, 500_000];
const LARGE_ARRAY: u32 = 64;

/// Their `get_gc` handlers only list what they hold.
const CONTAINERS: [&[u8]; 11] = [
    b"Fiber",
    b"Closure",
    b"Generator",
    b"WeakMap",
    b"ArrayObject",
    b"ArrayIterator",
    b"SplObjectStorage",
    b"SplDoublyLinkedList",
    b"SplFixedArray",
    b"SplHeap",
    b"SplPriorityQueue",
];

/// PHP's own helpers, which no program can name.
const HIDDEN_CLASSES: [&[u8]; 3] = [b"__iterator_wrapper", b"UnwindExit", b"GracefulExit"];

pub struct HeapWalk<'a> {
    pub holders: Vec<Held<Label<'a>>>,
    /// With the number and the bytes of their objects.
    pub classes: Vec<(Class<'a>, u64, i64)>,
    pub is_complete: bool,
}

/// A place, and the count of the array or the class of the object that is in it.
pub type Label<'a> = (Place<'a>, Option<u32>, Option<Class<'a>>);

enum Pending<'a> {
    /// From an index on.
    Elements(Array<'a>, usize),
    Properties(Object<'a>),
    /// By its handle, since it is written to and so no reference to it may be in use.
    Contents(u32),
}

struct Walk<'a, 'b> {
    sampler: &'b HeapSampler,
    owners: Owners<Label<'a>>,
    queue: VecDeque<(Pending<'a>, Owner)>,
    /// A value with one reference cannot be met twice, and needs no mark.
    shared: HashSet<usize>,
    /// By handle.
    seen_objects: Vec<bool>,
    values: usize,
    /// Only its capacity is used, and only the pages that a container fills take memory.
    buffer: Vec<[usize; 2]>,
}

impl<'a> Request<'a> {
    pub fn walk_heap(self, sampler: &HeapSampler, files: &FileVariables) -> HeapWalk<'a> {
        // SAFETY: a plain read of this thread's globals.
        let handles = unsafe { (*sys::eg()).objects_store.top };
        let (owners, queue, shared, buffer) = Default::default();
        let mut walk = Walk {
            sampler,
            owners,
            queue,
            shared,
            seen_objects: vec![false; handles as usize],
            values: 0,
            buffer,
        };
        // SAFETY: `self` is the proof, so the frames last as long as it does.
        unsafe {
            Stack::with_running(MAX_FRAMES, |stack| {
                let stack = std::mem::transmute::<Stack<'_>, Stack<'a>>(stack);
                Roots::visit_all(stack, files, |place, slot| walk.visit_place(place, slot, None));
            });
        }
        let mut is_complete = walk.finish();
        let objects = || {
            let all = (1..handles).filter_map(|handle| self.object(handle));
            all.filter(|object| !HIDDEN_CLASSES.contains(&object.class().name()))
        };
        // A callback, an iterator of a `foreach` and garbage in a cycle are in no variable.
        let mut by_class = HashMap::new();
        for object in objects() {
            if is_complete && !walk.seen_objects[object.handle() as usize] {
                let label = (Place::Engine, None, Some(object.class()));
                let owner =
                    *by_class.entry(object.0.ce).or_insert_with(|| walk.owners.add(label, None));
                walk.visit_object(object, owner);
                is_complete = walk.finish();
            }
        }

        let mut classes = HashMap::new();
        for object in objects() {
            let (_, count, bytes) = classes.entry(object.0.ce).or_insert((object.class(), 0, 0));
            (*count, *bytes) = (*count + 1, *bytes + rounded_size(block_of(object).1) as i64);
        }
        HeapWalk {
            holders: walk.owners.holders(),
            classes: classes.into_values().collect(),
            is_complete,
        }
    }
}

/// Its address and its size.
fn block_of(object: Object<'_>) -> (usize, usize) {
    let class = object.class().0;
    // SAFETY: every object has its handlers.
    let offset = unsafe { (*object.0.handlers).offset } as usize;
    let slots = class.default_properties_count as usize
        + usize::from(class.ce_flags & sys::ZEND_ACC_USE_GUARDS != 0);
    (
        from_ref(object.0).addr() - offset,
        offset + offset_of!(sys::zend_object, properties_table) + slots * size_of::<zval>(),
    )
}

impl<'a> Walk<'a, '_> {
    /// False where it met a cap.
    fn finish(&mut self) -> bool {
        while self.values < MAX_VALUES && self.shared.len() < MAX_SHARED {
            // Depth first needs less room.
            let next = if self.queue.len() < MAX_QUEUED {
                self.queue.pop_front()
            } else {
                self.queue.pop_back()
            };
            match next {
                Some((Pending::Elements(array, start), owner)) => {
                    self.elements(array, start, owner)
                }
                Some((Pending::Properties(object), owner)) => self.properties(object, owner),
                // SAFETY: it is a live container.
                Some((Pending::Contents(handle), owner)) => unsafe { self.contents(handle, owner) },
                None => return true,
            }
        }
        false
    }

    fn charge(&mut self, owner: Owner, address: usize, size: usize) {
        self.owners.charge(owner, rounded_size(size), self.sampler.find(address));
    }

    fn visit_place(&mut self, place: Place<'a>, slot: &'a zval, through: Option<Owner>) {
        if counted(slot).is_none() {
            return;
        }
        let value = Value::in_slot(slot);
        let is_large = value.array().is_some_and(|array| array.0.nNumOfElements >= LARGE_ARRAY);
        let inherited =
            through.filter(|_| self.owners.count() >= MAX_OWNERS[usize::from(is_large)]);
        let label = (place, value.array().map(Array::count), value.object().map(Object::class));
        let owner = inherited.unwrap_or_else(|| self.owners.add(label, through));
        self.visit(slot, owner);
    }

    fn visit(&mut self, slot: &'a zval, owner: Owner) {
        self.values += 1;
        let Some(header) = counted(slot) else { return };
        let (address, value) = (from_ref(header).addr(), Value(slot));
        if let Some(object) = value.object() {
            self.visit_object(object, owner);
        } else if header.gc.refcount > 1 && !self.shared.insert(address) {
        } else if let Some(text) = value.string() {
            self.charge(owner, address, offset_of!(sys::zend_string, val) + text.len() + 1);
        } else if let Some(array) = value.array() {
            self.table(array, owner);
        } else if value.is(sys::IS_REFERENCE) {
            self.charge(owner, address, size_of::<sys::zend_reference>());
            self.visit(Value::in_slot(slot).0, owner);
        }
    }

    fn visit_object(&mut self, object: Object<'a>, owner: Owner) {
        let seen = self.seen_objects.get_mut(object.handle() as usize);
        if seen.is_some_and(|seen| !std::mem::replace(seen, true)) {
            let (address, size) = block_of(object);
            self.charge(owner, address, size);
            self.queue.push_back((Pending::Properties(object), owner));
        }
    }

    fn table(&mut self, array: Array<'a>, owner: Owner) {
        let table = array.0;
        self.charge(owner, from_ref(table).addr(), size_of::<HashTable>());
        // SAFETY: every member of this union is made of plain numbers.
        let flags = unsafe { table.u.flags };
        if flags & sys::HASH_FLAG_UNINITIALIZED == 0 {
            let element = if flags & sys::HASH_FLAG_PACKED != 0 {
                sys::XHPROF_PACKED_ELEMENT_SIZE
            } else {
                size_of::<sys::Bucket>()
            };
            // The hash lies before the elements, and the mask is its negated length.
            let hash = table.nTableMask.wrapping_neg() as usize * size_of::<u32>();
            self.charge(
                owner,
                sys::buckets_of(table).addr() - hash,
                hash + table.nTableSize as usize * element,
            );
            self.queue.push_back((Pending::Elements(array, 0), owner));
        }
    }

    fn elements(&mut self, array: Array<'a>, start: usize, owner: Owner) {
        let room = self.queue.len().max(MAX_QUEUED) + 64;
        for (index, bucket, slot) in array.slots(start) {
            if self.queue.len() > room {
                // Before its last elements, which are taken first and so make room.
                return self.queue.insert(room - 64, (Pending::Elements(array, index), owner));
            }
            // SAFETY: a key is alive while its element is.
            if let Some(key) = bucket.and_then(|bucket| unsafe { bucket.key.as_ref() }) {
                // SAFETY: every member of this union is made of plain numbers.
                let is_own =
                    unsafe { key.gc.u.type_info } & (sys::GC_IMMUTABLE | sys::GC_PERSISTENT) == 0;
                if is_own && (key.gc.refcount == 1 || self.shared.insert(from_ref(key).addr())) {
                    self.charge(
                        owner,
                        from_ref(key).addr(),
                        offset_of!(sys::zend_string, val) + key.len + 1,
                    );
                }
            }
            self.visit(slot, owner);
        }
    }

    fn properties(&mut self, object: Object<'a>, owner: Owner) {
        let class = object.class();
        // SAFETY: the object has as many slots as its class declares, and the class knows of each.
        unsafe {
            let slots = (&raw const object.0.properties_table).cast::<zval>();
            for index in 0..class.0.default_properties_count as usize {
                let info = class
                    .0
                    .properties_info_table
                    .as_ref()
                    .and_then(|first| (*from_ref(first).add(index)).as_ref());
                let slot = &*slots.add(index);
                match info.filter(|_| counted(slot).is_some()) {
                    Some(info) => self.visit_place(place_of(info), slot, Some(owner)),
                    None => self.visit(slot, owner),
                }
            }
            // Dynamic properties have no names from code. The declared ones are only pointed to there.
            if let Some(dynamic) = object.0.properties.as_ref().filter(|table| {
                table.gc.refcount == 1 || self.shared.insert(from_ref(*table).addr())
            }) {
                self.table(Array(dynamic), owner);
            }
            let parent = |class: &Class<'a>| class.0.__bindgen_anon_1.parent.as_ref().map(Class);
            let root = std::iter::successors(Some(class), parent).last().unwrap_or(class);
            if root.is_builtin() && CONTAINERS.contains(&root.name()) {
                self.queue.push_back((Pending::Contents(object.handle()), owner));
            }
        }
    }

    /// The handler would build a table of properties and grow PHP's buffer, so it is lent both.
    unsafe fn contents(&mut self, handle: u32, owner: Owner) {
        // SAFETY: no container lists more values than fit in the heap, so the buffer never grows.
        // All that is lent is taken back, and what is listed lives in the container.
        unsafe {
            let raw = *(*sys::eg()).objects_store.object_buckets.add(handle as usize);
            let Some(get_gc) = (*(*raw).handlers).get_gc else { return };
            self.buffer.reserve(heap::read().used as usize / size_of::<zval>() + 1024);
            let room = self.buffer.spare_capacity_mut().as_mut_ptr_range();
            let lent = sys::zend_get_gc_buffer {
                cur: room.start.cast(),
                end: room.end.cast(),
                start: room.start.cast(),
            };
            let mut no_properties = MaybeUninit::<HashTable>::zeroed();
            (*no_properties.as_mut_ptr()).gc.refcount = 1;
            let own_buffer = (&raw mut (*sys::eg()).get_gc_buffer).replace(lent);
            let own_properties = (&raw mut (*raw).properties).replace(no_properties.as_mut_ptr());
            let (mut first, mut count) = (std::ptr::null_mut(), 0);
            let table = get_gc(raw, &raw mut first, &raw mut count);
            ((*raw).properties, (*sys::eg()).get_gc_buffer) = (own_properties, own_buffer);

            (0..count as usize).for_each(|index| self.visit(&*first.add(index), owner));
            let is_new = |table: &&HashTable| {
                from_ref(*table) != no_properties.as_ptr()
                    && self.shared.insert(from_ref(*table).addr())
            };
            if let Some(table) = table.as_ref().filter(is_new) {
                self.table(Array(table), owner);
            }
        }
    }
}

fn place_of(info: &zend_property_info) -> Place<'_> {
    // SAFETY: a property points to the class that declares it.
    let class: &zend_class_entry = unsafe { &*info.ce };
    Place::Property { class: Class(class).name(), name: property_name(info) }
}

/// The header of a value that is on the heap. A fatal error can come in the middle of an
/// assignment, so it must agree with the slot.
fn counted(slot: &zval) -> Option<&zend_refcounted> {
    // SAFETY: the type's flags say whether the slot points to a header.
    unsafe {
        let header = (u32::from(slot.u1.v.type_flags) & sys::IS_TYPE_REFCOUNTED != 0)
            .then(|| &*slot.value.counted)?;
        let flags = header.gc.u.type_info;
        let is_ours =
            flags & sys::GC_TYPE_MASK == u32::from(slot.u1.v.type_) && header.gc.refcount > 0;
        (is_ours && (flags & sys::GC_PERSISTENT == 0 || !Value(slot).is(sys::IS_STRING)))
            .then_some(header)
    }
}
