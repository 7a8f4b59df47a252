//! The running profile, manual or automatic, and where it is saved.

pub mod automatic;
pub mod destination;
pub mod facts;
pub mod running;
mod totals;
