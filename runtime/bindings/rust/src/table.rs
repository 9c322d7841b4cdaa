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
/// `pixels` are those of one image.
pub(crate) fn with_table<Found: Tabled>(
    max_components: Option<usize>,
    pixels: i64,
    mut run: impl FnMut(i64) -> Result<Found>,
) -> Result<Found> {
    if let Some(rows) = max_components {
        return run(signed("max_components", rows)?);
    }
    // A fixed guess would take gigabytes for a large batch of small images.
    let guess = pixels.min(i32::MAX.into()) / 128 + 16;
    let mut found = run(guess)?;
    let rows = found.count().as_slice().iter().copied().max().unwrap_or(0);
    if i64::from(rows) > guess && found.has_table() {
        drop(found);
        return run(rows.into());
    }
    found.keep_rows(found.count().shape().len(), rows as usize);
    Ok(found)
}

#[cfg(test)]
mod tests {
    use super::with_table;
    use crate::{Context, SpotOptions, View};

    #[test]
    fn the_first_table_follows_the_size_of_one_image() {
        let images = View::new(&[0u8; 1280 * 6], &[2, 32, 40, 3]).unwrap();
        let (mut context, mut tried) = (Context::cpu().unwrap(), Vec::new());
        let found = with_table(None, images.untyped.pixels(2, 1), |rows| {
            tried.push(rows);
            let options = SpotOptions::default().max_components(Some(rows as usize));
            context.spot(images, &options.top_k(0))
        });
        assert_eq!(tried, [26]);
        assert_eq!(found.unwrap().area.shape(), [2, 0]);
    }
}
