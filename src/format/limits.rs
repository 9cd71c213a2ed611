//! How much a file may ask for. A few bytes of compressed data or nested instances can stand for terabytes.

use crate::Result;
use crate::error::bail;

/// The most triangles, and the most vertices, that one model may have.
pub const MAX_ELEMENTS: usize = 100_000_000;
/// The most meshes that a model may place.
pub const MAX_INSTANCES: usize = 1 << 20;

const FREE_UNPACKED_BYTES: usize = 256 << 20;
const UNPACKED_BYTES_A_BYTE: usize = 100;
const FREE_PLACED_ELEMENTS: usize = 10_000_000;
const PLACED_ELEMENTS_A_BYTE: usize = 10;

pub fn check_count(count: usize, what: &str) -> Result<()> {
    if count > MAX_ELEMENTS {
        bail!("{count} {what} are more than the limit of {MAX_ELEMENTS}");
    }
    Ok(())
}

/// How many bytes a compressed file of `size` may unpack to.
pub fn unpacking_room(size: usize) -> usize {
    FREE_UNPACKED_BYTES.saturating_add(size.saturating_mul(UNPACKED_BYTES_A_BYTE))
}

/// Fails if instances make too many vertices or triangles out of a file of `size` bytes.
pub fn check_placed(count: usize, what: &str, size: usize) -> Result<()> {
    check_count(count, what)?;
    let limit = FREE_PLACED_ELEMENTS.saturating_add(size.saturating_mul(PLACED_ELEMENTS_A_BYTE));
    if count > limit {
        bail!("it places {count} {what} or more, and the limit for a file of its size is {limit}");
    }
    Ok(())
}
