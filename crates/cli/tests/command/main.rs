//! The command as users call it. One test binary, so that it is linked once.

mod check;
mod diff;
mod evidence;
mod export;
mod import;
mod limits;
mod regressions;
mod report;
mod routes;
mod run;
mod serve;
mod support;
mod timeline;
