//! Records the heap: where each sampled block was allocated, and in the end who holds what.

mod picture;

use std::cell::RefCell;

use hashbrown::HashMap;
use picture::Picture;
use xhprof_profile::{
    Cost, FunctionId, Functions, LineTable, Metric, NodeId, Position, Profile, StackBuilder,
};
use xhprof_record::heap::Site;

use super::stacks::Stacks;
use crate::engine::{FileVariables, Php, Request, Stack};

#[derive(Default)]
struct Recording {
    functions: Functions,
    frames: StackBuilder,
    stacks: Stacks,
    ids: HashMap<NodeId, Site>,
    /// For each site its stack, and its place in the tree.
    sites: Vec<(NodeId, usize)>,
    files: FileVariables,
    picture: Option<Picture>,
    has_died: bool,
}

thread_local! { static RECORDING: RefCell<Option<Box<Recording>>> = const { RefCell::new(None) } }

fn with_recording<R>(use_it: impl FnOnce(&mut Recording) -> R) -> Option<R> {
    RECORDING.with(|recording| recording.try_borrow_mut().ok()?.as_deref_mut().map(use_it))
}

/// The error says why it cannot be recorded.
pub fn start(request: Request<'_>) -> Result<(), &'static str> {
    request.start_heap().map(|()| RECORDING.set(Some(Box::default())))
}

pub fn forget() {
    RECORDING.take();
}

pub fn site(request: Request<'_>, stack: Stack<'_>, instruction: usize) -> Site {
    let site =
        with_recording(|Recording { functions, frames, stacks, ids, sites, files, .. }| {
            let node = stacks.locate_anywhere(stack, instruction, (frames, functions));
            *ids.entry(node).or_insert_with(|| {
                files.add(stack);
                sites.push((node, request.place()));
                Site(sites.len() as u32 - 1)
            })
        });
    site.unwrap_or(Site(0))
}

/// What is live now counts as live at the end, unless a later picture is taken.
pub fn take_picture(request: Request<'_>) {
    with_recording(|recording| {
        if !recording.has_died {
            let origin = |site| recording.origin(site);
            recording.picture = request
                .with_heap(|sampler| Picture::take(request, sampler, &recording.files, origin));
        }
    });
}

pub fn take_last_picture(request: Request<'_>) {
    take_picture(request);
    with_recording(|recording| recording.has_died = true);
}

/// Once the script has ended, PHP only frees what the picture of that moment has.
pub fn make_sure_of_a_picture(request: Request<'_>) {
    let is_in_script =
        || request.with_stack(usize::from(u16::MAX), |stack| stack.script().is_some());
    if with_recording(|recording| recording.picture.is_none() || is_in_script()) == Some(true) {
        take_picture(request);
    }
}

impl Recording {
    /// Those of a site's frames that run PHP code, innermost first.
    fn lines(&self, site: usize) -> impl Iterator<Item = Position> {
        let frames =
            self.sites.get(site).into_iter().flat_map(|&(node, _)| self.frames.stack(node));
        frames
            .filter(|frame| self.functions[frame.function].file.is_some())
            .map(|frame| (frame.function, frame.line))
    }

    /// The nearest line of the application, or else the nearest.
    fn origin(&self, Site(site): Site) -> Option<Position> {
        let lines = || self.lines(site as usize);
        lines()
            .find(|(function, _)| self.functions[*function].is_application())
            .or_else(|| lines().next())
    }
}

/// Stops the profile, and gives it the heap's metrics if it has them.
pub fn stop_profiling(php: Php<'_>) -> Option<Profile> {
    let Some(mut recording) = RECORDING.with(|recording| recording.try_borrow_mut().ok()?.take())
    else {
        php.stop_heap();
        return php.stop_profiling();
    };
    let (sites, places) =
        (php.with_heap(|sampler| sampler.sites.clone()).unwrap_or_default(), php.take_places());
    php.stop_heap();
    let (mut profile, picture) = (php.stop_profiling()?, recording.picture.take());

    let ids = profile.functions.absorb(recording.functions.clone());
    let shared =
        |(function, line): Position| -> (FunctionId, u32) { (ids[function.index()], line) };
    let mut lines: LineTable = std::mem::take(&mut profile.lines).into_iter().collect();
    for (index, (bytes, &(_, place))) in sites.iter().zip(&recording.sites).enumerate() {
        let live = picture
            .as_ref()
            .map_or(bytes.live, |picture| picture.live.get(index).copied().unwrap_or(0));
        let cost = Cost::of(Metric::Allocated, bytes.allocated)
            .with(Metric::Live, live)
            .with(Metric::PeakLive, bytes.at_peak);
        profile.nodes[places.get(place).map_or(0, |node| node.index())].cost += cost;
        lines.add_stack(recording.lines(index).map(shared), cost);
    }
    profile.lines = lines.lines;
    profile.metrics = Metric::ALL
        .into_iter()
        .filter(|&metric| metric.is_of_heap() || profile.metrics.contains(metric))
        .collect();
    profile.heap = picture.map(|picture| picture.heap);
    for holder in profile.heap.iter_mut().flat_map(|heap| &mut heap.holders) {
        holder.origin = holder.origin.map(shared);
    }
    Some(profile)
}
