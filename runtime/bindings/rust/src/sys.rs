//! What this crate uses of foveal.h.
#![allow(non_camel_case_types)]

use std::os::raw::{c_char, c_void};

#[cfg(test)]
mod tests;

// Both macros also write what C must agree with, for the test that compiles it against the header.
macro_rules! constants {
    ($($name:ident = $value:literal),* $(,)?) => {
        $(pub const $name: i32 = $value;)*

        #[cfg(test)]
        fn claims_about_constants() -> Vec<String> {
            vec![$(format!("{} == {}", stringify!($name), $name)),*]
        }
    };
}

macro_rules! structs {
    ($($name:ident { $($field:ident: $type:ty),* $(,)? })*) => {
        $(
            #[repr(C)]
            #[derive(Clone, Copy)]
            pub struct $name { $(pub $field: $type),* }
        )*

        #[cfg(test)]
        fn claims_about_structs() -> Vec<String> {
            use std::mem::{size_of, MaybeUninit};
            let mut claims = Vec::new();
            $(
                let (name, value) = (stringify!($name), MaybeUninit::<$name>::uninit());
                let start = value.as_ptr();
                claims.push(format!("sizeof({name}) == {}", size_of::<$name>()));
                $(
                    let field = stringify!($field).trim_start_matches("r#");
                    // SAFETY: this takes the field's address, and reads nothing.
                    let offset = unsafe { std::ptr::addr_of!((*start).$field) } as usize - start as usize;
                    claims.push(format!("offsetof({name}, {field}) == {offset}"));
                    claims.push(format!("sizeof((({name}*)0)->{field}) == {}", size_of::<$type>()));
                )*
            )*
            claims
        }
    };
}

constants! {
    FOVEAL_OK = 0, FOVEAL_INVALID_ARGUMENT = 1, FOVEAL_UNSUPPORTED = 2, FOVEAL_OUT_OF_MEMORY = 3,
    FOVEAL_DEVICE_UNAVAILABLE = 4, FOVEAL_DEVICE_ERROR = 5, FOVEAL_INVALID_TYPE = 7,

    FOVEAL_CPU = 1, FOVEAL_CUDA = 2,
    FOVEAL_INT = 0, FOVEAL_UINT = 1, FOVEAL_FLOAT = 2, FOVEAL_BOOL = 6,
    FOVEAL_CHANNELS_FIRST = 0, FOVEAL_CHANNELS_LAST = 1,
    FOVEAL_MAX_RANK = 12, FOVEAL_MAX_LEVELS = 8,

    FOVEAL_OUTPUT_LABELS = 0, FOVEAL_OUTPUT_COUNT = 1, FOVEAL_OUTPUT_AREA = 2,
    FOVEAL_OUTPUT_BBOX = 3, FOVEAL_OUTPUT_CENTROID = 4, FOVEAL_OUTPUT_FIRST = 5,
    FOVEAL_OUTPUT_SCORE = 6, FOVEAL_OUTPUT_THRESHOLD = 7, FOVEAL_OUTPUT_CHOSEN = 8,
    FOVEAL_OUTPUT_CHOSEN_AREA = 9, FOVEAL_OUTPUT_CHOSEN_BBOX = 10, FOVEAL_OUTPUT_GAZES = 11,
    FOVEAL_OUTPUT_PATCHES = 12, FOVEAL_OUTPUT_INTENSITY_MIN = 13, FOVEAL_OUTPUT_INTENSITY_MAX = 14,
    FOVEAL_OUTPUT_INTENSITY_MEAN = 15,

    FOVEAL_PADDING_EXPLICIT = 0, FOVEAL_PADDING_SAME = 1,
    FOVEAL_PAD_ZEROS = 0, FOVEAL_PAD_REPLICATE = 1, FOVEAL_PAD_REFLECT = 2,
    FOVEAL_ACTIVATION_NONE = 0, FOVEAL_ACTIVATION_RELU = 1, FOVEAL_ACTIVATION_RELU6 = 2,

    FOVEAL_METHOD_LINEAR = 0, FOVEAL_METHOD_LOWER = 1, FOVEAL_METHOD_HIGHER = 2,
    FOVEAL_METHOD_NEAREST = 3, FOVEAL_METHOD_MIDPOINT = 4,
    FOVEAL_NAN_PROPAGATE = 0, FOVEAL_NAN_OMIT = 1, FOVEAL_NAN_SANITIZE = 2,

    FOVEAL_GAUSSIAN = 0, FOVEAL_LAPLACIAN = 1, FOVEAL_WARPED = 0, FOVEAL_PATCHED = 1,
    FOVEAL_THRESHOLD_QUANTILE = 0, FOVEAL_THRESHOLD_FIXED = 1, FOVEAL_THRESHOLD_OTSU = 2,
}

