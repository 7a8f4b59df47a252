//! The heap at one moment.

use std::cmp::Reverse;

use hashbrown::HashMap;
use xhprof_profile::{ClassCount, Heap, Holder, Position, Text};
use xhprof_record::heap::{HeapSampler, Held, Site};

use crate::engine::{FileVariables, HeapWalk, Place, Request, without_path};

const MAX_LISTED: usize = 30;

pub struct Picture {
    pub heap: Heap,
    /// For each site.
    pub live: Vec<i64>,
}

impl Picture {
    pub fn take(
        request: Request<'_>,
        sampler: &HeapSampler,
        files: &FileVariables,
        origin: impl Fn(Site) -> Option<Position>,
    ) -> Self {
        let HeapWalk { holders: places, classes, is_complete } = request.walk_heap(sampler, files);
        let mut by_place = HashMap::<_, (Holder, HashMap<_, i64>)>::new();
        for Held { label: (place, elements, class), bytes, sites } in places {
            let class = class.map(|class| without_path(class.name()));
            let key = (place, class.filter(|_| place == Place::Engine));
            let (holder, origins) = by_place.entry(key).or_insert_with(|| {
                let (elements, class) = (elements.map(u64::from), class.map(Text::from));
                (
                    Holder { name: name_of(place), elements, class, bytes: 0, origin: None },
                    HashMap::new(),
                )
            });
            // The same property of several objects.
            if holder.bytes > 0 {
                (holder.elements, holder.class) = (None, None);
            }
            holder.bytes += bytes;
            sites
                .into_iter()
                .for_each(|(site, bytes)| *origins.entry(origin(site)).or_default() += bytes);
        }
        let with_origin = |(holder, origins): (Holder, HashMap<_, i64>)| {
            // What was allocated before the profile began has no samples.
            let most = origins.into_iter().max_by_key(|&(origin, bytes)| (bytes, origin));
            Holder {
                origin: most.filter(|most| 10 * most.1 >= holder.bytes).and_then(|most| most.0),
                ..holder
            }
        };
        let mut holders: Vec<_> = by_place.into_values().map(with_origin).collect();
        holders.sort_by_cached_key(|holder| (Reverse(holder.bytes), holder.name.clone()));
        holders.truncate(MAX_LISTED);

        let count = |(class, objects, bytes): (crate::engine::Class<'_>, _, _)| ClassCount {
            name: without_path(class.name()).into(),
            objects,
            bytes,
        };
        let mut classes: Vec<_> = classes.into_iter().map(count).collect();
        classes.sort_by_cached_key(|class| (Reverse(class.bytes), class.name.clone()));
        classes.truncate(MAX_LISTED);

        let heap = Heap {
            bytes: request.memory().used,
            is_complete,
            holders,
            classes,
            usage: sampler.usage.points.clone(),
        };
        Self { heap, live: sampler.sites.iter().map(|site| site.live).collect() }
    }
}

fn name_of(place: Place<'_>) -> Text {
    let variable =
        |name: &[u8]| if name.is_empty() { b"a variable".to_vec() } else { [b"$", name].concat() };
    match place {
        Place::Global([]) => b"a global variable".to_vec(),
        Place::Global(name) => [b"global $", name].concat(),
        Place::Static { class, name } => [without_path(class), b"::$", name].concat(),
        Place::Property { class, name } => [without_path(class), b"->", name].concat(),
        Place::Local { class, function, name } => {
            [variable(name), within(class, function)].concat()
        }
        Place::Loop { class, function } => {
            [b"a foreach".to_vec(), within(class, function)].concat()
        }
        Place::Engine => b"objects in no variable".to_vec(),
    }
    .into()
}

fn within(class: &[u8], function: &[u8]) -> Vec<u8> {
    // From PHP 8.4 a closure's name holds its path, which may be a URL.
    let function = if function.starts_with(b"{closure") { b"{closure}" } else { function };
    match (class, function) {
        (_, []) => Vec::new(),
        ([], _) => [b" in ", function].concat(),
        _ => [b" in ", without_path(class), b"::", function].concat(),
    }
}
