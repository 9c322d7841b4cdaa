/* The declarations of version 0.2, which every later one must honour. Once it is released, never
 * edit this file. */
#ifndef FOVEAL_FOVEAL_H
#define FOVEAL_FOVEAL_H

#include <stddef.h>
#include <stdint.h>

#define FOVEAL_VERSION "0.2.0"

#if defined(__GNUC__)
#define FOVEAL_API __attribute__((visibility("default")))
#else
#define FOVEAL_API
#endif

#ifdef __cplusplus
extern "C" {
#endif

typedef int32_t foveal_status;
enum {
  FOVEAL_OK = 0,
  FOVEAL_INVALID_ARGUMENT = 1,
  FOVEAL_UNSUPPORTED = 2,
  FOVEAL_OUT_OF_MEMORY = 3,
  FOVEAL_DEVICE_UNAVAILABLE = 4,
  FOVEAL_DEVICE_ERROR = 5,
  FOVEAL_INTERNAL_ERROR = 6,
  FOVEAL_INVALID_TYPE = 7
};

FOVEAL_API const char* foveal_last_error(void);

FOVEAL_API const char* foveal_version(void);

enum { FOVEAL_CPU = 1, FOVEAL_CUDA = 2 };
enum { FOVEAL_INT = 0, FOVEAL_UINT = 1, FOVEAL_FLOAT = 2, FOVEAL_BOOL = 6 };
enum { FOVEAL_CHANNELS_FIRST = 0, FOVEAL_CHANNELS_LAST = 1, FOVEAL_GREY = 2 };
enum { FOVEAL_MAX_RANK = 12 };
enum { FOVEAL_UNSET = -1 };

typedef struct foveal_device {
  int32_t type;
  int32_t id;
} foveal_device;

typedef struct foveal_dtype {
  uint8_t code;
  uint8_t bits;
  uint16_t lanes;
} foveal_dtype;

typedef struct foveal_tensor {
  void* data;
  foveal_device device;
  int32_t ndim;
  foveal_dtype dtype;
  int64_t* shape;
  int64_t* strides;
  uint64_t byte_offset;
} foveal_tensor;

typedef struct foveal_spec {
  foveal_dtype dtype;
  int32_t ndim;
  int64_t shape[FOVEAL_MAX_RANK];
} foveal_spec;

typedef struct foveal_context foveal_context;

typedef struct foveal_context_options {
  uint32_t struct_size;
  int32_t threads;
  foveal_device device;
  void* stream;
  void* (*allocate)(void* user_data, size_t bytes, void* stream);
  void (*release)(void* user_data, void* memory, void* stream);
  void* user_data;
} foveal_context_options;

FOVEAL_API foveal_status foveal_context_options_init(foveal_context_options* options, size_t size);

FOVEAL_API foveal_status foveal_context_create(const foveal_context_options* options,
                                               foveal_context** context);

FOVEAL_API foveal_status foveal_context_destroy(foveal_context* context);

FOVEAL_API foveal_status foveal_context_set_stream(foveal_context* context, void* stream);
FOVEAL_API foveal_status foveal_context_set_threads(foveal_context* context, int32_t threads);

FOVEAL_API foveal_status foveal_allocate(foveal_context* context, size_t bytes, void** memory);

FOVEAL_API foveal_status foveal_free(foveal_context* context, void* memory);

FOVEAL_API foveal_status foveal_copy_to_device(foveal_context* context, void* destination,
                                               const void* source, size_t bytes);
FOVEAL_API foveal_status foveal_copy_to_host(foveal_context* context, void* destination,
                                             const void* source, size_t bytes);
FOVEAL_API foveal_status foveal_synchronize(foveal_context* context);

FOVEAL_API foveal_status foveal_context_device_name(const foveal_context* context,
                                                    const char** name);

FOVEAL_API const char* foveal_variant_name(size_t index);

FOVEAL_API foveal_status foveal_context_prefer_variant(foveal_context* context, const char* name);

FOVEAL_API foveal_status foveal_context_set_instruction_set(foveal_context* context,
                                                            const char* name);

FOVEAL_API foveal_status foveal_context_set_trace(foveal_context* context,
                                                  void (*trace)(void* user_data, const char* name),
                                                  void* user_data);

typedef struct foveal_label_options {
  uint32_t struct_size;
  int32_t connectivity;
  int32_t use_threshold;
  int32_t multivalue;
  double threshold;
  const foveal_tensor* thresholds;
  int32_t compact;
  int32_t clear_border;
  int64_t min_area;
  int64_t max_area;
  int64_t max_components;
  const foveal_tensor* intensity;
} foveal_label_options;

typedef struct foveal_label_outputs {
  uint32_t struct_size;
  uint32_t reserved;
  const foveal_tensor* labels;
  const foveal_tensor* count;
  const foveal_tensor* area;
  const foveal_tensor* bbox;
  const foveal_tensor* centroid;
  const foveal_tensor* first;
  const foveal_tensor* intensity_min;
  const foveal_tensor* intensity_max;
  const foveal_tensor* intensity_mean;
} foveal_label_outputs;

enum {
  FOVEAL_OUTPUT_LABELS = 0,
  FOVEAL_OUTPUT_COUNT = 1,
  FOVEAL_OUTPUT_AREA = 2,
  FOVEAL_OUTPUT_BBOX = 3,
  FOVEAL_OUTPUT_CENTROID = 4,
  FOVEAL_OUTPUT_FIRST = 5,
  FOVEAL_OUTPUT_SCORE = 6,
  FOVEAL_OUTPUT_THRESHOLD = 7,
  FOVEAL_OUTPUT_CHOSEN = 8,
  FOVEAL_OUTPUT_CHOSEN_AREA = 9,
  FOVEAL_OUTPUT_CHOSEN_BBOX = 10,
  FOVEAL_OUTPUT_GAZES = 11,
  FOVEAL_OUTPUT_PATCHES = 12,
  FOVEAL_OUTPUT_INTENSITY_MIN = 13,
  FOVEAL_OUTPUT_INTENSITY_MAX = 14,
  FOVEAL_OUTPUT_INTENSITY_MEAN = 15,
  FOVEAL_OUTPUT_INTENSITY_STD = 16,
  FOVEAL_OUTPUT_INTENSITY_SUM = 17,
  FOVEAL_OUTPUT_CENTROID_WEIGHTED = 18,
  FOVEAL_OUTPUT_AXIS_MAJOR_LENGTH = 19,
  FOVEAL_OUTPUT_AXIS_MINOR_LENGTH = 20,
  FOVEAL_OUTPUT_EQUIVALENT_DIAMETER_AREA = 21,
  FOVEAL_OUTPUT_EXTENT = 22,
  FOVEAL_OUTPUT_ECCENTRICITY = 23,
  FOVEAL_OUTPUT_ORIENTATION = 24,
  FOVEAL_OUTPUT_PERIMETER_CROFTON = 25,
  FOVEAL_OUTPUT_EULER_NUMBER = 26,
  FOVEAL_OUTPUT_LARGEST = 27,
  FOVEAL_OUTPUT_PROPERTIES = 256
};

FOVEAL_API foveal_status foveal_label_options_init(foveal_label_options* options, size_t size);
FOVEAL_API foveal_status foveal_label_outputs_init(foveal_label_outputs* outputs, size_t size);
FOVEAL_API foveal_status foveal_label_query(const foveal_tensor* image,
                                            const foveal_label_options* options, int32_t output,
                                            foveal_spec* spec);

FOVEAL_API foveal_status foveal_label(foveal_context* context, const foveal_tensor* image,
                                      const foveal_label_outputs* outputs,
                                      const foveal_label_options* options);

typedef struct foveal_cleanup_options {
  uint32_t struct_size;
  int32_t connectivity;
  int32_t use_threshold;
  int32_t multivalue;
  double threshold;
  const foveal_tensor* thresholds;
  int64_t border;
} foveal_cleanup_options;

FOVEAL_API foveal_status foveal_cleanup_options_init(foveal_cleanup_options* options, size_t size);

FOVEAL_API foveal_status foveal_cleanup_query(const foveal_tensor* image,
                                              const foveal_cleanup_options* options,
                                              foveal_spec* spec);

FOVEAL_API foveal_status foveal_remove_small(foveal_context* context, const foveal_tensor* image,
                                             int64_t min_area, const foveal_tensor* output,
                                             const foveal_cleanup_options* options);

FOVEAL_API foveal_status foveal_keep_largest(foveal_context* context, const foveal_tensor* image,
                                             int64_t k, const foveal_tensor* output,
                                             const foveal_cleanup_options* options);

FOVEAL_API foveal_status foveal_fill_holes(foveal_context* context, const foveal_tensor* image,
                                           int64_t max_area, const foveal_tensor* output,
                                           const foveal_cleanup_options* options);

enum { FOVEAL_PADDING_EXPLICIT = 0, FOVEAL_PADDING_SAME = 1 };
enum { FOVEAL_PAD_ZEROS = 0, FOVEAL_PAD_REPLICATE = 1, FOVEAL_PAD_REFLECT = 2 };
enum { FOVEAL_ACTIVATION_NONE = 0, FOVEAL_ACTIVATION_RELU = 1, FOVEAL_ACTIVATION_RELU6 = 2 };
enum { FOVEAL_PRECISION_FULL = 0, FOVEAL_PRECISION_TF32 = 1 };

typedef struct foveal_conv_options {
  uint32_t struct_size;
  int32_t layout;
  int32_t stride[3];
  int32_t dilation[3];
  int32_t padding_before[3];
  int32_t padding_after[3];
  int32_t padding;
  int32_t padding_mode;
  int32_t groups;
  int32_t activation;
  int32_t precision;
} foveal_conv_options;

FOVEAL_API foveal_status foveal_conv_options_init(foveal_conv_options* options, size_t size);
FOVEAL_API foveal_status foveal_conv_query(const foveal_tensor* x, const foveal_tensor* weight,
                                           const foveal_conv_options* options, foveal_spec* spec);

FOVEAL_API foveal_status foveal_conv(foveal_context* context, const foveal_tensor* x,
                                     const foveal_tensor* weight, const foveal_tensor* bias,
                                     const foveal_tensor* output,
                                     const foveal_conv_options* options);

typedef struct foveal_conv_plan foveal_conv_plan;

FOVEAL_API foveal_status foveal_conv_plan_create(foveal_context* context,
                                                 const foveal_tensor* weight,
                                                 const foveal_tensor* bias,
                                                 const foveal_conv_options* options,
                                                 foveal_conv_plan** plan);

FOVEAL_API foveal_status foveal_conv_plan_destroy(foveal_conv_plan* plan);

FOVEAL_API foveal_status foveal_conv_plan_query(const foveal_conv_plan* plan,
                                                const foveal_tensor* x, foveal_spec* spec);

FOVEAL_API foveal_status foveal_conv_plan_run(foveal_context* context, const foveal_conv_plan* plan,
                                              const foveal_tensor* x, const foveal_tensor* output);

FOVEAL_API foveal_status foveal_im2col_query(const foveal_tensor* x, const int32_t* kernel_size,
                                             int32_t axes, const foveal_conv_options* options,
                                             foveal_spec* spec);

FOVEAL_API foveal_status foveal_im2col(foveal_context* context, const foveal_tensor* x,
                                       const int32_t* kernel_size, int32_t axes,
                                       const foveal_tensor* output,
                                       const foveal_conv_options* options);

enum {
  FOVEAL_METHOD_LINEAR = 0,
  FOVEAL_METHOD_LOWER = 1,
  FOVEAL_METHOD_HIGHER = 2,
  FOVEAL_METHOD_NEAREST = 3,
  FOVEAL_METHOD_MIDPOINT = 4
};
enum { FOVEAL_NAN_PROPAGATE = 0, FOVEAL_NAN_OMIT = 1, FOVEAL_NAN_SANITIZE = 2 };

typedef struct foveal_quantile_options {
  uint32_t struct_size;
  int32_t method;
  int32_t nan_policy;
  int32_t axis_count;
  const int32_t* axes;
} foveal_quantile_options;

FOVEAL_API foveal_status foveal_quantile_options_init(foveal_quantile_options* options,
                                                      size_t size);
FOVEAL_API foveal_status foveal_quantile_query(const foveal_tensor* x, size_t q_count,
                                               const foveal_quantile_options* options,
                                               foveal_spec* spec);

FOVEAL_API foveal_status foveal_quantile(foveal_context* context, const foveal_tensor* x,
                                         const double* q, size_t q_count,
                                         const foveal_tensor* output,
                                         const foveal_quantile_options* options);

FOVEAL_API foveal_status foveal_gaussian_query(const foveal_tensor* image, const double* sigma,
                                               int32_t ndim, foveal_spec* spec);

FOVEAL_API foveal_status foveal_gaussian(foveal_context* context, const foveal_tensor* image,
                                         const double* sigma, int32_t ndim,
                                         const foveal_tensor* output);

FOVEAL_API foveal_status foveal_background_query(const foveal_tensor* image, const int64_t* size,
                                                 int32_t ndim, foveal_spec* spec);

FOVEAL_API foveal_status foveal_background(foveal_context* context, const foveal_tensor* image,
                                           const int64_t* size, int32_t ndim,
                                           const foveal_tensor* output);

enum {
  FOVEAL_THRESHOLD_QUANTILE = 0,
  FOVEAL_THRESHOLD_FIXED = 1,
  FOVEAL_THRESHOLD_OTSU = 2,
  FOVEAL_THRESHOLD_AUTO = 3,
  FOVEAL_THRESHOLD_NOISE = 4
};

typedef struct foveal_threshold_options {
  uint32_t struct_size;
  int32_t method;
  int64_t ndim;
  double snr;
} foveal_threshold_options;

FOVEAL_API foveal_status foveal_threshold_options_init(foveal_threshold_options* options,
                                                       size_t size);
FOVEAL_API foveal_status foveal_threshold_query(const foveal_tensor* image,
                                                const foveal_threshold_options* options,
                                                foveal_spec* spec);

FOVEAL_API foveal_status foveal_threshold(foveal_context* context, const foveal_tensor* image,
                                          const foveal_tensor* output,
                                          const foveal_threshold_options* options);

typedef struct foveal_distance_options {
  uint32_t struct_size;
  int32_t ndim;
  double spacing[3];
  int64_t squared;
} foveal_distance_options;

FOVEAL_API foveal_status foveal_distance_options_init(foveal_distance_options* options,
                                                      size_t size);
FOVEAL_API foveal_status foveal_distance_query(const foveal_tensor* mask,
                                               const foveal_distance_options* options,
                                               foveal_spec* spec);

FOVEAL_API foveal_status foveal_distance(foveal_context* context, const foveal_tensor* mask,
                                         const foveal_tensor* output,
                                         const foveal_distance_options* options);

typedef struct foveal_expand_options {
  uint32_t struct_size;
  int32_t ndim;
  double spacing[3];
} foveal_expand_options;

FOVEAL_API foveal_status foveal_expand_options_init(foveal_expand_options* options, size_t size);
FOVEAL_API foveal_status foveal_expand_query(const foveal_tensor* labels,
                                             const foveal_expand_options* options,
                                             foveal_spec* spec);

FOVEAL_API foveal_status foveal_expand(foveal_context* context, const foveal_tensor* labels,
                                       double distance, const foveal_tensor* output,
                                       const foveal_expand_options* options);

typedef struct foveal_regions_outputs {
  uint32_t struct_size;
  uint32_t reserved;
  const foveal_tensor* labels;
  const foveal_tensor* count;
} foveal_regions_outputs;

typedef struct foveal_watershed_options {
  uint32_t struct_size;
  int32_t connectivity;
  double depth;
  const foveal_tensor* markers;
  const foveal_tensor* mask;
} foveal_watershed_options;

FOVEAL_API foveal_status foveal_regions_outputs_init(foveal_regions_outputs* outputs, size_t size);
FOVEAL_API foveal_status foveal_watershed_options_init(foveal_watershed_options* options,
                                                       size_t size);
FOVEAL_API foveal_status foveal_watershed_query(const foveal_tensor* image,
                                                const foveal_watershed_options* options,
                                                int32_t output, foveal_spec* spec);

FOVEAL_API foveal_status foveal_watershed(foveal_context* context, const foveal_tensor* image,
                                          const foveal_regions_outputs* outputs,
                                          const foveal_watershed_options* options);

FOVEAL_API foveal_status foveal_select_query(const foveal_tensor* labels, const foveal_tensor* keep,
                                             int32_t ndim, int32_t output, foveal_spec* spec);

FOVEAL_API foveal_status foveal_select(foveal_context* context, const foveal_tensor* labels,
                                       const foveal_tensor* keep, int32_t ndim,
                                       const foveal_regions_outputs* outputs);

typedef struct foveal_measure_options {
  uint32_t struct_size;
  int32_t ndim;
  double spacing[3];
  int64_t max_label;
  const foveal_tensor* intensity;
} foveal_measure_options;

typedef struct foveal_measure_outputs {
  uint32_t struct_size;
  uint32_t reserved;
  const foveal_tensor* area;
  const foveal_tensor* bbox;
  const foveal_tensor* centroid;
  const foveal_tensor* intensity_min;
  const foveal_tensor* intensity_max;
  const foveal_tensor* intensity_mean;
  const foveal_tensor* intensity_std;
  const foveal_tensor* intensity_sum;
  const foveal_tensor* centroid_weighted;
  const foveal_tensor* axis_major_length;
  const foveal_tensor* axis_minor_length;
  const foveal_tensor* equivalent_diameter_area;
  const foveal_tensor* extent;
  const foveal_tensor* eccentricity;
  const foveal_tensor* orientation;
  const foveal_tensor* perimeter_crofton;
  const foveal_tensor* euler_number;
  const foveal_tensor* largest;
} foveal_measure_outputs;

FOVEAL_API foveal_status foveal_measure_options_init(foveal_measure_options* options, size_t size);
FOVEAL_API foveal_status foveal_measure_outputs_init(foveal_measure_outputs* outputs, size_t size);
FOVEAL_API foveal_status foveal_measure_query(const foveal_tensor* labels,
                                              const foveal_measure_options* options, int32_t output,
                                              foveal_spec* spec);

FOVEAL_API foveal_status foveal_measure(foveal_context* context, const foveal_tensor* labels,
                                        const foveal_measure_outputs* outputs,
                                        const foveal_measure_options* options);

enum { FOVEAL_MAX_LEVELS = 8 };
enum { FOVEAL_GAUSSIAN = 0, FOVEAL_LAPLACIAN = 1 };
enum { FOVEAL_WARPED = 0, FOVEAL_PATCHED = 1 };

typedef struct foveal_pyramid_options {
  uint32_t struct_size;
  int32_t layout;
  int32_t kind;
} foveal_pyramid_options;

FOVEAL_API foveal_status foveal_pyramid_options_init(foveal_pyramid_options* options, size_t size);
FOVEAL_API foveal_status foveal_pyramid_query(const foveal_tensor* images,
                                              const foveal_pyramid_options* options, int32_t level,
                                              foveal_spec* spec);

FOVEAL_API foveal_status foveal_pyramid(foveal_context* context, const foveal_tensor* images,
                                        const foveal_tensor* levels, int32_t level_count,
                                        const foveal_pyramid_options* options);

typedef struct foveal_foveate_options {
  uint32_t struct_size;
  int32_t layout;
  int32_t kind;
  int32_t mode;
  int32_t patch_height;
  int32_t patch_width;
} foveal_foveate_options;

FOVEAL_API foveal_status foveal_foveate_options_init(foveal_foveate_options* options, size_t size);
FOVEAL_API foveal_status foveal_foveate_query(const foveal_tensor* levels, int32_t level_count,
                                              const foveal_tensor* gazes,
                                              const foveal_foveate_options* options,
                                              foveal_spec* spec);

FOVEAL_API foveal_status foveal_foveate(foveal_context* context, const foveal_tensor* levels,
                                        int32_t level_count, const foveal_tensor* gazes,
                                        const foveal_tensor* patches,
                                        const foveal_foveate_options* options);

FOVEAL_API foveal_status foveal_pyramid_backward_query(const foveal_tensor* gradients,
                                                       int32_t level_count,
                                                       const foveal_pyramid_options* options,
                                                       foveal_spec* spec);

FOVEAL_API foveal_status foveal_pyramid_backward(foveal_context* context,
                                                 const foveal_tensor* gradients,
                                                 int32_t level_count, const foveal_tensor* output,
                                                 const foveal_pyramid_options* options);

FOVEAL_API foveal_status foveal_foveate_backward_gazes_query(const foveal_tensor* levels,
                                                             int32_t level_count,
                                                             const foveal_tensor* gazes,
                                                             const foveal_foveate_options* options,
                                                             foveal_spec* spec);

FOVEAL_API foveal_status foveal_foveate_backward_gazes(
    foveal_context* context, const foveal_tensor* levels, int32_t level_count,
    const foveal_tensor* gazes, const foveal_tensor* gradient, const foveal_tensor* output,
    const foveal_foveate_options* options);

FOVEAL_API foveal_status foveal_foveate_backward_level_query(
    const foveal_tensor* levels, int32_t level_count, const foveal_tensor* gazes, int32_t level,
    const foveal_foveate_options* options, foveal_spec* spec);

FOVEAL_API foveal_status foveal_foveate_backward_level(
    foveal_context* context, const foveal_tensor* levels, int32_t level_count,
    const foveal_tensor* gazes, const foveal_tensor* gradient, int32_t level,
    const foveal_tensor* output, const foveal_foveate_options* options);

FOVEAL_API foveal_status foveal_gaze(int64_t height, int64_t width, double x, double y,
                                     double sigma, double radius, float gaze[5]);

enum { FOVEAL_SPLIT_NONE = 0, FOVEAL_SPLIT_SHAPE = 1, FOVEAL_SPLIT_PEAKS = 2 };

typedef struct foveal_spot_options {
  uint32_t struct_size;
  int32_t layout;
  double sigma;
  double background_sigma;
  const foveal_tensor* channel_weights;
  const foveal_tensor* weight;
  int32_t threshold_mode;
  int32_t dark;
  double q;
  int32_t connectivity;
  int32_t clear_border;
  int64_t min_area;
  int64_t max_area;
  int64_t max_components;
  int32_t top_k;
  int32_t patch_size;
  double extent;
  double threshold;
  const foveal_tensor* thresholds;
  double snr;
  double sigmas[3];
  int64_t background_size[3];
  int64_t split;
  double depth;
  double spacing[3];
} foveal_spot_options;

typedef struct foveal_spot_outputs {
  uint32_t struct_size;
  uint32_t reserved;
  const foveal_tensor* score;
  const foveal_tensor* threshold;
  const foveal_tensor* labels;
  const foveal_tensor* count;
  const foveal_tensor* area;
  const foveal_tensor* bbox;
  const foveal_tensor* centroid;
  const foveal_tensor* chosen;
  const foveal_tensor* chosen_area;
  const foveal_tensor* chosen_bbox;
  const foveal_tensor* gazes;
  const foveal_tensor* patches;
  const foveal_measure_outputs* properties;
} foveal_spot_outputs;

FOVEAL_API foveal_status foveal_spot_options_init(foveal_spot_options* options, size_t size);
FOVEAL_API foveal_status foveal_spot_outputs_init(foveal_spot_outputs* outputs, size_t size);
FOVEAL_API foveal_status foveal_spot_query(const foveal_tensor* images,
                                           const foveal_spot_options* options, int32_t output,
                                           foveal_spec* spec);

FOVEAL_API foveal_status foveal_spot(foveal_context* context, const foveal_tensor* images,
                                     const foveal_spot_outputs* outputs,
                                     const foveal_spot_options* options);

#ifdef __cplusplus
}
#endif

#endif
