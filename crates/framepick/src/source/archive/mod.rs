//! The videos in a tar or a zip, each read where it lies.

mod cursor;
mod list;
mod member;
mod tar;
mod zip;

pub(crate) use self::list::members;
pub use self::member::Member;
