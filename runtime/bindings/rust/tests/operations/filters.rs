use foveal::{ErrorKind, ThresholdMethod, ThresholdOptions};

use crate::{assert_close, assert_refused, context, view};

#[test]
fn gaussian_blurs_the_axes_that_sigma_names() {
    let pixels = [0u8, 0, 0, 100, 0, 0, 0];
    let image = view(&pixels, &[1, 7]);
    let blurred = context().gaussian(image, &[0.0, 1.0]).unwrap();
    assert_close(blurred.as_slice(), &[0.443, 5.401, 24.204, 39.905, 24.204, 5.401, 0.443]);
    assert_eq!(context().gaussian(image, &[1.0, 0.0]).unwrap().as_slice(), pixels.map(f32::from));
    assert_refused(context().gaussian(image, &[1.0]), ErrorKind::InvalidArgument, "ndim is 1");
}

#[test]
fn background_passes_under_an_object() {
    let level = context().background(view(&[5i32, 5, 90, 5, 5, 5], &[1, 6]), &[1, 3]).unwrap();
    assert_eq!(level.as_slice(), [5.0f64; 6]);
}

#[test]
fn threshold_gives_a_level_for_each_image() {
    let images = view(&[1u8, 1, 1, 9, 4, 4, 4, 4], &[2, 1, 4]);
    let otsu = ThresholdOptions::default().method(ThresholdMethod::Otsu);
    assert_eq!(context().threshold(images, &otsu).unwrap().as_slice(), [1.0, 4.0]);
    let median = ThresholdOptions::default().method(ThresholdMethod::Noise).snr(0.0).ndim(3);
    assert_eq!(context().threshold(images, &median).unwrap().as_slice(), [4.0]);
}
