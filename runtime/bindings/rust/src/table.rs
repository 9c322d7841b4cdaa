//! Sizes the table of components that label and spot fill.

use crate::array::Array;
use crate::error::{signed, Result};

/// A result with a table of components.
pub(crate) trait Tabled {
    fn count(&self) -> &Array<i32>;
    fn has_table(&self) -> bool;
    fn keep_rows(&mut self, axis: usize, rows: usize);
}

/// Runs an operation with a table of `max_components` rows, or of as many as it turns out to need.
pub(crate) fn with_table<Found: Tabled>(
    max_components: Option<usize>,
    mut run: impl FnMut(i64) -> Result<Found>,
) -> Result<Found> {
    const FIRST_GUESS: i32 = 4096;
    if let Some(rows) = max_components {
        return run(signed("max_components", rows)?);
    }
    let mut found = run(FIRST_GUESS.into())?;
    let rows = found.count().as_slice().iter().copied().max().unwrap_or(0);
    if rows > FIRST_GUESS && found.has_table() {
        drop(found);
        return run(rows.into());
    }
    found.keep_rows(found.count().shape().len(), rows as usize);
    Ok(found)
}
