//! The line of the application that is behind an I/O call.

use xhprof_profile::{FunctionId, IoCalls, Kind, Loop, NodeId, Profile};

use crate::labels::{Place, ShortPaths};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Site {
    pub function: FunctionId,
    /// Zero where the profile has no lines.
    pub line: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Issuer {
    pub site: Site,
    pub repeated_by: Option<Site>,
    pub count: i64,
    pub wall: i64,
}

impl Issuer {
    /// Its text is as in `card.blade.php:3, in the loop at index.blade.php:2`.
    pub fn place(&self, profile: &Profile, paths: &ShortPaths) -> Place {
        let place = |site: Site| paths.place(&profile.functions[site.function], site.line);
        let mut own = place(self.site);
        match self.repeated_by.map(|at| (at.line, place(at).text)) {
            None => {}
            Some((_, text)) if text == own.text => own.text += ", in a loop",
            Some((0, text)) => own.text += &format!(", in a loop in {text}"),
            Some((_, text)) => own.text += &format!(", in the loop at {text}"),
        }
        own
    }
}

pub(crate) struct Sites<'a> {
    profile: &'a Profile,
    /// For each frame, the nearest that is the application's own.
    own: Vec<Option<NodeId>>,
    /// And the nearest that is worth naming where there is none.
    other: Vec<Option<NodeId>>,
}

impl<'a> Sites<'a> {
    pub(crate) fn new(profile: &'a Profile) -> Self {
        let frames = &profile.io.frames;
        let mut is_own = vec![None; profile.functions.as_slice().len()];
        let (mut own, mut other) = (vec![None; frames.len()], vec![None; frames.len()]);
        for (index, frame) in frames.iter().enumerate().skip(1) {
            let (id, function) = (Some(NodeId(index as u32)), &profile.functions[frame.function]);
            let outer = own[frame.parent.index()];
            own[index] = match *is_own[frame.function.index()]
                .get_or_insert_with(|| function.is_application())
            {
                true => id,
                // A script that only hands over to its framework, as WordPress's `index.php` does.
                false if function.kind == Kind::File && outer == Some(frame.parent) => None,
                false => outer,
            };
            // Every query of WordPress goes through this class.
            let is_telling = function.file.is_some() && !function.name.starts_with(b"wpdb::");
            other[index] = if is_telling { id } else { other[frame.parent.index()] };
        }
        Self { profile, own, other }
    }

    fn site(&self, frame: NodeId) -> Site {
        let frame = self.profile.io.frames[frame.index()];
        Site { function: frame.function, line: frame.line }
    }

    fn nearest(&self, frame: NodeId) -> NodeId {
        self.own[frame.index()].or(self.other[frame.index()]).unwrap_or(frame)
    }

    /// The line that is behind a frame.
    pub(crate) fn behind(&self, frame: NodeId) -> Site {
        self.site(self.nearest(self.profile.io.frames[frame.index()].parent))
    }

    pub(super) fn issuer(&self, calls: &IoCalls) -> Issuer {
        // A framework's loop goes by the line of the application that set it off.
        let site_of_loop = |Loop { frame, line }| match self.nearest(frame) {
            holder if holder == frame => Site { line, ..self.site(frame) },
            holder => self.site(holder),
        };
        Issuer {
            site: self.behind(calls.key.frame),
            repeated_by: calls.repeated_by.map(site_of_loop),
            count: calls.count,
            wall: calls.wall,
        }
    }
}
