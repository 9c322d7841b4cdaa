use foveal::{Context, ErrorKind, LabelOptions, View};

use crate::{assert_refused, context, view};

#[test]
fn the_crate_has_the_version_of_the_library() {
    assert_eq!(foveal::version(), env!("CARGO_PKG_VERSION"));
}

#[test]
fn a_missing_gpu_is_an_error() {
    assert_refused(Context::cuda(999), ErrorKind::DeviceUnavailable, "foveal_context_create");
}

#[test]
fn a_context_moves_to_another_thread_and_survives_a_refusal() {
    let mut context = context();
    assert!(!context.device_name().is_empty());
    assert_refused(context.set_threads(5000), ErrorKind::InvalidArgument, "threads is 5000");
    assert_refused(context.set_threads(1 << 32), ErrorKind::InvalidArgument, "too large");
    context.set_threads(1).unwrap();
    let work = move || context.label(view(&[true, false, true], &[1, 3]), &LabelOptions::default());
    assert_eq!(std::thread::spawn(work).join().unwrap().unwrap().count.as_slice(), [2]);
}

#[test]
fn a_view_cannot_reach_past_its_slice() {
    let (data, invalid) = ([0u8; 7], ErrorKind::InvalidArgument);
    assert_refused(View::new(&data, &[2, 4]), invalid, "needs 8 elements, but the slice has 7");
    assert_refused(View::new(&data, &[2, 3]), invalid, "needs 6 elements");
    assert_refused(View::new(&data[..0], &[1 << 32, 1 << 32]), invalid, "the slice has 0");
    assert_refused(View::new(&data[..0], &[0, usize::MAX]), invalid, "too large");
    assert_refused(View::new(&data[..1], &[1; 13]), invalid, "13 axes");
    assert_refused(View::strided(&data, &[2, 3], &[5, 1]), invalid, "needs 8 elements");
    assert_refused(View::strided(&data, &[3, 1], &[1 << 63, 1]), invalid, "the slice has 7");
    assert_refused(View::strided(&data, &[2, 3], &[1]), invalid, "strides [1]");
}

#[test]
fn a_strided_view_skips_padding() {
    let padded = View::strided(&[1u8, 0, 1, 9, 0, 0, 1], &[2, 3], &[4, 1]).unwrap();
    let found = context().label(padded, &LabelOptions::default()).unwrap();
    assert_eq!(found.labels.into_vec(), [1, 0, 2, 0, 0, 2]);
}

#[test]
fn a_result_too_large_for_memory_is_an_error() {
    let repeated = View::strided(&[1u8], &[1 << 30, 1 << 10, 1 << 10], &[0, 0, 0]).unwrap();
    let result = context().label(repeated, &LabelOptions::default());
    assert_refused(result, ErrorKind::OutOfMemory, "could not allocate a result");
}
