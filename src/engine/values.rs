//! Arguments from PHP and results for it.

use std::ffi::{CStr, c_char};

use ext_php_rs::{
    boxed::ZBox,
    types::{ZendHashTable, ZendStr, Zval},
    zend::ExecuteData,
};
use xhprof_profile::{
    Metrics, Profile,
    classic::{EdgeArray, SampleArray},
};

use super::{frame::string_in, memory, report, sys, sys::BucketArray};

/// PHP's own parser, so that coercion, named arguments and errors are those of any builtin.
/// Each of these returns `None` once PHP has thrown.
macro_rules! parse {
    ($call:expr, $format:literal $(, $out:ident)*) => {
        // SAFETY: `$call` is the running builtin's frame, and each format names the types of the
        // locals that follow it. What they point to lives as long as the frame.
        (unsafe { sys::zend_parse_parameters($call.This.u2.num_args, $format.as_ptr() $(, &raw mut $out)*) }
            == sys::SUCCESS)
            .then_some(())
    };
}

pub fn no_arguments(call: &ExecuteData) -> Option<()> {
    parse!(call, c"")
}

pub fn optional_int_and_array(call: &ExecuteData) -> Option<(i64, Option<&ZendHashTable>)> {
    let (mut number, mut array) = (0i64, std::ptr::null::<ZendHashTable>());
    parse!(call, c"|lh!", number, array)?;
    // SAFETY: as in `parse`.
    Some((number, unsafe { array.as_ref() }))
}

pub fn optional_path(call: &ExecuteData) -> Option<Option<&[u8]>> {
    let mut path = std::ptr::null::<sys::zend_string>();
    parse!(call, c"|P!", path)?;
    // SAFETY: as in `parse`.
    Some(unsafe { sys::bytes_of(path) })
}

pub fn two_strings(call: &ExecuteData) -> Option<(&[u8], &[u8])> {
    let [mut first, mut second] = [std::ptr::null::<sys::zend_string>(); 2];
    parse!(call, c"SS", first, second)?;
    // SAFETY: as in `parse`.
    unsafe { sys::bytes_of(first).zip(sys::bytes_of(second)) }
}

pub fn as_bytes(value: &Zval) -> Option<&[u8]> {
    string_in(value.dereference())
}

/// Throws `TypeError: f(): Argument #n ($name) <problem>`.
pub fn throw_type_error(position: u32, problem: &str) {
    throw(sys::zend_argument_type_error, position, problem);
}

pub fn throw_value_error(position: u32, problem: &str) {
    throw(sys::zend_argument_value_error, position, problem);
}

fn throw(thrower: unsafe extern "C" fn(u32, *const c_char, ...), position: u32, problem: &str) {
    const ONE_STRING: &CStr = c"%s";
    let problem = report::c_string(problem);
    // SAFETY: a builtin of ours is running.
    unsafe { thrower(position, ONE_STRING.as_ptr(), problem.as_ptr()) };
}

pub fn return_string(bytes: &[u8], result: &mut Zval) {
    memory::beyond_limit(|| result.set_zend_string(ZendStr::new(bytes, false)));
}

/// Returns the classic array of either mode. It is always a new one, with a refcount of 1.
pub fn return_classic_array(profile: &Profile, result: &mut Zval) {
    result.set_hashtable(memory::beyond_limit(|| match SampleArray::new(profile) {
        Some(samples) => sample_array(&samples, profile.nodes.len()),
        None => edge_array(&EdgeArray::new(profile), profile.metrics),
    }));
}

fn edge_array(edges: &EdgeArray<'_>, metrics: Metrics) -> ZBox<ZendHashTable> {
    // Copying a template shares its key strings and their hashes among all edges.
    let mut template = ZendHashTable::new();
    for metric in metrics.iter() {
        insert(&mut template, metric.classic_key().as_bytes(), Zval::null());
    }
    let mut array = ZendHashTable::with_capacity(edges.key_count() as u32);
    edges.for_each(|key, cost| {
        let values = ZendHashTable::to_owned(&template);
        for (index, metric) in metrics.iter().enumerate() {
            // SAFETY: the copy has one bucket per metric, in this order.
            unsafe { (*values.bucket_array().add(index)).val.set_long(cost[metric]) };
        }
        let mut value = Zval::new();
        value.set_hashtable(values);
        insert(&mut array, key, value);
    });
    array
}

fn sample_array(samples: &SampleArray<'_>, node_count: usize) -> ZBox<ZendHashTable> {
    let mut stacks: Vec<Option<Zval>> = std::iter::repeat_with(|| None).take(node_count).collect();
    let mut array = ZendHashTable::new();
    for (key, node) in samples.entries() {
        let stack = stacks[node.index()].get_or_insert_with(|| {
            let mut stack = Zval::new();
            stack.set_zend_string(ZendStr::new(samples.stack(node), false));
            stack
        });
        insert(&mut array, key.as_bytes(), stack.shallow_clone());
    }
    array
}

/// Unlike ext-php-rs's own `insert`, this takes keys that are not UTF-8.
fn insert(array: &mut ZendHashTable, key: &[u8], value: Zval) {
    let mut value = std::mem::ManuallyDrop::new(value);
    // SAFETY: the array takes over the value, and adds its own reference to the key.
    unsafe { sys::zend_hash_update(array, ZendStr::new(key, false).as_mut_ptr(), &raw mut *value) };
}