pub const MAX_RANK: usize = FOVEAL_MAX_RANK as usize;

pub type Tensor = *const foveal_tensor;
type Context = *mut foveal_context;
type Spec = *mut foveal_spec;

#[repr(C)]
pub struct foveal_context([u8; 0]);

#[repr(C)]
pub struct foveal_conv_plan([u8; 0]);

structs! {
    foveal_device { r#type: i32, id: i32 }
    foveal_dtype { code: u8, bits: u8, lanes: u16 }
    foveal_tensor {
        data: *mut c_void, device: foveal_device, ndim: i32, dtype: foveal_dtype,
        shape: *const i64, strides: *const i64, byte_offset: u64,
    }
    foveal_spec { dtype: foveal_dtype, ndim: i32, shape: [i64; MAX_RANK] }
    foveal_context_options {
        struct_size: u32, threads: i32, device: foveal_device, stream: *mut c_void,
        allocate: *const c_void, release: *const c_void, user_data: *mut c_void,
    }
    foveal_label_options {
        struct_size: u32, connectivity: i32, use_threshold: i32, multivalue: i32, threshold: f64,
        thresholds: Tensor, compact: i32, clear_border: i32, min_area: i64, max_area: i64,
        max_components: i64, intensity: Tensor,
    }
    foveal_label_outputs {
        struct_size: u32, reserved: u32, labels: Tensor, count: Tensor, area: Tensor, bbox: Tensor,
        centroid: Tensor, first: Tensor, intensity_min: Tensor, intensity_max: Tensor,
        intensity_mean: Tensor,
    }
    foveal_cleanup_options {
        struct_size: u32, connectivity: i32, use_threshold: i32, multivalue: i32, threshold: f64,
        thresholds: Tensor, border: i64,
    }
    foveal_conv_options {
        struct_size: u32, layout: i32, stride: [i32; 3], dilation: [i32; 3],
        padding_before: [i32; 3], padding_after: [i32; 3], padding: i32, padding_mode: i32,
        groups: i32, activation: i32,
    }
    foveal_quantile_options {
        struct_size: u32, method: i32, nan_policy: i32, axis_count: i32, axes: *const i32,
    }
    foveal_pyramid_options { struct_size: u32, layout: i32, kind: i32 }
    foveal_foveate_options {
        struct_size: u32, layout: i32, kind: i32, mode: i32, patch_height: i32, patch_width: i32,
    }
    foveal_spot_options {
        struct_size: u32, layout: i32, sigma: f64, background_sigma: f64, channel_weights: Tensor,
        weight: Tensor, threshold_mode: i32, dark: i32, q: f64, connectivity: i32,
        clear_border: i32, min_area: i64, max_area: i64, max_components: i64, top_k: i32,
        patch_size: i32, extent: f64, threshold: f64, thresholds: Tensor,
    }
    foveal_spot_outputs {
        struct_size: u32, reserved: u32, score: Tensor, threshold: Tensor, labels: Tensor,
        count: Tensor, area: Tensor, bbox: Tensor, centroid: Tensor, chosen: Tensor,
        chosen_area: Tensor, chosen_bbox: Tensor, gazes: Tensor, patches: Tensor,
    }
}

/// For the field struct_size.
pub fn size<Struct>() -> u32 {
    std::mem::size_of::<Struct>() as u32
}

pub type Cleanup =
    unsafe extern "C" fn(Context, Tensor, i64, Tensor, *const foveal_cleanup_options) -> i32;

extern "C" {
    pub fn foveal_last_error() -> *const c_char;
    pub fn foveal_version() -> *const c_char;

    pub fn foveal_context_create(
        options: *const foveal_context_options,
        context: *mut Context,
    ) -> i32;
    pub fn foveal_context_destroy(context: Context) -> i32;
    pub fn foveal_context_set_threads(context: Context, threads: i32) -> i32;
    pub fn foveal_context_device_name(
        context: *const foveal_context,
        name: *mut *const c_char,
    ) -> i32;

    pub fn foveal_allocate(context: Context, bytes: usize, memory: *mut *mut c_void) -> i32;
    pub fn foveal_free(context: Context, memory: *mut c_void) -> i32;
    pub fn foveal_copy_to_device(
        context: Context,
        destination: *mut c_void,
        source: *const c_void,
        bytes: usize,
    ) -> i32;
    pub fn foveal_copy_to_host(
        context: Context,
        destination: *mut c_void,
        source: *const c_void,
        bytes: usize,
    ) -> i32;

    pub fn foveal_label_query(
        image: Tensor,
        options: *const foveal_label_options,
        output: i32,
        spec: Spec,
    ) -> i32;
    pub fn foveal_label(
        context: Context,
        image: Tensor,
        outputs: *const foveal_label_outputs,
        options: *const foveal_label_options,
    ) -> i32;

    pub fn foveal_cleanup_query(
        image: Tensor,
        options: *const foveal_cleanup_options,
        spec: Spec,
    ) -> i32;
    pub fn foveal_remove_small(
        context: Context,
        image: Tensor,
        min_area: i64,
        output: Tensor,
        options: *const foveal_cleanup_options,
    ) -> i32;
    pub fn foveal_keep_largest(
        context: Context,
        image: Tensor,
        k: i64,
        output: Tensor,
        options: *const foveal_cleanup_options,
    ) -> i32;
    pub fn foveal_fill_holes(
        context: Context,
        image: Tensor,
        max_area: i64,
        output: Tensor,
        options: *const foveal_cleanup_options,
    ) -> i32;

    pub fn foveal_conv_query(
        x: Tensor,
        weight: Tensor,
        options: *const foveal_conv_options,
        spec: Spec,
    ) -> i32;
    pub fn foveal_conv(
        context: Context,
        x: Tensor,
        weight: Tensor,
        bias: Tensor,
        output: Tensor,
        options: *const foveal_conv_options,
    ) -> i32;
    pub fn foveal_conv_plan_create(
        context: Context,
        weight: Tensor,
        bias: Tensor,
        options: *const foveal_conv_options,
        plan: *mut *mut foveal_conv_plan,
    ) -> i32;
    pub fn foveal_conv_plan_destroy(plan: *mut foveal_conv_plan) -> i32;
    pub fn foveal_conv_plan_query(plan: *const foveal_conv_plan, x: Tensor, spec: Spec) -> i32;
    pub fn foveal_conv_plan_run(
        context: Context,
        plan: *const foveal_conv_plan,
        x: Tensor,
        output: Tensor,
    ) -> i32;
    pub fn foveal_im2col_query(
        x: Tensor,
        kernel_size: *const i32,
        axes: i32,
        options: *const foveal_conv_options,
        spec: Spec,
    ) -> i32;
    pub fn foveal_im2col(
        context: Context,
        x: Tensor,
        kernel_size: *const i32,
        axes: i32,
        output: Tensor,
        options: *const foveal_conv_options,
    ) -> i32;

    pub fn foveal_quantile_query(
        x: Tensor,
        q_count: usize,
        options: *const foveal_quantile_options,
        spec: Spec,
    ) -> i32;
    pub fn foveal_quantile(
        context: Context,
        x: Tensor,
        q: *const f64,
        q_count: usize,
        output: Tensor,
        options: *const foveal_quantile_options,
    ) -> i32;

    pub fn foveal_pyramid_query(
        images: Tensor,
        options: *const foveal_pyramid_options,
        level: i32,
        spec: Spec,
    ) -> i32;
    pub fn foveal_pyramid(
        context: Context,
        images: Tensor,
        levels: Tensor,
        level_count: i32,
        options: *const foveal_pyramid_options,
    ) -> i32;
    pub fn foveal_foveate_query(
        levels: Tensor,
        level_count: i32,
        gazes: Tensor,
        options: *const foveal_foveate_options,
        spec: Spec,
    ) -> i32;
    pub fn foveal_foveate(
        context: Context,
        levels: Tensor,
        level_count: i32,
        gazes: Tensor,
        patches: Tensor,
        options: *const foveal_foveate_options,
    ) -> i32;
    pub fn foveal_gaze(
        height: i64,
        width: i64,
        x: f64,
        y: f64,
        sigma: f64,
        radius: f64,
        gaze: *mut f32,
    ) -> i32;

    pub fn foveal_spot_query(
        images: Tensor,
        options: *const foveal_spot_options,
        output: i32,
        spec: Spec,
    ) -> i32;
    pub fn foveal_spot(
        context: Context,
        images: Tensor,
        outputs: *const foveal_spot_outputs,
        options: *const foveal_spot_options,
    ) -> i32;
}
