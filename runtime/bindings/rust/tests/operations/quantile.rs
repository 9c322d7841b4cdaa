use foveal::{ErrorKind, NanPolicy, QuantileMethod, QuantileOptions};

use crate::{assert_refused, context, view};

#[test]
fn methods_differ_between_two_ranks() {
    for (method, expected) in [
        (QuantileMethod::Linear, [2.0, 14.0]),
        (QuantileMethod::Lower, [0.0, 8.0]),
        (QuantileMethod::Higher, [8.0, 16.0]),
        (QuantileMethod::Nearest, [0.0, 16.0]),
        (QuantileMethod::Midpoint, [4.0, 12.0]),
    ] {
        let options = QuantileOptions::default().method(method);
        let result = context().quantile(view(&[16i16, 0, 8], &[3]), &[0.125, 0.875], &options);
        assert_eq!(result.unwrap().as_slice(), expected, "{method:?}");
    }
}

#[test]
fn axes_choose_what_is_reduced() {
    let medians = |axes| {
        let options = QuantileOptions::default().axes(axes);
        context().quantile(view(&[1u8, 2, 9, 3, 4, 5], &[2, 3]), &[0.5], &options).unwrap()
    };
    assert_eq!(medians(&[-1]).shape(), [1, 2]);
    assert_eq!(medians(&[-1]).as_slice(), [2.0, 4.0]);
    assert_eq!(medians(&[0]).as_slice(), [2.0, 3.0, 7.0]);
    assert_eq!(medians(&[0, 1]).as_slice(), [3.5]);
}

#[test]
fn policies_differ_on_nan() {
    let median = |nan_policy| {
        let options = QuantileOptions::default().nan_policy(nan_policy);
        let row = view(&[f32::NAN, 2.0, 4.0], &[3]);
        context().quantile(row, &[0.5], &options).unwrap().as_slice()[0]
    };
    assert!(median(NanPolicy::Propagate).is_nan());
    assert_eq!(median(NanPolicy::Omit), 3.0);
    assert_eq!(median(NanPolicy::Sanitize), 2.0);
}

#[test]
fn a_bad_q_is_refused() {
    let result = context().quantile(view(&[1u8], &[1]), &[1.5], &QuantileOptions::default());
    assert_refused(result, ErrorKind::InvalidArgument, "1.5");
}
