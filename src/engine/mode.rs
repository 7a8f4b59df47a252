use xhprof_profile::{
    Function,
    recorder::{CallSite, FiberId, FiberSwitch, FrameId},
    sanitize,
};

use super::Frame;

/// What a way of profiling is told, whether by the proxies or by the observer.
pub trait Mode {
    /// A function starts, or a generator resumes.
    fn begin(&mut self, frame: Frame<'_>);

    /// It returned, threw or yielded. The frame may be freed already, and may be one that began
    /// before this profile did.
    fn end(&mut self, frame: FrameId);

    /// Observers hear that a throw has ended a call before the call has freed its temporaries.
    fn end_early(&mut self, frame: FrameId) {
        self.end(frame);
    }

    fn begin_compile(&mut self, source: Compile<'_>, site: CallSite);

    fn end_compile(&mut self, frame: FrameId);

    fn switch_fiber(&mut self, _switch: FiberSwitch) {}

    fn forget_fiber(&mut self, _fiber: FiberId) {}

    /// The engine stopped at a safe point because somebody asked it to.
    fn interrupt(&mut self) {}
}

/// The way that most calls take in one kind of profile. Each lane gets proxies of its own, which
/// hold no code for any other kind.
///
/// A lane runs unguarded, so it must neither panic nor run PHP code.
pub trait Lane<M> {
    /// Does all that `begin` would, or nothing and returns false. The frame may be one that is no
    /// call, and the profile may be of another kind.
    fn try_begin(mode: &mut M, frame: Frame<'_>) -> bool;

    /// Likewise for `end`.
    fn try_end(mode: &mut M, frame: FrameId) -> bool;
}

#[derive(Clone, Copy)]
pub enum Compile<'a> {
    File(&'a [u8]),
    /// The engine's description: `/path/file.php(8) : eval()'d code`.
    Eval(&'a [u8]),
}

impl Compile<'_> {
    pub fn function(self) -> Function {
        match self {
            Self::File(path) => {
                let path = &*sanitize::source_path(path);
                let mut slashes = (0..path.len()).rev().filter(|&index| path[index] == b'/');
                let last_two_parts = &path[slashes.nth(1).map_or(0, |slash| slash + 1)..];
                Function {
                    file: Some(path.into()),
                    ..Function::named([b"load::", last_two_parts].concat())
                }
            }
            Self::Eval(place) => {
                let path_length = place
                    .windows(4)
                    .position(|bytes| bytes == b") : ")
                    .and_then(|close| place[..close].iter().rposition(|&byte| byte == b'('));
                let (path, line) = place.split_at(path_length.unwrap_or(place.len()));
                Function::named([b"eval::", &*sanitize::source_path(path), line].concat())
            }
        }
    }
}
