use foveal::{ErrorKind, Layout, SpotOptions, SpotThreshold, Spots};

use crate::{assert_close, assert_refused, context, view};

#[rustfmt::skip]
const IMAGE: [u8; 24] = [
    4, 0, 0, 0, 0, 0,
    0, 0, 8, 8, 0, 0,
    0, 0, 8, 8, 0, 0,
    0, 0, 0, 0, 6, 0,
];

/// The score is the image itself, and every pixel that is not zero is kept.
fn sharp() -> SpotOptions<'static> {
    let threshold = SpotThreshold::Quantile(0.5);
    SpotOptions::default().sigma(0.0).threshold(threshold).min_area(1).top_k(3).patch_size(4)
}

fn spot(options: SpotOptions) -> Spots {
    context().spot(view(&IMAGE, &[4, 6]), &options).unwrap()
}

#[test]
fn the_librarys_defaults_arrive_in_the_fields() {
    let plain = SpotOptions::default();
    assert_eq!((plain.layout, plain.dark, plain.sigma), (Layout::default(), false, 1.5));
    assert_eq!((plain.connectivity, plain.min_area, plain.top_k), (8, 9, 16));
    assert_eq!((plain.background_sigma, plain.max_area, plain.max_components), (None, None, None));
    assert!(matches!(plain.threshold, SpotThreshold::Auto));
}

#[test]
fn every_output_is_filled() {
    let spots = spot(sharp().extent(4.0));
    assert_eq!(spots.score.as_slice(), IMAGE.map(f32::from));
    assert_eq!(spots.threshold.as_slice(), [0.0]);
    assert_eq!(
        spots.labels.as_slice(),
        IMAGE.map(|value| [0, 1, 2][usize::from(value).min(6) / 3])
    );
    assert_eq!(spots.count.as_slice(), [2]);
    assert_eq!(spots.area.as_slice(), [1, 5]);
    assert_eq!(spots.bbox.as_slice(), [0, 0, 1, 1, 1, 2, 4, 5]);
    assert_eq!(spots.centroid.as_slice(), [0.0, 0.0, 1.8, 2.8]);
    assert_eq!(spots.chosen.as_slice(), [2, 1, 0]);
    assert_eq!(spots.chosen_area.as_slice(), [5, 1, 0]);
    assert_eq!(spots.chosen_bbox.as_slice(), [1, 2, 4, 5, 0, 0, 1, 1, 0, 0, 0, 0]);
    assert_close(&spots.gazes.as_slice()[..5], &[3.3, 2.3, 8.0, 12.0, 0.25]);
    assert_eq!(spots.patches.shape(), [3, 4, 4]);
    let used = spots.patches.as_slice().chunks(16).map(|patch| patch != [0.0; 16]);
    assert_eq!(used.collect::<Vec<_>>(), [true, true, false]);
}

#[test]
fn options_filter_the_objects() {
    let areas = |options| spot(options).area.into_vec();
    assert_eq!(areas(sharp().connectivity(4)), [1, 4, 1]);
    assert_eq!(areas(sharp().connectivity(4).clear_border(true)), [4]);
    assert_eq!(areas(sharp().min_area(2)), [5]);
    assert_eq!(areas(sharp().max_area(Some(4))), [1]);
    assert_eq!(areas(sharp().max_components(Some(3))), [1, 5, 0]);
}

#[test]
fn each_kind_of_threshold_cuts_the_score() {
    let areas = |threshold| spot(sharp().threshold(threshold)).area.into_vec();
    let own = view(&[7.0], &[]);
    assert_eq!(areas(SpotThreshold::Quantile(0.8)), [5]);
    assert_eq!(areas(SpotThreshold::Fixed(5.0)), [5]);
    assert_eq!(areas(SpotThreshold::FixedEach(&own)), [4]);
    // The best split leaves only the zeros below it.
    let otsu = spot(sharp().threshold(SpotThreshold::Otsu));
    assert_eq!(otsu.threshold.as_slice(), [0.0]);
}

#[test]
fn volumes_grey_batches_and_backgrounds() {
    let twice = [IMAGE, IMAGE].concat();
    let stack = view(&twice, &[2, 4, 6]);
    let plain = sharp().threshold(SpotThreshold::Noise).snr(0.0).background_size(&[9]);
    let batch = context().spot(stack, &plain.layout(Layout::Grey)).unwrap();
    assert_eq!(batch.count.as_slice(), [2, 2]);
    let volume = context().spot(stack, &plain.connectivity(26).sigmas(&[2.0, 0.0, 0.0])).unwrap();
    assert_eq!(volume.area.as_slice(), [2, 10]);
    assert_eq!(volume.gazes.shape(), [0, 5]);
    let result = context().spot(stack, &plain.sigmas(&[-1.0]));
    assert_refused(result, ErrorKind::InvalidArgument, "sigmas holds -1");
}

#[test]
fn wide_images_have_a_score_of_doubles() {
    let raised = IMAGE.map(|value| 1_000_000_000 + i32::from(value));
    let spots = context().spot(view(&raised, &[4, 6]), &sharp()).unwrap();
    assert_eq!(spots.score.as_slice(), raised.map(f64::from));
    assert_eq!(spots.threshold.as_slice(), [1e9]);
    assert_eq!(spots.area.as_slice(), [1, 5]);
}

#[test]
fn options_shape_the_score() {
    let colour = [1u8, 2, 6].repeat(4);
    let plain = SpotOptions::default().layout(Layout::ChannelsLast);
    for (options, expected) in [
        (plain, 3.0),
        (plain.dark(true), -3.0),
        (plain.background_sigma(Some(4.0)), 0.0),
        (plain.channel_weights(Some(&[1.0, 0.0, 2.0])), 13.0),
        (plain.weight(Some(view(&[0.0, 5.0, 0.0], &[1, 3, 1, 1]))), 10.0),
    ] {
        let spots = context().spot(view(&colour, &[2, 2, 3]), &options).unwrap();
        assert_close(spots.score.as_slice(), &[expected; 4]);
    }
}

#[test]
fn a_bad_option_is_refused() {
    let result = context().spot(view(&IMAGE, &[4, 6]), &sharp().sigma(-1.0));
    assert_refused(result, ErrorKind::InvalidArgument, "sigma is -1");
}
