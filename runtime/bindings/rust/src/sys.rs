//! foveal.h, as tools/bindgen writes it. Do not edit.
#![allow(dead_code, non_camel_case_types)]

pub type foveal_status = i32;
pub const FOVEAL_OK: _bindgen_ty_1 = 0;
pub const FOVEAL_INVALID_ARGUMENT: _bindgen_ty_1 = 1;
pub const FOVEAL_UNSUPPORTED: _bindgen_ty_1 = 2;
pub const FOVEAL_OUT_OF_MEMORY: _bindgen_ty_1 = 3;
pub const FOVEAL_DEVICE_UNAVAILABLE: _bindgen_ty_1 = 4;
pub const FOVEAL_DEVICE_ERROR: _bindgen_ty_1 = 5;
pub const FOVEAL_INTERNAL_ERROR: _bindgen_ty_1 = 6;
pub const FOVEAL_INVALID_TYPE: _bindgen_ty_1 = 7;
pub type _bindgen_ty_1 = ::std::os::raw::c_int;
extern "C" {
    pub fn foveal_last_error() -> *const ::std::os::raw::c_char;
}
extern "C" {
    pub fn foveal_version() -> *const ::std::os::raw::c_char;
}
pub const FOVEAL_CPU: _bindgen_ty_2 = 1;
pub const FOVEAL_CUDA: _bindgen_ty_2 = 2;
pub type _bindgen_ty_2 = ::std::os::raw::c_int;
pub const FOVEAL_INT: _bindgen_ty_3 = 0;
pub const FOVEAL_UINT: _bindgen_ty_3 = 1;
pub const FOVEAL_FLOAT: _bindgen_ty_3 = 2;
pub const FOVEAL_BOOL: _bindgen_ty_3 = 6;
pub type _bindgen_ty_3 = ::std::os::raw::c_int;
pub const FOVEAL_CHANNELS_FIRST: _bindgen_ty_4 = 0;
pub const FOVEAL_CHANNELS_LAST: _bindgen_ty_4 = 1;
pub const FOVEAL_GREY: _bindgen_ty_4 = 2;
pub type _bindgen_ty_4 = ::std::os::raw::c_int;
pub const FOVEAL_MAX_RANK: _bindgen_ty_5 = 12;
pub type _bindgen_ty_5 = ::std::os::raw::c_int;
pub const FOVEAL_UNSET: _bindgen_ty_6 = -1;
pub type _bindgen_ty_6 = ::std::os::raw::c_int;
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct foveal_device {
    pub type_: i32,
    pub id: i32,
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct foveal_dtype {
    pub code: u8,
    pub bits: u8,
    pub lanes: u16,
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct foveal_tensor {
    pub data: *mut ::std::os::raw::c_void,
    pub device: foveal_device,
    pub ndim: i32,
    pub dtype: foveal_dtype,
    pub shape: *mut i64,
    pub strides: *mut i64,
    pub byte_offset: u64,
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct foveal_spec {
    pub dtype: foveal_dtype,
    pub ndim: i32,
    pub shape: [i64; 12usize],
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct foveal_context {
    _unused: [u8; 0],
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct foveal_context_options {
    pub struct_size: u32,
    pub threads: i32,
    pub device: foveal_device,
    pub stream: *mut ::std::os::raw::c_void,
    pub allocate: ::std::option::Option<
        unsafe extern "C" fn(
            user_data: *mut ::std::os::raw::c_void,
            bytes: usize,
            stream: *mut ::std::os::raw::c_void,
        ) -> *mut ::std::os::raw::c_void,
    >,
    pub release: ::std::option::Option<
        unsafe extern "C" fn(
            user_data: *mut ::std::os::raw::c_void,
            memory: *mut ::std::os::raw::c_void,
            stream: *mut ::std::os::raw::c_void,
        ),
    >,
    pub user_data: *mut ::std::os::raw::c_void,
}
extern "C" {
    pub fn foveal_context_options_init(
        options: *mut foveal_context_options,
        size: usize,
    ) -> foveal_status;
}
extern "C" {
    pub fn foveal_context_create(
        options: *const foveal_context_options,
        context: *mut *mut foveal_context,
    ) -> foveal_status;
}
extern "C" {
    pub fn foveal_context_destroy(context: *mut foveal_context) -> foveal_status;
}
extern "C" {
    pub fn foveal_context_set_stream(
        context: *mut foveal_context,
        stream: *mut ::std::os::raw::c_void,
    ) -> foveal_status;
}
extern "C" {
    pub fn foveal_context_set_threads(context: *mut foveal_context, threads: i32) -> foveal_status;
}
extern "C" {
    pub fn foveal_allocate(
        context: *mut foveal_context,
        bytes: usize,
        memory: *mut *mut ::std::os::raw::c_void,
    ) -> foveal_status;
}
extern "C" {
    pub fn foveal_free(
        context: *mut foveal_context,
        memory: *mut ::std::os::raw::c_void,
    ) -> foveal_status;
}
extern "C" {
    pub fn foveal_copy_to_device(
        context: *mut foveal_context,
        destination: *mut ::std::os::raw::c_void,
        source: *const ::std::os::raw::c_void,
        bytes: usize,
    ) -> foveal_status;
}
extern "C" {
    pub fn foveal_copy_to_host(
        context: *mut foveal_context,
        destination: *mut ::std::os::raw::c_void,
        source: *const ::std::os::raw::c_void,
        bytes: usize,
    ) -> foveal_status;
}
extern "C" {
    pub fn foveal_synchronize(context: *mut foveal_context) -> foveal_status;
}
extern "C" {
    pub fn foveal_context_device_name(
        context: *const foveal_context,
        name: *mut *const ::std::os::raw::c_char,
    ) -> foveal_status;
}
extern "C" {
    pub fn foveal_variant_name(index: usize) -> *const ::std::os::raw::c_char;
}
extern "C" {
    pub fn foveal_context_prefer_variant(
        context: *mut foveal_context,
        name: *const ::std::os::raw::c_char,
    ) -> foveal_status;
}
extern "C" {
    pub fn foveal_context_set_instruction_set(
        context: *mut foveal_context,
        name: *const ::std::os::raw::c_char,
    ) -> foveal_status;
}
extern "C" {
    pub fn foveal_context_set_trace(
        context: *mut foveal_context,
        trace: ::std::option::Option<
            unsafe extern "C" fn(
                user_data: *mut ::std::os::raw::c_void,
                name: *const ::std::os::raw::c_char,
            ),
        >,
        user_data: *mut ::std::os::raw::c_void,
    ) -> foveal_status;
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct foveal_label_options {
    pub struct_size: u32,
    pub connectivity: i32,
    pub use_threshold: i32,
    pub multivalue: i32,
    pub threshold: f64,
    pub thresholds: *const foveal_tensor,
    pub compact: i32,
    pub clear_border: i32,
    pub min_area: i64,
    pub max_area: i64,
    pub max_components: i64,
    pub intensity: *const foveal_tensor,
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct foveal_label_outputs {
    pub struct_size: u32,
    pub reserved: u32,
    pub labels: *const foveal_tensor,
    pub count: *const foveal_tensor,
    pub area: *const foveal_tensor,
    pub bbox: *const foveal_tensor,
    pub centroid: *const foveal_tensor,
    pub first: *const foveal_tensor,
    pub intensity_min: *const foveal_tensor,
    pub intensity_max: *const foveal_tensor,
    pub intensity_mean: *const foveal_tensor,
}
pub const FOVEAL_OUTPUT_LABELS: _bindgen_ty_7 = 0;
pub const FOVEAL_OUTPUT_COUNT: _bindgen_ty_7 = 1;
pub const FOVEAL_OUTPUT_AREA: _bindgen_ty_7 = 2;
pub const FOVEAL_OUTPUT_BBOX: _bindgen_ty_7 = 3;
pub const FOVEAL_OUTPUT_CENTROID: _bindgen_ty_7 = 4;
pub const FOVEAL_OUTPUT_FIRST: _bindgen_ty_7 = 5;
pub const FOVEAL_OUTPUT_SCORE: _bindgen_ty_7 = 6;
pub const FOVEAL_OUTPUT_THRESHOLD: _bindgen_ty_7 = 7;
pub const FOVEAL_OUTPUT_CHOSEN: _bindgen_ty_7 = 8;
pub const FOVEAL_OUTPUT_CHOSEN_AREA: _bindgen_ty_7 = 9;
pub const FOVEAL_OUTPUT_CHOSEN_BBOX: _bindgen_ty_7 = 10;
pub const FOVEAL_OUTPUT_GAZES: _bindgen_ty_7 = 11;
pub const FOVEAL_OUTPUT_PATCHES: _bindgen_ty_7 = 12;
pub const FOVEAL_OUTPUT_INTENSITY_MIN: _bindgen_ty_7 = 13;
pub const FOVEAL_OUTPUT_INTENSITY_MAX: _bindgen_ty_7 = 14;
pub const FOVEAL_OUTPUT_INTENSITY_MEAN: _bindgen_ty_7 = 15;
pub const FOVEAL_OUTPUT_INTENSITY_STD: _bindgen_ty_7 = 16;
pub const FOVEAL_OUTPUT_INTENSITY_SUM: _bindgen_ty_7 = 17;
pub const FOVEAL_OUTPUT_CENTROID_WEIGHTED: _bindgen_ty_7 = 18;
pub const FOVEAL_OUTPUT_AXIS_MAJOR_LENGTH: _bindgen_ty_7 = 19;
pub const FOVEAL_OUTPUT_AXIS_MINOR_LENGTH: _bindgen_ty_7 = 20;
pub const FOVEAL_OUTPUT_EQUIVALENT_DIAMETER_AREA: _bindgen_ty_7 = 21;
pub const FOVEAL_OUTPUT_EXTENT: _bindgen_ty_7 = 22;
pub const FOVEAL_OUTPUT_ECCENTRICITY: _bindgen_ty_7 = 23;
pub const FOVEAL_OUTPUT_ORIENTATION: _bindgen_ty_7 = 24;
pub const FOVEAL_OUTPUT_PERIMETER_CROFTON: _bindgen_ty_7 = 25;
pub const FOVEAL_OUTPUT_EULER_NUMBER: _bindgen_ty_7 = 26;
pub const FOVEAL_OUTPUT_LARGEST: _bindgen_ty_7 = 27;
pub const FOVEAL_OUTPUT_PROPERTIES: _bindgen_ty_7 = 256;
pub type _bindgen_ty_7 = ::std::os::raw::c_int;
extern "C" {
    pub fn foveal_label_options_init(
        options: *mut foveal_label_options,
        size: usize,
    ) -> foveal_status;
}
extern "C" {
    pub fn foveal_label_outputs_init(
        outputs: *mut foveal_label_outputs,
        size: usize,
    ) -> foveal_status;
}
extern "C" {
    pub fn foveal_label_query(
        image: *const foveal_tensor,
        options: *const foveal_label_options,
        output: i32,
        spec: *mut foveal_spec,
    ) -> foveal_status;
}
extern "C" {
    pub fn foveal_label(
        context: *mut foveal_context,
        image: *const foveal_tensor,
        outputs: *const foveal_label_outputs,
        options: *const foveal_label_options,
    ) -> foveal_status;
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct foveal_cleanup_options {
    pub struct_size: u32,
    pub connectivity: i32,
    pub use_threshold: i32,
    pub multivalue: i32,
    pub threshold: f64,
    pub thresholds: *const foveal_tensor,
    pub border: i64,
}
extern "C" {
    pub fn foveal_cleanup_options_init(
        options: *mut foveal_cleanup_options,
        size: usize,
    ) -> foveal_status;
}
extern "C" {
    pub fn foveal_cleanup_query(
        image: *const foveal_tensor,
        options: *const foveal_cleanup_options,
        spec: *mut foveal_spec,
    ) -> foveal_status;
}
extern "C" {
    pub fn foveal_remove_small(
        context: *mut foveal_context,
        image: *const foveal_tensor,
        min_area: i64,
        output: *const foveal_tensor,
        options: *const foveal_cleanup_options,
    ) -> foveal_status;
}
extern "C" {
    pub fn foveal_keep_largest(
        context: *mut foveal_context,
        image: *const foveal_tensor,
        k: i64,
        output: *const foveal_tensor,
        options: *const foveal_cleanup_options,
    ) -> foveal_status;
}
extern "C" {
    pub fn foveal_fill_holes(
        context: *mut foveal_context,
        image: *const foveal_tensor,
        max_area: i64,
        output: *const foveal_tensor,
        options: *const foveal_cleanup_options,
    ) -> foveal_status;
}
pub const FOVEAL_PADDING_EXPLICIT: _bindgen_ty_8 = 0;
pub const FOVEAL_PADDING_SAME: _bindgen_ty_8 = 1;
pub type _bindgen_ty_8 = ::std::os::raw::c_int;
pub const FOVEAL_PAD_ZEROS: _bindgen_ty_9 = 0;
pub const FOVEAL_PAD_REPLICATE: _bindgen_ty_9 = 1;
pub const FOVEAL_PAD_REFLECT: _bindgen_ty_9 = 2;
pub type _bindgen_ty_9 = ::std::os::raw::c_int;
pub const FOVEAL_ACTIVATION_NONE: _bindgen_ty_10 = 0;
pub const FOVEAL_ACTIVATION_RELU: _bindgen_ty_10 = 1;
pub const FOVEAL_ACTIVATION_RELU6: _bindgen_ty_10 = 2;
pub type _bindgen_ty_10 = ::std::os::raw::c_int;
pub const FOVEAL_PRECISION_FULL: _bindgen_ty_11 = 0;
pub const FOVEAL_PRECISION_TF32: _bindgen_ty_11 = 1;
pub type _bindgen_ty_11 = ::std::os::raw::c_int;
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct foveal_conv_options {
    pub struct_size: u32,
    pub layout: i32,
    pub stride: [i32; 3usize],
    pub dilation: [i32; 3usize],
    pub padding_before: [i32; 3usize],
    pub padding_after: [i32; 3usize],
    pub padding: i32,
    pub padding_mode: i32,
    pub groups: i32,
    pub activation: i32,
    pub precision: i32,
}
extern "C" {
    pub fn foveal_conv_options_init(
        options: *mut foveal_conv_options,
        size: usize,
    ) -> foveal_status;
}
extern "C" {
    pub fn foveal_conv_query(
        x: *const foveal_tensor,
        weight: *const foveal_tensor,
        options: *const foveal_conv_options,
        spec: *mut foveal_spec,
    ) -> foveal_status;
}
extern "C" {
    pub fn foveal_conv(
        context: *mut foveal_context,
        x: *const foveal_tensor,
        weight: *const foveal_tensor,
        bias: *const foveal_tensor,
        output: *const foveal_tensor,
        options: *const foveal_conv_options,
    ) -> foveal_status;
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct foveal_conv_plan {
    _unused: [u8; 0],
}
extern "C" {
    pub fn foveal_conv_plan_create(
        context: *mut foveal_context,
        weight: *const foveal_tensor,
        bias: *const foveal_tensor,
        options: *const foveal_conv_options,
        plan: *mut *mut foveal_conv_plan,
    ) -> foveal_status;
}
extern "C" {
    pub fn foveal_conv_plan_destroy(plan: *mut foveal_conv_plan) -> foveal_status;
}
extern "C" {
    pub fn foveal_conv_plan_query(
        plan: *const foveal_conv_plan,
        x: *const foveal_tensor,
        spec: *mut foveal_spec,
    ) -> foveal_status;
}
extern "C" {
    pub fn foveal_conv_plan_run(
        context: *mut foveal_context,
        plan: *const foveal_conv_plan,
        x: *const foveal_tensor,
        output: *const foveal_tensor,
    ) -> foveal_status;
}
extern "C" {
    pub fn foveal_im2col_query(
        x: *const foveal_tensor,
        kernel_size: *const i32,
        axes: i32,
        options: *const foveal_conv_options,
        spec: *mut foveal_spec,
    ) -> foveal_status;
}
extern "C" {
    pub fn foveal_im2col(
        context: *mut foveal_context,
        x: *const foveal_tensor,
        kernel_size: *const i32,
        axes: i32,
        output: *const foveal_tensor,
        options: *const foveal_conv_options,
    ) -> foveal_status;
}
pub const FOVEAL_METHOD_LINEAR: _bindgen_ty_12 = 0;
pub const FOVEAL_METHOD_LOWER: _bindgen_ty_12 = 1;
pub const FOVEAL_METHOD_HIGHER: _bindgen_ty_12 = 2;
pub const FOVEAL_METHOD_NEAREST: _bindgen_ty_12 = 3;
pub const FOVEAL_METHOD_MIDPOINT: _bindgen_ty_12 = 4;
pub type _bindgen_ty_12 = ::std::os::raw::c_int;
pub const FOVEAL_NAN_PROPAGATE: _bindgen_ty_13 = 0;
pub const FOVEAL_NAN_OMIT: _bindgen_ty_13 = 1;
pub const FOVEAL_NAN_SANITIZE: _bindgen_ty_13 = 2;
pub type _bindgen_ty_13 = ::std::os::raw::c_int;
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct foveal_quantile_options {
    pub struct_size: u32,
    pub method: i32,
    pub nan_policy: i32,
    pub axis_count: i32,
    pub axes: *const i32,
}
extern "C" {
    pub fn foveal_quantile_options_init(
        options: *mut foveal_quantile_options,
        size: usize,
    ) -> foveal_status;
}
extern "C" {
    pub fn foveal_quantile_query(
        x: *const foveal_tensor,
        q_count: usize,
        options: *const foveal_quantile_options,
        spec: *mut foveal_spec,
    ) -> foveal_status;
}
extern "C" {
    pub fn foveal_quantile(
        context: *mut foveal_context,
        x: *const foveal_tensor,
        q: *const f64,
        q_count: usize,
        output: *const foveal_tensor,
        options: *const foveal_quantile_options,
    ) -> foveal_status;
}
extern "C" {
    pub fn foveal_gaussian_query(
        image: *const foveal_tensor,
        sigma: *const f64,
        ndim: i32,
        spec: *mut foveal_spec,
    ) -> foveal_status;
}
extern "C" {
    pub fn foveal_gaussian(
        context: *mut foveal_context,
        image: *const foveal_tensor,
        sigma: *const f64,
        ndim: i32,
        output: *const foveal_tensor,
    ) -> foveal_status;
}
extern "C" {
    pub fn foveal_background_query(
        image: *const foveal_tensor,
        size: *const i64,
        ndim: i32,
        spec: *mut foveal_spec,
    ) -> foveal_status;
}
extern "C" {
    pub fn foveal_background(
        context: *mut foveal_context,
        image: *const foveal_tensor,
        size: *const i64,
        ndim: i32,
        output: *const foveal_tensor,
    ) -> foveal_status;
}
pub const FOVEAL_THRESHOLD_QUANTILE: _bindgen_ty_14 = 0;
pub const FOVEAL_THRESHOLD_FIXED: _bindgen_ty_14 = 1;
pub const FOVEAL_THRESHOLD_OTSU: _bindgen_ty_14 = 2;
pub const FOVEAL_THRESHOLD_AUTO: _bindgen_ty_14 = 3;
pub const FOVEAL_THRESHOLD_NOISE: _bindgen_ty_14 = 4;
pub type _bindgen_ty_14 = ::std::os::raw::c_int;
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct foveal_threshold_options {
    pub struct_size: u32,
    pub method: i32,
    pub ndim: i64,
    pub snr: f64,
}
extern "C" {
    pub fn foveal_threshold_options_init(
        options: *mut foveal_threshold_options,
        size: usize,
    ) -> foveal_status;
}
extern "C" {
    pub fn foveal_threshold_query(
        image: *const foveal_tensor,
        options: *const foveal_threshold_options,
        spec: *mut foveal_spec,
    ) -> foveal_status;
}
extern "C" {
    pub fn foveal_threshold(
        context: *mut foveal_context,
        image: *const foveal_tensor,
        output: *const foveal_tensor,
        options: *const foveal_threshold_options,
    ) -> foveal_status;
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct foveal_distance_options {
    pub struct_size: u32,
    pub ndim: i32,
    pub spacing: [f64; 3usize],
    pub squared: i64,
}
extern "C" {
    pub fn foveal_distance_options_init(
        options: *mut foveal_distance_options,
        size: usize,
    ) -> foveal_status;
}
extern "C" {
    pub fn foveal_distance_query(
        mask: *const foveal_tensor,
        options: *const foveal_distance_options,
        spec: *mut foveal_spec,
    ) -> foveal_status;
}
extern "C" {
    pub fn foveal_distance(
        context: *mut foveal_context,
        mask: *const foveal_tensor,
        output: *const foveal_tensor,
        options: *const foveal_distance_options,
    ) -> foveal_status;
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct foveal_expand_options {
    pub struct_size: u32,
    pub ndim: i32,
    pub spacing: [f64; 3usize],
}
extern "C" {
    pub fn foveal_expand_options_init(
        options: *mut foveal_expand_options,
        size: usize,
    ) -> foveal_status;
}
extern "C" {
    pub fn foveal_expand_query(
        labels: *const foveal_tensor,
        options: *const foveal_expand_options,
        spec: *mut foveal_spec,
    ) -> foveal_status;
}
extern "C" {
    pub fn foveal_expand(
        context: *mut foveal_context,
        labels: *const foveal_tensor,
        distance: f64,
        output: *const foveal_tensor,
        options: *const foveal_expand_options,
    ) -> foveal_status;
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct foveal_regions_outputs {
    pub struct_size: u32,
    pub reserved: u32,
    pub labels: *const foveal_tensor,
    pub count: *const foveal_tensor,
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct foveal_watershed_options {
    pub struct_size: u32,
    pub connectivity: i32,
    pub depth: f64,
    pub markers: *const foveal_tensor,
    pub mask: *const foveal_tensor,
}
extern "C" {
    pub fn foveal_regions_outputs_init(
        outputs: *mut foveal_regions_outputs,
        size: usize,
    ) -> foveal_status;
}
extern "C" {
    pub fn foveal_watershed_options_init(
        options: *mut foveal_watershed_options,
        size: usize,
    ) -> foveal_status;
}
extern "C" {
    pub fn foveal_watershed_query(
        image: *const foveal_tensor,
        options: *const foveal_watershed_options,
        output: i32,
        spec: *mut foveal_spec,
    ) -> foveal_status;
}
extern "C" {
    pub fn foveal_watershed(
        context: *mut foveal_context,
        image: *const foveal_tensor,
        outputs: *const foveal_regions_outputs,
        options: *const foveal_watershed_options,
    ) -> foveal_status;
}
extern "C" {
    pub fn foveal_select_query(
        labels: *const foveal_tensor,
        keep: *const foveal_tensor,
        ndim: i32,
        output: i32,
        spec: *mut foveal_spec,
    ) -> foveal_status;
}
extern "C" {
    pub fn foveal_select(
        context: *mut foveal_context,
        labels: *const foveal_tensor,
        keep: *const foveal_tensor,
        ndim: i32,
        outputs: *const foveal_regions_outputs,
    ) -> foveal_status;
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct foveal_measure_options {
    pub struct_size: u32,
    pub ndim: i32,
    pub spacing: [f64; 3usize],
    pub max_label: i64,
    pub intensity: *const foveal_tensor,
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct foveal_measure_outputs {
    pub struct_size: u32,
    pub reserved: u32,
    pub area: *const foveal_tensor,
    pub bbox: *const foveal_tensor,
    pub centroid: *const foveal_tensor,
    pub intensity_min: *const foveal_tensor,
    pub intensity_max: *const foveal_tensor,
    pub intensity_mean: *const foveal_tensor,
    pub intensity_std: *const foveal_tensor,
    pub intensity_sum: *const foveal_tensor,
    pub centroid_weighted: *const foveal_tensor,
    pub axis_major_length: *const foveal_tensor,
    pub axis_minor_length: *const foveal_tensor,
    pub equivalent_diameter_area: *const foveal_tensor,
    pub extent: *const foveal_tensor,
    pub eccentricity: *const foveal_tensor,
    pub orientation: *const foveal_tensor,
    pub perimeter_crofton: *const foveal_tensor,
    pub euler_number: *const foveal_tensor,
    pub largest: *const foveal_tensor,
}
extern "C" {
    pub fn foveal_measure_options_init(
        options: *mut foveal_measure_options,
        size: usize,
    ) -> foveal_status;
}
extern "C" {
    pub fn foveal_measure_outputs_init(
        outputs: *mut foveal_measure_outputs,
        size: usize,
    ) -> foveal_status;
}
extern "C" {
    pub fn foveal_measure_query(
        labels: *const foveal_tensor,
        options: *const foveal_measure_options,
        output: i32,
        spec: *mut foveal_spec,
    ) -> foveal_status;
}
extern "C" {
    pub fn foveal_measure(
        context: *mut foveal_context,
        labels: *const foveal_tensor,
        outputs: *const foveal_measure_outputs,
        options: *const foveal_measure_options,
    ) -> foveal_status;
}
pub const FOVEAL_MAX_LEVELS: _bindgen_ty_15 = 8;
pub type _bindgen_ty_15 = ::std::os::raw::c_int;
pub const FOVEAL_GAUSSIAN: _bindgen_ty_16 = 0;
pub const FOVEAL_LAPLACIAN: _bindgen_ty_16 = 1;
pub type _bindgen_ty_16 = ::std::os::raw::c_int;
pub const FOVEAL_WARPED: _bindgen_ty_17 = 0;
pub const FOVEAL_PATCHED: _bindgen_ty_17 = 1;
pub type _bindgen_ty_17 = ::std::os::raw::c_int;
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct foveal_pyramid_options {
    pub struct_size: u32,
    pub layout: i32,
    pub kind: i32,
}
extern "C" {
    pub fn foveal_pyramid_options_init(
        options: *mut foveal_pyramid_options,
        size: usize,
    ) -> foveal_status;
}
extern "C" {
    pub fn foveal_pyramid_query(
        images: *const foveal_tensor,
        options: *const foveal_pyramid_options,
        level: i32,
        spec: *mut foveal_spec,
    ) -> foveal_status;
}
extern "C" {
    pub fn foveal_pyramid(
        context: *mut foveal_context,
        images: *const foveal_tensor,
        levels: *const foveal_tensor,
        level_count: i32,
        options: *const foveal_pyramid_options,
    ) -> foveal_status;
}
extern "C" {
    pub fn foveal_pyramid_backward_query(
        gradients: *const foveal_tensor,
        level_count: i32,
        options: *const foveal_pyramid_options,
        spec: *mut foveal_spec,
    ) -> foveal_status;
}
extern "C" {
    pub fn foveal_pyramid_backward(
        context: *mut foveal_context,
        gradients: *const foveal_tensor,
        level_count: i32,
        output: *const foveal_tensor,
        options: *const foveal_pyramid_options,
    ) -> foveal_status;
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct foveal_foveate_options {
    pub struct_size: u32,
    pub layout: i32,
    pub kind: i32,
    pub mode: i32,
    pub patch_height: i32,
    pub patch_width: i32,
}
extern "C" {
    pub fn foveal_foveate_options_init(
        options: *mut foveal_foveate_options,
        size: usize,
    ) -> foveal_status;
}
extern "C" {
    pub fn foveal_foveate_query(
        levels: *const foveal_tensor,
        level_count: i32,
        gazes: *const foveal_tensor,
        options: *const foveal_foveate_options,
        spec: *mut foveal_spec,
    ) -> foveal_status;
}
extern "C" {
    pub fn foveal_foveate(
        context: *mut foveal_context,
        levels: *const foveal_tensor,
        level_count: i32,
        gazes: *const foveal_tensor,
        patches: *const foveal_tensor,
        options: *const foveal_foveate_options,
    ) -> foveal_status;
}
extern "C" {
    pub fn foveal_foveate_backward_gazes_query(
        levels: *const foveal_tensor,
        level_count: i32,
        gazes: *const foveal_tensor,
        options: *const foveal_foveate_options,
        spec: *mut foveal_spec,
    ) -> foveal_status;
}
extern "C" {
    pub fn foveal_foveate_backward_gazes(
        context: *mut foveal_context,
        levels: *const foveal_tensor,
        level_count: i32,
        gazes: *const foveal_tensor,
        gradient: *const foveal_tensor,
        output: *const foveal_tensor,
        options: *const foveal_foveate_options,
    ) -> foveal_status;
}
extern "C" {
    pub fn foveal_foveate_backward_level_query(
        levels: *const foveal_tensor,
        level_count: i32,
        gazes: *const foveal_tensor,
        level: i32,
        options: *const foveal_foveate_options,
        spec: *mut foveal_spec,
    ) -> foveal_status;
}
extern "C" {
    pub fn foveal_foveate_backward_level(
        context: *mut foveal_context,
        levels: *const foveal_tensor,
        level_count: i32,
        gazes: *const foveal_tensor,
        gradient: *const foveal_tensor,
        level: i32,
        output: *const foveal_tensor,
        options: *const foveal_foveate_options,
    ) -> foveal_status;
}
extern "C" {
    pub fn foveal_gaze(
        height: i64,
        width: i64,
        x: f64,
        y: f64,
        sigma: f64,
        radius: f64,
        gaze: *mut f32,
    ) -> foveal_status;
}
pub const FOVEAL_SPLIT_NONE: _bindgen_ty_18 = 0;
pub const FOVEAL_SPLIT_SHAPE: _bindgen_ty_18 = 1;
pub const FOVEAL_SPLIT_PEAKS: _bindgen_ty_18 = 2;
pub type _bindgen_ty_18 = ::std::os::raw::c_int;
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct foveal_spot_options {
    pub struct_size: u32,
    pub layout: i32,
    pub sigma: f64,
    pub background_sigma: f64,
    pub channel_weights: *const foveal_tensor,
    pub weight: *const foveal_tensor,
    pub threshold_mode: i32,
    pub dark: i32,
    pub q: f64,
    pub connectivity: i32,
    pub clear_border: i32,
    pub min_area: i64,
    pub max_area: i64,
    pub max_components: i64,
    pub top_k: i32,
    pub patch_size: i32,
    pub extent: f64,
    pub threshold: f64,
    pub thresholds: *const foveal_tensor,
    pub snr: f64,
    pub sigmas: [f64; 3usize],
    pub background_size: [i64; 3usize],
    pub split: i64,
    pub depth: f64,
    pub spacing: [f64; 3usize],
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct foveal_spot_outputs {
    pub struct_size: u32,
    pub reserved: u32,
    pub score: *const foveal_tensor,
    pub threshold: *const foveal_tensor,
    pub labels: *const foveal_tensor,
    pub count: *const foveal_tensor,
    pub area: *const foveal_tensor,
    pub bbox: *const foveal_tensor,
    pub centroid: *const foveal_tensor,
    pub chosen: *const foveal_tensor,
    pub chosen_area: *const foveal_tensor,
    pub chosen_bbox: *const foveal_tensor,
    pub gazes: *const foveal_tensor,
    pub patches: *const foveal_tensor,
    pub properties: *const foveal_measure_outputs,
}
extern "C" {
    pub fn foveal_spot_options_init(
        options: *mut foveal_spot_options,
        size: usize,
    ) -> foveal_status;
}
extern "C" {
    pub fn foveal_spot_outputs_init(
        outputs: *mut foveal_spot_outputs,
        size: usize,
    ) -> foveal_status;
}
extern "C" {
    pub fn foveal_spot_query(
        images: *const foveal_tensor,
        options: *const foveal_spot_options,
        output: i32,
        spec: *mut foveal_spec,
    ) -> foveal_status;
}
extern "C" {
    pub fn foveal_spot(
        context: *mut foveal_context,
        images: *const foveal_tensor,
        outputs: *const foveal_spot_outputs,
        options: *const foveal_spot_options,
    ) -> foveal_status;
}
