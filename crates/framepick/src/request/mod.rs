//! What a caller asks for. It is plain data, and knows nothing of the stages that serve it.

mod limits;
mod seek;

pub use limits::Limits;
pub use seek::Seek;
