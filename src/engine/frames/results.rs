//! Results for PHP.

use ext_php_rs::{
    boxed::ZBox,
    types::{ZendHashTable, ZendStr, Zval},
};
use hashbrown::HashMap;
use xhprof_profile::{
    Metrics, Profile,
    classic::{EdgeArray, SampleArray},
};

use super::heap;
use crate::engine::sys;

pub fn return_string(bytes: &[u8], result: &mut Zval) {
    heap::beyond_limit(|| result.set_zend_string(ZendStr::new(bytes, false)));
}

/// Returns the classic array of either mode. It is always a new one, with a refcount of 1.
pub fn return_classic_array(profile: &Profile, result: &mut Zval) {
    result.set_hashtable(heap::beyond_limit(|| match SampleArray::new(profile) {
        Some(samples) => sample_array(&samples),
        None => edge_array(&EdgeArray::new(profile), profile.metrics),
    }));
}

fn edge_array(edges: &EdgeArray<'_>, metrics: Metrics) -> ZBox<ZendHashTable> {
    // Copying a template shares its key strings and their hashes among all edges.
    let mut template = ZendHashTable::new();
    for metric in metrics.iter() {
        insert(&mut template, metric.definition().classic_key.as_bytes(), Zval::null());
    }
    let mut array = ZendHashTable::with_capacity(edges.key_count() as u32);
    edges.for_each(|key, cost| {
        let values = ZendHashTable::to_owned(&template);
        for (index, metric) in metrics.iter().enumerate() {
            // SAFETY: the copy has one bucket per metric, in this order.
            unsafe { (*sys::buckets_of(&values).add(index)).val.set_long(cost[metric]) };
        }
        let mut value = Zval::new();
        value.set_hashtable(values);
        insert(&mut array, key, value);
    });
    array
}

fn sample_array(samples: &SampleArray<'_>) -> ZBox<ZendHashTable> {
    let mut stacks = HashMap::new();
    let mut array = ZendHashTable::new();
    for (key, node) in samples.entries() {
        let stack = stacks.entry(node).or_insert_with(|| {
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
