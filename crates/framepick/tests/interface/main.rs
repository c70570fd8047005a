//! The public interface, used as a Rust program would use it.

mod joining;
mod opening;
mod reading;
mod selecting;
mod support;
mod watching;
