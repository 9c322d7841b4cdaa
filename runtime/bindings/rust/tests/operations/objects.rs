use foveal::{
    DistanceOptions, ErrorKind, FillHolesOptions, MeasureOptions, Property, Split, SpotOptions,
    SpotThreshold, WatershedOptions,
};

use crate::{assert_refused, context, view};

#[test]
fn distances_follow_the_spacing_and_labels_grow_by_them() {
    let mask = view(&[1u8, 1, 0, 1], &[1, 4]);
    let plain = DistanceOptions::default();
    assert_eq!(context().squared_distance(mask, &plain).unwrap().as_slice(), [4, 1, 0, 1]);
    let spaced = plain.spacing(&[9.0, 0.5]);
    assert_eq!(context().distance(mask, &spaced).unwrap().as_slice(), [1.0, 0.5, 0.0, 0.5]);
    let grown = context().expand(view(&[-3i16, 0, 0, 0], &[1, 4]), 1.0, &spaced).unwrap();
    assert_eq!(grown.as_slice(), [-3, -3, -3, 0]);
    assert_refused(
        context().distance(mask, &plain.spacing(&[1.0; 3])),
        ErrorKind::InvalidArgument,
        "3 entries",
    );
}

#[test]
fn watershed_takes_a_depth_or_markers() {
    let image = view(&[0u8, 5, 3, 4, 9, 1], &[1, 6]);
    let options = WatershedOptions::default()
        .mask(Some(view(&[true, true, true, true, true, false], &[1, 6])));
    let found = context().watershed(image, &options).unwrap();
    assert_eq!(
        (found.labels.as_slice(), found.count.as_slice()),
        (&[1, 1, 2, 2, 2, 0][..], &[2][..])
    );
    assert_eq!(context().watershed(image, &options.depth(2.0)).unwrap().count.as_slice(), [1]);
    let markers = view(&[7u64, 0, 0, 0, 1 << 40, 0], &[1, 6]);
    let marked = context().watershed_from_markers(image, markers, &options).unwrap();
    assert_eq!(marked.as_slice(), [7, 7, 7, 7, 1 << 40, 0]);
}

#[test]
fn measure_fits_the_largest_label_and_select_renumbers() {
    let labels = view(&[3u8, 3, 0, 1], &[1, 4]);
    let options = MeasureOptions::default();
    let all = context()
        .measure_with_intensity(labels, view(&[1u16, 3, 9, 5], &[1, 4]), &options)
        .unwrap();
    assert_eq!(all.area.unwrap().as_slice(), [1.0, 0.0, 2.0]);
    assert_eq!(all.intensity_max.unwrap().as_slice(), [5u16, 0, 3]);
    assert_eq!(all.centroid_weighted.unwrap().as_slice(), [0.0, 3.0, 0.0, 0.0, 0.0, 0.75]);
    let shapes = context().measure(labels, &options.max_label(Some(1))).unwrap();
    assert_eq!((shapes.euler_number.unwrap().as_slice(), shapes.intensity_sum), (&[1][..], None));
    let flux = options.properties(Some(&[Property::IntensitySum]));
    assert_refused(
        context().measure(labels, &flux),
        ErrorKind::InvalidArgument,
        "needs an intensity",
    );
    let kept = context().select(labels, view(&[false, true, true], &[3]), 2).unwrap();
    assert_eq!(kept.labels.as_slice(), [2, 2, 0, 0]);
}

#[test]
fn a_hole_takes_the_label_around_it() {
    let ring = view(&[4i32, 4, 4, 4, 0, 4, 4, 4, 4], &[3, 3]);
    let filled = context().fill_holes_multivalue(ring, &FillHolesOptions::default()).unwrap();
    assert_eq!(filled.as_slice(), [4; 9]);
}

#[test]
fn spot_splits_at_peaks_and_measures() {
    let options = SpotOptions::default()
        .sigma(0.0)
        .min_area(1)
        .threshold(SpotThreshold::Fixed(0.0))
        .split(Split::Peaks)
        .depth(Some(1.0))
        .spacing(&[1.0, 2.0])
        .properties(&[Property::Area, Property::IntensitySum]);
    let found = context().spot(view(&[9u8, 2, 7, 0], &[1, 4]), &options).unwrap();
    assert_eq!(found.labels.as_slice(), [1, 1, 2, 0]);
    assert_eq!(found.properties.area.unwrap().as_slice(), [4.0, 2.0]);
    assert_eq!(found.properties.intensity_sum.unwrap().as_slice(), [11.0, 7.0]);
    assert_eq!(found.properties.extent, None);
}
