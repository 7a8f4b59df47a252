//! Saves the requests of a development server as they end.

use std::{ffi::OsString, path::PathBuf};

use hashbrown::HashSet;
use xhprof_profile::Profile;

use super::{
    Destination, Session,
    collect::{move_to, read},
};

/// `php -S`, `artisan serve`, `symfony serve` and their like.
pub fn is_server(command: &[OsString]) -> bool {
    command.iter().any(|word| word == "-S" || word == "serve" || word == "server:start")
}

#[derive(Default)]
pub struct Requests {
    /// Processes, and files that could not be moved. They wait for the command's end.
    passed_over: HashSet<PathBuf>,
    pub moved: Vec<PathBuf>,
}

impl Requests {
    /// Those that have ended since the last call.
    pub fn take_new(&mut self, session: &Session, destination: &Destination) -> Vec<Profile> {
        let take = |path: PathBuf| {
            self.passed_over.insert(path.clone()).then_some(())?;
            let profile = read(&path).ok().filter(|profile| profile.run.method.is_some())?;
            let target = destination.path(&profile.run, false);
            move_to(&path, &target).ok()?;
            self.passed_over.remove(&path);
            self.moved.push(target);
            Some(profile)
        };
        session.saved().into_iter().filter_map(take).collect()
    }
}
