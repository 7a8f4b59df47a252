//! Tells the profile which fiber or coroutine runs.
//!
//! Each runs until it returns to whoever started or resumed it, so those that wait form a chain.

use xhprof_record::recorder::{FiberId, FiberSwitch};

use xhprof_profile::Hooks;

use super::{choice, stack, swoole};
use crate::engine::{
    Php,
    listener::notify,
    profiler::tell,
    sys::{self, zend_fiber_context},
    thread::{Slot, per_thread},
};

const MAIN: FiberId = 0;

/// One that waits for the next in the chain.
struct Resumer {
    /// What the switch back will name. For a fiber inside a coroutine that is PHP's main context.
    context: *mut zend_fiber_context,
    id: FiberId,
    /// The context's innermost observed frame, where a second switch from it has overwritten that.
    #[cfg(observes_fibers)]
    observed: Option<*mut sys::zend_execute_data>,
}

#[derive(Default)]
struct Chain {
    resumers: Vec<Resumer>,
    running: FiberId,
    /// The innermost of Swoole's stand-ins.
    coroutine: Option<*mut zend_fiber_context>,
    /// Where switches are silent: the coroutine at the last event.
    last_noticed: usize,
    /// OpenSwoole has been told to use fibers after all.
    coroutines_are_fibers: bool,
}

per_thread! { static CHAIN: Slot<Chain> = Slot::empty() }

fn with_chain<R>(use_it: impl FnOnce(&mut Chain) -> Option<R>) -> Option<R> {
    CHAIN.with(|slot| slot.with_default(use_it))?
}

/// # Safety
/// The module is starting.
pub(super) unsafe fn register() {
    // SAFETY: the caller's promise.
    unsafe {
        sys::zend_observer_fiber_init_register(Some(created));
        sys::zend_observer_fiber_switch_register(Some(switched));
        sys::zend_observer_fiber_destroy_register(Some(destroyed));
    }
}

impl Php<'_> {
    /// The one that is running.
    pub fn fiber(self) -> FiberId {
        CHAIN.with(|slot| slot.with(|chain| chain.running)).unwrap_or(MAIN)
    }
}

pub(super) fn end_request() {
    drop(CHAIN.with(Slot::take));
}

/// A coroutine starts at once, but Swoole tells of that switch only if it starts in PHP code.
unsafe extern "C" fn created(context: *mut zend_fiber_context) {
    // SAFETY: both contexts are alive, and Swoole sets a stand-in's status anew for each switch.
    unsafe {
        if swoole::is_stand_in(&*context) {
            let origin = with_chain(|chain| chain.coroutine)
                .unwrap_or((*sys::eg()).main_fiber_context.cast());
            (*context).status = sys::ZEND_FIBER_STATUS_INIT;
            match choice().source {
                Hooks::Observer => sys::zend_observer_fiber_switch_notify(origin, context),
                _ => switched(origin, context),
            }
        }
    }
}

unsafe extern "C" fn switched(from: *mut zend_fiber_context, to: *mut zend_fiber_context) {
    stack::note_switch();
    // SAFETY: PHP passes live contexts.
    if let Some(switch) = with_chain(|chain| unsafe { chain.switch(from, to) }) {
        tell!(switch_fiber(switch));
        // SAFETY: PHP has called us.
        unsafe { notify(|listener, request| listener.fiber_switches(request, switch)) };
    }
}

unsafe extern "C" fn destroyed(context: *mut zend_fiber_context) {
    tell!(forget_fiber(context.addr()));
}

impl Chain {
    /// `None` where it has been told already.
    ///
    /// # Safety
    /// Both contexts are alive.
    unsafe fn switch(
        &mut self,
        from: *mut zend_fiber_context,
        to: *mut zend_fiber_context,
    ) -> Option<FiberSwitch> {
        // SAFETY: the caller's promise.
        let (is_coroutine, was_coroutine, kind) =
            unsafe { (swoole::is_stand_in(&*to), swoole::is_stand_in(&*from), (*to).kind) };
        // PHP is about to store the running frames in `from`, though they are not its own.
        #[cfg(observes_fibers)]
        if self.coroutine.is_some_and(|coroutine| coroutine != from)
            && let Some(waiting) = self.resumers.iter_mut().rfind(|waiting| waiting.context == from)
        {
            // SAFETY: the caller's promise.
            waiting.observed.get_or_insert(unsafe { (*from).top_observed_frame });
        }
        if is_coroutine && self.coroutine == Some(to) && !self.is_waiting(to) {
            return None;
        }
        if is_coroutine || was_coroutine {
            self.coroutine = is_coroutine.then_some(to);
        }
        // SAFETY: it is set once, at start-up.
        self.coroutines_are_fibers |=
            !kind.is_null() && kind != unsafe { sys::zend_ce_fiber }.cast();

        let returned = self.resumers.pop_if(|resumer| resumer.context == to);
        if returned.is_none() {
            self.resumers.push(Resumer {
                context: from,
                id: self.running,
                #[cfg(observes_fibers)]
                observed: None,
            });
        }
        #[cfg(observes_fibers)]
        if let Some(frame) = returned.as_ref().and_then(|resumer| resumer.observed) {
            // SAFETY: the caller's promise.
            unsafe { (*to).top_observed_frame = frame };
        }
        let to = returned.as_ref().map_or(to.addr(), |resumer| resumer.id);
        let from = std::mem::replace(&mut self.running, to);
        Some(FiberSwitch { from, to, is_return: returned.is_some() })
    }

    fn is_waiting(&self, context: *mut zend_fiber_context) -> bool {
        self.resumers.last().is_some_and(|resumer| resumer.context == context)
    }
}

/// A silent coroutine's id. Contexts are aligned, so none has an odd address.
fn silent_id(coroutine: usize) -> FiberId {
    if coroutine == 0 { MAIN } else { 2 * coroutine + 1 }
}

/// After such a switch no frame fits the last one, so the next event takes no lane and gets here.
#[inline(always)]
pub(super) fn notice_silent_switch() {
    #[cold]
    fn notice() {
        let coroutine = swoole::current_coroutine();
        let switch = with_chain(|chain| {
            let is_new = std::mem::replace(&mut chain.last_noticed, coroutine) != coroutine;
            (is_new && !chain.coroutines_are_fibers)
                .then(|| std::mem::replace(&mut chain.running, silent_id(coroutine)))
        });
        if let Some(from) = switch {
            tell!(notice_switch(from, silent_id(coroutine), MAIN));
        }
    }
    if swoole::switches_silently() {
        notice();
    }
}
