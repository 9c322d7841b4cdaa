//! Every operation and option, against values that can be checked by eye.
//! With FOVEAL_REQUIRE_GPU set, they run on the GPU.

mod context;
mod conv;
mod filters;
mod foveation;
mod label;
mod objects;
mod quantile;
mod spot;

use std::fmt::Debug;

use foveal::{Context, Element, ErrorKind, Result, View};

fn context() -> Context {
    match std::env::var_os("FOVEAL_REQUIRE_GPU") {
        Some(_) => Context::cuda(0).unwrap(),
        None => Context::cpu().unwrap(),
    }
}

fn view<'a, T: Element>(data: &'a [T], shape: &[usize]) -> View<'a, T> {
    View::new(data, shape).unwrap()
}

#[track_caller]
fn assert_refused<T: Debug>(result: Result<T>, kind: ErrorKind, words: &str) {
    let error = result.unwrap_err();
    assert_eq!(error.kind(), kind, "{error}");
    assert!(error.to_string().contains(words), "{error}");
}

#[track_caller]
fn assert_close(actual: &[f32], expected: &[f32]) {
    let close = actual.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-3);
    assert!(close && actual.len() == expected.len(), "{actual:?}, expected {expected:?}");
}
