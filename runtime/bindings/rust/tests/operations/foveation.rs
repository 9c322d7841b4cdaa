use foveal::{
    ErrorKind, FoveateMode, FoveateOptions, Layout, Pyramid, PyramidKind, PyramidOptions,
};

use crate::{assert_close, assert_refused, context, view};

// With the edge repeated, the second pixel of each axis weighs 5/16.
const SQUARE: [u8; 4] = [0, 16, 32, 48];

#[test]
fn a_gaussian_pyramid_borrows_level_0() {
    let pyramid = context().pyramid(view(&SQUARE, &[2, 2]), 2, &PyramidOptions::default()).unwrap();
    assert_eq!(pyramid.level_count(), 2);
    assert_eq!((pyramid.level(0), pyramid.level(2)), (None, None));
    assert_eq!(pyramid.level(1).unwrap().as_slice(), [15.0]);
}

#[test]
fn a_laplacian_pyramid_holds_differences() {
    let options = PyramidOptions::default().kind(PyramidKind::Laplacian);
    let pyramid = context().pyramid(view(&SQUARE, &[2, 2]), 2, &options).unwrap();
    assert_eq!(pyramid.level(0).unwrap().as_slice(), [-15.0, 1.0, 17.0, 33.0]);
    assert_eq!(pyramid.level(1).unwrap().as_slice(), [15.0]);
}

#[test]
fn patches_of_one_colour_have_that_colour_and_the_layout() {
    let pixels = [10u8, 20, 30].repeat(16 * 16);
    for kind in [PyramidKind::Gaussian, PyramidKind::Laplacian] {
        let options = PyramidOptions::default().layout(Layout::ChannelsLast).kind(kind);
        let pyramid = context().pyramid(view(&pixels, &[16, 16, 3]), 3, &options).unwrap();
        let gaze = [8.0, 8.0, 3.0, 6.0, 0.5];
        let options = FoveateOptions::default().patch_size((2, 4));
        let patch = context().foveate(&pyramid, view(&gaze, &[5]), &options).unwrap();
        assert_eq!(patch.shape(), [2, 4, 3]);
        assert_close(patch.as_slice(), &[10.0, 20.0, 30.0].repeat(8));
    }
}

#[test]
fn a_patched_view_of_one_level_is_a_crop() {
    let ramp: Vec<f32> = (0..16u8).map(f32::from).collect();
    let pyramid = Pyramid::from_levels(view(&ramp, &[4, 4]), &[], &PyramidOptions::default());
    let options = FoveateOptions::default().patch_size((2, 2)).mode(FoveateMode::Patched);
    let patch = context().foveate(&pyramid, view(&[2.0, 2.0, 1.0, 1.0, 0.5], &[5]), &options);
    assert_close(patch.unwrap().as_slice(), &[5.0, 6.0, 9.0, 10.0]);
}

#[test]
fn gradients_follow_the_slopes_and_the_shares() {
    let plain = PyramidOptions::default();
    let ramp = Pyramid::from_levels(view(&[0.0f32, 1.0, 4.0, 5.0], &[2, 2]), &[], &plain);
    let options = FoveateOptions::default().patch_size((1, 1)).mode(FoveateMode::Patched);
    let (gaze, eight) = (view(&[0.75, 1.0, 1.0, 1.0, 1.0], &[5]), view(&[8.0], &[1, 1]));
    let of_gaze = context().foveate_backward_gazes(&ramp, gaze, eight, &options).unwrap();
    assert_close(of_gaze.as_slice(), &[8.0, 32.0, 0.0, 0.0, 0.0]);
    let of_level = context().foveate_backward_level(&ramp, gaze, eight, 0, &options).unwrap();
    assert_close(of_level.as_slice(), &[3.0, 1.0, 3.0, 1.0]);
    let gradients =
        Pyramid::from_levels(view(&[0.0f32; 2], &[1, 2]), &[view(&[16.0], &[1, 1])], &plain);
    assert_close(context().pyramid_backward(&gradients).unwrap().as_slice(), &[11.0, 5.0]);
}

#[test]
fn a_gaze_comes_from_fractions() {
    let gaze = foveal::gaze(100, 200, (0.25, 0.75), 0.03, 0.5).unwrap();
    assert_close(&gaze, &[50.0, 75.0, 3.0, 50.0, 0.25]);
}

#[test]
fn bad_levels_are_refused() {
    let (image, plain, invalid) =
        (view(&SQUARE, &[2, 2]), PyramidOptions::default(), ErrorKind::InvalidArgument);
    assert_refused(context().pyramid(image, 0, &plain), invalid, "level_count is 0");
    assert_refused(context().pyramid(image, 9, &plain), invalid, "level_count is 9");
    let not_halved = Pyramid::from_levels(image, &[view(&[0.0; 4], &[2, 2])], &plain);
    let result = context().foveate(&not_halved, view(&[1.0; 5], &[5]), &FoveateOptions::default());
    assert_refused(result, invalid, "levels[1]");
}
