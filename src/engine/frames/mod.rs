//! PHP's frames and values.

mod frame;
pub(super) mod heap;
pub(super) mod names;
mod object;
pub(super) mod results;
mod value;
pub(super) mod walk;

pub use frame::Frame;
pub(super) use frame::id_of;
pub use names::Compile;
pub use object::Object;
pub use value::Value;
