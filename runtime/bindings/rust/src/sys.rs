//! foveal.h, as tools/bindgen writes it. Do not edit.
#![allow(dead_code, non_camel_case_types)]

pub type foveal_status = i32;
extern "C" {
    pub fn foveal_last_error() -> *const ::std::os::raw::c_char;
}
extern "C" {
    pub fn foveal_version() -> *const ::std::os::raw::c_char;
}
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
