//! The running profile, manual or automatic, and where it is saved.

pub mod automatic;
mod complaints;
pub mod destination;
pub mod facts;
mod interim;
mod record;
pub mod running;
