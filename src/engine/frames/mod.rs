//! PHP's frames and values.

mod class;
mod code;
mod curl;
mod frame;
pub(super) mod heap;
pub(super) mod holders;
pub mod input_names;
mod loops;
pub(super) mod names;
mod object;
pub(super) mod peek;
mod program;
pub(super) mod results;
mod roots;
pub(super) mod section;
pub(super) mod stack;
mod stream;
mod value;
pub(super) mod walk;

pub use class::Class;
pub use code::Code;
pub use curl::Curl;
pub use frame::Frame;
pub(super) use frame::{TRANSIENT, id_of};
pub use names::{Declaration, Frameless};
pub use object::Object;
pub use stack::Stack;
pub use stream::Stream;
pub use value::{Array, ArrayKey, Value};
