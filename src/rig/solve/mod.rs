//! From where a joint should be to the turns that put it there.

pub mod reach;
