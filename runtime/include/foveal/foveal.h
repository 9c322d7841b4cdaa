/* foveal: finding, splitting and measuring objects, filters, quantiles and foveated sampling on
 * CPUs and NVIDIA GPUs. This C99 header is the whole interface, and it only ever grows.
 *
 * Errors     Functions return a foveal_status and leave the reason in foveal_last_error(). Nothing
 *            aborts, throws or prints. A call refused as FOVEAL_INVALID_ARGUMENT,
 *            FOVEAL_INVALID_TYPE or FOVEAL_UNSUPPORTED has written nothing; after any other failure
 *            the outputs are unspecified. The context stays usable.
 * Inputs     Lie on the context's device, with any strides and element alignment. Dense ones are
 *            fastest. One image or row holds at most 2^31 - 1 elements; a batch may hold more.
 * Outputs    Belong to the caller, lie on the context's device, are dense in row-major order and
 *            overlap no other argument. Each operation's _query function gives type and shape,
 *            and reads only the types and shapes of its tensors.
 * Options    Structs start with struct_size and grow at the end. Fill one with its _init function
 *            and sizeof, then change fields. NULL in place of options means the defaults. Fields
 *            that a struct lacks take theirs; non-zero ones past ours are FOVEAL_UNSUPPORTED.
 * CUDA       An operation queues work on the context's stream, in the device's primary context,
 *            and returns without waiting: keep its tensors' memory alive until the work has run.
 *            After one warm-up call it can be captured in a CUDA graph, which can be cloned or
 *            nested. Outside a capture, memory that did not come from CUDA is refused.
 * Results    The same call on the same device gives the same bits at any thread count, and in any
 *            floating-point mode. Labels, their statistics, distances and quantiles are also the
 *            same on CPU and GPU.
 */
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

/* ---- Status ---------------------------------------------------------------------------------- */

typedef int32_t foveal_status;
enum {
  FOVEAL_OK = 0,
  FOVEAL_INVALID_ARGUMENT = 1,   /* A shape, value or pointer breaks a rule in this header. */
  FOVEAL_UNSUPPORTED = 2,        /* The request is sound, but this version cannot serve it. */
  FOVEAL_OUT_OF_MEMORY = 3,      /* Scratch could not be allocated. */
  FOVEAL_DEVICE_UNAVAILABLE = 4, /* No such GPU, driver or CUDA code; or after a fork. */
  FOVEAL_DEVICE_ERROR = 5,       /* The CUDA driver reported a failure. */
  FOVEAL_INTERNAL_ERROR = 6,     /* A fault in foveal. */
  FOVEAL_INVALID_TYPE = 7        /* As FOVEAL_INVALID_ARGUMENT, for a tensor's element type. */
};

/** Why this thread's latest failed call failed. Never NULL; valid until its next failure. */
FOVEAL_API const char* foveal_last_error(void);

/** The library's FOVEAL_VERSION, which may be later than this header's. */
FOVEAL_API const char* foveal_version(void);

/* ---- Tensors --------------------------------------------------------------------------------- */

enum { FOVEAL_CPU = 1, FOVEAL_CUDA = 2 };
enum { FOVEAL_INT = 0, FOVEAL_UINT = 1, FOVEAL_FLOAT = 2, FOVEAL_BOOL = 6 };
/* FOVEAL_GREY images have no channel axis: [H, W] or a batch [N, H, W]. It is not for conv. */
enum { FOVEAL_CHANNELS_FIRST = 0, FOVEAL_CHANNELS_LAST = 1, FOVEAL_GREY = 2 };
enum { FOVEAL_MAX_RANK = 12 };
enum { FOVEAL_UNSET = -1 }; /* An option that is not given. */

typedef struct foveal_device {
  int32_t type; /* FOVEAL_CPU or FOVEAL_CUDA. */
  int32_t id;   /* The CUDA device's ordinal; 0 for the CPU. */
} foveal_device;

typedef struct foveal_dtype {
  uint8_t code; /* FOVEAL_INT, FOVEAL_UINT, FOVEAL_FLOAT or FOVEAL_BOOL (8 bits). */
  uint8_t bits;
  uint16_t lanes; /* Always 1. */
} foveal_dtype;

/** A borrowed view with the layout and constants of DLPack's DLTensor: either casts to the other.
 * foveal keeps no pointer to the struct, its shape or its strides after a call returns. */
typedef struct foveal_tensor {
  void* data; /* May be NULL when there are no elements. */
  foveal_device device;
  int32_t ndim; /* 0 to FOVEAL_MAX_RANK. */
  foveal_dtype dtype;
  int64_t* shape;
  int64_t* strides;     /* In elements; may be zero or negative. NULL means dense. */
  uint64_t byte_offset; /* From data to the element whose indices are all 0. */
} foveal_tensor;

/** The type and shape that an output must have. */
typedef struct foveal_spec {
  foveal_dtype dtype;
  int32_t ndim;
  int64_t shape[FOVEAL_MAX_RANK];
} foveal_spec;

/* ---- Contexts -------------------------------------------------------------------------------- */

/** A device, a stream, worker threads and scratch. A context serves one thread at a time; separate
 * contexts run side by side. A CPU context stays usable in the child of a fork. */
typedef struct foveal_context foveal_context;

typedef struct foveal_context_options {
  uint32_t struct_size;
  int32_t threads;      /* Most CPU threads per call, up to 4096. Default 0: all that it may use. */
  foveal_device device; /* Default: the CPU. */
  void* stream;         /* A cudaStream_t or CUstream. Default NULL: the legacy default stream. */
  /* Set both or neither to supply the scratch. allocate returns memory on the device, aligned to
   * 256 bytes, or NULL. On CUDA both act in the order of `stream`: released memory is still in use
   * by work queued there, or by the graph if it is being captured. They may be called from worker
   * threads, never two at once, and must return: no exception or longjmp. A plan's weights are not
   * scratch. */
  void* (*allocate)(void* user_data, size_t bytes, void* stream);
  void (*release)(void* user_data, void* memory, void* stream);
  void* user_data;
} foveal_context_options;

FOVEAL_API foveal_status foveal_context_options_init(foveal_context_options* options, size_t size);

/** Gives FOVEAL_DEVICE_UNAVAILABLE for a GPU that is not there: work never moves to the CPU. */
FOVEAL_API foveal_status foveal_context_create(const foveal_context_options* options,
                                               foveal_context** context);

/** Accepts NULL. Work that is already queued still runs. */
FOVEAL_API foveal_status foveal_context_destroy(foveal_context* context);

FOVEAL_API foveal_status foveal_context_set_stream(foveal_context* context, void* stream);
FOVEAL_API foveal_status foveal_context_set_threads(foveal_context* context, int32_t threads);

/* ---- Device memory, for callers without CUDA headers; these work on the CPU too ------------- */

/** Memory on the context's device, aligned to 256 bytes. Zero bytes give NULL. */
FOVEAL_API foveal_status foveal_allocate(foveal_context* context, size_t bytes, void** memory);

/** Frees memory from foveal_allocate on the same device, after waiting for the device. */
FOVEAL_API foveal_status foveal_free(foveal_context* context, void* memory);

/** These three wait for the context's stream, and so are refused while it is being captured. */
FOVEAL_API foveal_status foveal_copy_to_device(foveal_context* context, void* destination,
                                               const void* source, size_t bytes);
FOVEAL_API foveal_status foveal_copy_to_host(foveal_context* context, void* destination,
                                             const void* source, size_t bytes);
FOVEAL_API foveal_status foveal_synchronize(foveal_context* context);

/* ---- Variants: the compiled kernels that a call chooses among -------------------------------- */

/** The processor's name, such as "NVIDIA H100 80GB HBM3". Valid while the context lives. */
FOVEAL_API foveal_status foveal_context_device_name(const foveal_context* context,
                                                    const char** name);

/** The name of the index-th variant in this build, or NULL past the last. Names start with
 * "KERNEL.DEVICE." and are for people, tests and the tuner: they change between builds. */
FOVEAL_API const char* foveal_variant_name(size_t index);

/** Makes the context take that variant whenever it can serve a call. NULL ends this. */
FOVEAL_API foveal_status foveal_context_prefer_variant(foveal_context* context, const char* name);

/** Chooses "baseline", "avx2" or "avx512" for CPU code; NULL is the best that the machine runs.
 * One that the machine or the build lacks is FOVEAL_UNSUPPORTED. */
FOVEAL_API foveal_status foveal_context_set_instruction_set(foveal_context* context,
                                                            const char* name);

/** Calls `trace` on the calling thread with the name of each variant that runs. NULL ends this. */
FOVEAL_API foveal_status foveal_context_set_trace(foveal_context* context,
                                                  void (*trace)(void* user_data, const char* name),
                                                  void* user_data);

/* ---- label ----------------------------------------------------------------------------------- */

typedef struct foveal_label_options {
  uint32_t struct_size;
  int32_t connectivity;  /* 4 or 8 (default) for the last two axes; 6, 18 or 26 for three. */
  int32_t use_threshold; /* Default 0: foreground is image != 0. Otherwise image > threshold. */
  int32_t multivalue;    /* Default 0. Otherwise only equal integers join; no threshold. */
  double threshold;      /* Rounded to float32 for a float32 image; exact against any other. */
  /* Default NULL. Otherwise [...], one per image, or [] for all, in place of the two fields above.
   * Any real type: the comparison is exact. */
  const foveal_tensor* thresholds;
  int32_t compact;        /* Default 1. With 0 a label is 1 + the flat index of its first pixel. */
  int32_t clear_border;   /* Default 0. Otherwise components on the border become background. */
  int64_t min_area;       /* Default 0. Smaller components become background. */
  int64_t max_area;       /* Default INT64_MAX. Larger components become background. */
  int64_t max_components; /* Default 4096: the table's rows per image, M below. */
  /* Default NULL. Otherwise any real type in the image's shape: three more columns. */
  const foveal_tensor* intensity;
} foveal_label_options;

/** Each is optional, and costs nothing when NULL. Row i of the table describes the (i + 1)-th
 * component, and unused rows are zero. Nothing but the table depends on M. */
typedef struct foveal_label_outputs {
  uint32_t struct_size;
  uint32_t reserved;             /* Zero. */
  const foveal_tensor* labels;   /* int32, in the image's shape; 0 is background. */
  const foveal_tensor* count;    /* int32 [...]: the true count, even above M. */
  const foveal_tensor* area;     /* int32 [..., M] */
  const foveal_tensor* bbox;     /* int32 [..., M, 4 or 6]: minima, then maxima + 1. */
  const foveal_tensor* centroid; /* float64 [..., M, 2 or 3], from exact integer sums. */
  const foveal_tensor* first;    /* int32 [..., M]: the flat index of the first pixel. */
  /* [..., M]: the extremes in the intensity's type, and the mean in float64. Floats are summed in
   * fixed point, so the order cannot matter. One NaN pixel makes its component's three NaN. */
  const foveal_tensor* intensity_min;
  const foveal_tensor* intensity_max;
  const foveal_tensor* intensity_mean;
} foveal_label_outputs;

/** Names an output in a query. */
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
  FOVEAL_OUTPUT_PROPERTIES = 256 /* Added to a column's constant, for one of spot's properties. */
};

FOVEAL_API foveal_status foveal_label_options_init(foveal_label_options* options, size_t size);
FOVEAL_API foveal_status foveal_label_outputs_init(foveal_label_outputs* outputs, size_t size);
FOVEAL_API foveal_status foveal_label_query(const foveal_tensor* image,
                                            const foveal_label_options* options, int32_t output,
                                            foveal_spec* spec);

/** Numbers the connected components of each image 1 to n, in the raster order of their first
 * pixels, as scipy.ndimage.label does. Filters act before numbering. NaN is background.
 *
 *     0 0 0 1      0 0 0 1
 *     1 0 1 0  ->  2 0 1 0    with connectivity 8
 *
 * @param image Any real type: [..., H, W] or [..., D, H, W].
 */
FOVEAL_API foveal_status foveal_label(foveal_context* context, const foveal_tensor* image,
                                      const foveal_label_outputs* outputs,
                                      const foveal_label_options* options);

/* ---- Clean-ups: labelling with a filter, and an image for a result --------------------------- */

/** As for foveal_label, except where it says otherwise. */
typedef struct foveal_cleanup_options {
  uint32_t struct_size;
  int32_t connectivity; /* Default 0: 8, or for foveal_fill_holes 4, the background's. */
  int32_t use_threshold;
  int32_t multivalue; /* With it the result holds the input's values. */
  double threshold;
  const foveal_tensor* thresholds;
  int64_t border; /* Only for foveal_fill_holes. Default 0. Otherwise holes may touch the border. */
} foveal_cleanup_options;

FOVEAL_API foveal_status foveal_cleanup_options_init(foveal_cleanup_options* options, size_t size);

/** The output has the image's shape. It is bool, or with multivalue has the image's type. */
FOVEAL_API foveal_status foveal_cleanup_query(const foveal_tensor* image,
                                              const foveal_cleanup_options* options,
                                              foveal_spec* spec);

/** Keeps the components of at least min_area pixels. */
FOVEAL_API foveal_status foveal_remove_small(foveal_context* context, const foveal_tensor* image,
                                             int64_t min_area, const foveal_tensor* output,
                                             const foveal_cleanup_options* options);

/** Keeps the k largest components; ties go to the lower label. With multivalue each value
 * keeps k. */
FOVEAL_API foveal_status foveal_keep_largest(foveal_context* context, const foveal_tensor* image,
                                             int64_t k, const foveal_tensor* output,
                                             const foveal_cleanup_options* options);

/** Adds to the foreground the background's components of at most max_area pixels (INT64_MAX for
 * any) that touch no border. With multivalue a hole takes the value that it touches, and stays
 * empty if it touches several. */
FOVEAL_API foveal_status foveal_fill_holes(foveal_context* context, const foveal_tensor* image,
                                           int64_t max_area, const foveal_tensor* output,
                                           const foveal_cleanup_options* options);

/* ---- conv ------------------------------------------------------------------------------------ */

enum { FOVEAL_PADDING_EXPLICIT = 0, FOVEAL_PADDING_SAME = 1 };
enum { FOVEAL_PAD_ZEROS = 0, FOVEAL_PAD_REPLICATE = 1, FOVEAL_PAD_REFLECT = 2 };
enum { FOVEAL_ACTIVATION_NONE = 0, FOVEAL_ACTIVATION_RELU = 1, FOVEAL_ACTIVATION_RELU6 = 2 };
enum { FOVEAL_PRECISION_FULL = 0, FOVEAL_PRECISION_TF32 = 1 };

/** Arrays hold one entry per spatial axis, outermost first; later entries are ignored. */
typedef struct foveal_conv_options {
  uint32_t struct_size;
  int32_t layout;            /* Of input and output. Default FOVEAL_CHANNELS_FIRST. */
  int32_t stride[3];         /* Default 1. */
  int32_t dilation[3];       /* Default 1. */
  int32_t padding_before[3]; /* Default 0. */
  int32_t padding_after[3];  /* Default 0. */
  /* Default FOVEAL_PADDING_EXPLICIT: the two arrays. FOVEAL_PADDING_SAME pads so that
   * output = ceil(input / stride), with the odd element after. */
  int32_t padding;
  int32_t padding_mode; /* Default FOVEAL_PAD_ZEROS. A reflection is smaller than its axis. */
  int32_t groups;       /* Default 1. */
  int32_t activation;   /* Default FOVEAL_ACTIVATION_NONE. */
  /* Default FOVEAL_PRECISION_FULL. FOVEAL_PRECISION_TF32 lets a GPU's tensor cores round float32
   * pixels and weights to 11 bits, for speed. */
  int32_t precision;
} foveal_conv_options;

FOVEAL_API foveal_status foveal_conv_options_init(foveal_conv_options* options, size_t size);
FOVEAL_API foveal_status foveal_conv_query(const foveal_tensor* x, const foveal_tensor* weight,
                                           const foveal_conv_options* options, foveal_spec* spec);

/** Cross-correlation over one to three axes, as PyTorch's conv1d, conv2d and conv3d. The signal
 * 1 2 3 and the kernel 1 10 give 21 32.
 *
 * @param x      Any real type, [N, C, spatial...] or [N, spatial..., C]; N is optional.
 * @param weight [out, C / groups, kernel...] in either layout. Any real type, rounded to the sums'.
 * @param bias   [out], likewise, or NULL.
 * @param output With the axes of x. It and the sums are float64 if x is, or holds 32- or 64-bit
 *               integers, and otherwise float32. Only for float16 and bfloat16 does it differ from
 *               the sums, and have the type of x. */
FOVEAL_API foveal_status foveal_conv(foveal_context* context, const foveal_tensor* x,
                                     const foveal_tensor* weight, const foveal_tensor* bias,
                                     const foveal_tensor* output,
                                     const foveal_conv_options* options);

/** A convolution's weights, bias and options, packed once. A plan never changes, serves any input
 * shape and type, and may be used from several contexts on its device at once. */
typedef struct foveal_conv_plan foveal_conv_plan;

/** Copies what it needs. Waits for the context's stream, and so is refused during a capture. */
FOVEAL_API foveal_status foveal_conv_plan_create(foveal_context* context,
                                                 const foveal_tensor* weight,
                                                 const foveal_tensor* bias,
                                                 const foveal_conv_options* options,
                                                 foveal_conv_plan** plan);

/** Accepts NULL. Waits for the device. */
FOVEAL_API foveal_status foveal_conv_plan_destroy(foveal_conv_plan* plan);

FOVEAL_API foveal_status foveal_conv_plan_query(const foveal_conv_plan* plan,
                                                const foveal_tensor* x, foveal_spec* spec);

/** As foveal_conv, with the same result. */
FOVEAL_API foveal_status foveal_conv_plan_run(foveal_context* context, const foveal_conv_plan* plan,
                                              const foveal_tensor* x, const foveal_tensor* output);

FOVEAL_API foveal_status foveal_im2col_query(const foveal_tensor* x, const int32_t* kernel_size,
                                             int32_t axes, const foveal_conv_options* options,
                                             foveal_spec* spec);

/** The matrix that a convolution multiplies its weights with, as PyTorch's unfold: a column per
 * output pixel, and a row per input channel and tap. The signal 1 2 3 and a kernel size of 2 give
 * the rows 1 2 and 2 3.
 *
 * @param x           As for foveal_conv.
 * @param kernel_size One for each of `axes` spatial axes, of which there are one to three.
 * @param output      [N, C * taps, output pixels] for either layout of x; N is as in x. Its type is
 *                    as for foveal_conv.
 * @param options     Groups must be 1, and the activation none. */
FOVEAL_API foveal_status foveal_im2col(foveal_context* context, const foveal_tensor* x,
                                       const int32_t* kernel_size, int32_t axes,
                                       const foveal_tensor* output,
                                       const foveal_conv_options* options);

/* ---- quantile -------------------------------------------------------------------------------- */

enum {
  FOVEAL_METHOD_LINEAR = 0,
  FOVEAL_METHOD_LOWER = 1,
  FOVEAL_METHOD_HIGHER = 2,
  FOVEAL_METHOD_NEAREST = 3, /* Half to even. */
  FOVEAL_METHOD_MIDPOINT = 4
};
enum {
  FOVEAL_NAN_PROPAGATE = 0,
  FOVEAL_NAN_OMIT = 1, /* A row of nothing but NaN gives NaN. */
  /* NaN counts as 0 and an infinity as the result's largest float of its sign; q is clamped to
   * [0, 1] with NaN as 0; an empty row gives 0. Under the other two, a bad q or an empty row is an
   * error. */
  FOVEAL_NAN_SANITIZE = 2
};

typedef struct foveal_quantile_options {
  uint32_t struct_size;
  int32_t method;      /* Default FOVEAL_METHOD_LINEAR. */
  int32_t nan_policy;  /* Default FOVEAL_NAN_PROPAGATE. */
  int32_t axis_count;  /* The length of axes. */
  const int32_t* axes; /* Those to reduce; negative counts from the end. Default NULL: the last. */
} foveal_quantile_options;

FOVEAL_API foveal_status foveal_quantile_options_init(foveal_quantile_options* options,
                                                      size_t size);
FOVEAL_API foveal_status foveal_quantile_query(const foveal_tensor* x, size_t q_count,
                                               const foveal_quantile_options* options,
                                               foveal_spec* spec);

/** Exact quantiles by selection, with NumPy's methods. Rank and interpolation are computed in
 * double, without overflow and without rounding a 64-bit integer first. -0 sorts before +0. Between
 * a finite value and an infinity the result is that infinity; between opposite infinities it is
 * NaN.
 *
 * @param x      Of any real type.
 * @param q      q_count values in [0, 1], in host memory.
 * @param output [q_count, the axes of x that remain...]: float64 for float64 and for integers of 32
 *               or 64 bits, and otherwise float32. LOWER, HIGHER and NEAREST keep the type of such
 *               an integer. */
FOVEAL_API foveal_status foveal_quantile(foveal_context* context, const foveal_tensor* x,
                                         const double* q, size_t q_count,
                                         const foveal_tensor* output,
                                         const foveal_quantile_options* options);

/* ---- gaussian, background and threshold ------------------------------------------------------ */

/* These take any real type. The last `ndim` axes, 2 or 3, make one image, and the others a batch.
 * Results are float64 for float64 and for integers of 32 or 64 bits, and otherwise float32. A NaN
 * or infinite pixel is missing: it counts in no average, median or histogram. */

FOVEAL_API foveal_status foveal_gaussian_query(const foveal_tensor* image, const double* sigma,
                                               int32_t ndim, foveal_spec* spec);

/** Blurs with the edge repeated. Up to a sigma of 8 the kernel is a normalised Gaussian of radius
 * ceil(3 sigma). Above that the result is within 0.0005 of the image's range of the uncut
 * Gaussian's, in a time that does not grow. A flat image keeps its value exactly.
 *
 * The weights of the pixels that exist are scaled to sum to 1. A missing pixel gets that average if
 * they carry half the weight or more, and otherwise NaN.
 *
 * @param sigma  ndim values from 0 (no blur) to 10^6, outermost axis first, in host memory.
 * @param output In the image's shape. */
FOVEAL_API foveal_status foveal_gaussian(foveal_context* context, const foveal_tensor* image,
                                         const double* sigma, int32_t ndim,
                                         const foveal_tensor* output);

FOVEAL_API foveal_status foveal_background_query(const foveal_tensor* image, const int64_t* size,
                                                 int32_t ndim, foveal_spec* spec);

/** The smooth level that objects stand on. Each axis is cut into equal cells of about its size.
 * Each cell takes its exact median, and then the median of its own and its neighbours'. The result
 * is linear between the cells' centres and beyond, so a plane comes back as that plane. A cell with
 * no data takes its neighbours', or if they have none the median of all cells.
 *
 * @param size   ndim sizes of at least 1, outermost axis first, in host memory.
 * @param output In the image's shape. It is NaN only for an image with no data. */
FOVEAL_API foveal_status foveal_background(foveal_context* context, const foveal_tensor* image,
                                           const int64_t* size, int32_t ndim,
                                           const foveal_tensor* output);

/** The noise is the lower quartile of |a[..., x + 8] - a[..., x]|, over 0.4506: the standard
 * deviation of Gaussian noise. It and the medians come from a fixed sample of 65536 pixels. */
enum {
  FOVEAL_THRESHOLD_QUANTILE = 0, /* Only for spot. */
  FOVEAL_THRESHOLD_FIXED = 1,    /* Likewise. */
  /* As scikit-image finds it: of integers the last value of the lower class, and otherwise the
   * centre of one of 256 bins over the image's range. */
  FOVEAL_THRESHOLD_OTSU = 2,
  /* Otsu's, raised if need be to the median of its lower class + 6 times the noise. Where the noise
   * is one-sided, as sparse counts of photons are, that grows to 12 times. A cut that accounts for
   * over 76% of the variance is not raised. */
  FOVEAL_THRESHOLD_AUTO = 3,
  FOVEAL_THRESHOLD_NOISE = 4 /* The median + snr times the noise. */
};

typedef struct foveal_threshold_options {
  uint32_t struct_size;
  int32_t method; /* Default FOVEAL_THRESHOLD_AUTO. */
  int64_t ndim;   /* Default 2. */
  double snr;     /* For FOVEAL_THRESHOLD_NOISE, 0 to 10^6. Default 4. */
} foveal_threshold_options;

FOVEAL_API foveal_status foveal_threshold_options_init(foveal_threshold_options* options,
                                                       size_t size);
FOVEAL_API foveal_status foveal_threshold_query(const foveal_tensor* image,
                                                const foveal_threshold_options* options,
                                                foveal_spec* spec);

/** The level that each image's objects lie above, as foveal_label's thresholds take it.
 *
 * @param output In the batch's shape. It is NaN for an image with no data. */
FOVEAL_API foveal_status foveal_threshold(foveal_context* context, const foveal_tensor* image,
                                          const foveal_tensor* output,
                                          const foveal_threshold_options* options);

/* ---- distance and expand --------------------------------------------------------------------- */

typedef struct foveal_distance_options {
  uint32_t struct_size;
  int32_t ndim; /* Default 2: how many trailing axes make one image, 2 or 3. */
  /* A pixel's size along each of those, outermost first: all from 1e-15 to 1e15, or all
   * FOVEAL_UNSET (default) for 1. */
  double spacing[3];
  int64_t squared; /* Default 0. Otherwise the result is the distance's square. */
} foveal_distance_options;

FOVEAL_API foveal_status foveal_distance_options_init(foveal_distance_options* options,
                                                      size_t size);
FOVEAL_API foveal_status foveal_distance_query(const foveal_tensor* mask,
                                               const foveal_distance_options* options,
                                               foveal_spec* spec);

/** The Euclidean distance from each pixel to the nearest zero, as SciPy's distance_transform_edt.
 * It is infinite in an image without one.
 *
 * @param mask   Any real type. NaN counts as zero.
 * @param output In the mask's shape, float32. With squared and no spacing it is int64 and exact,
 *               and INT64_MAX stands for infinity. */
FOVEAL_API foveal_status foveal_distance(foveal_context* context, const foveal_tensor* mask,
                                         const foveal_tensor* output,
                                         const foveal_distance_options* options);

/** As for foveal_distance. */
typedef struct foveal_expand_options {
  uint32_t struct_size;
  int32_t ndim;
  double spacing[3];
} foveal_expand_options;

FOVEAL_API foveal_status foveal_expand_options_init(foveal_expand_options* options, size_t size);
FOVEAL_API foveal_status foveal_expand_query(const foveal_tensor* labels,
                                             const foveal_expand_options* options,
                                             foveal_spec* spec);

/** Gives each zero within `distance` of an object the label of the nearest. Of equally near pixels
 * the one of least x counts, then of least y, then of least z.
 *
 * @param labels   Any integer type, or bool.
 * @param distance At least 0, in the units of the spacing. It may be infinite.
 * @param output   In the type and shape of labels. */
FOVEAL_API foveal_status foveal_expand(foveal_context* context, const foveal_tensor* labels,
                                       double distance, const foveal_tensor* output,
                                       const foveal_expand_options* options);

/* ---- watershed and select -------------------------------------------------------------------- */

/** Each is optional. */
typedef struct foveal_regions_outputs {
  uint32_t struct_size;
  uint32_t reserved;           /* Zero. */
  const foveal_tensor* labels; /* int32, in the image's shape; 0 is background. */
  const foveal_tensor* count;  /* int32 [...] */
} foveal_regions_outputs;

typedef struct foveal_watershed_options {
  uint32_t struct_size;
  int32_t connectivity; /* As for foveal_label. Default 8. */
  double depth;         /* At least 0 (default), in the image's units. Not with markers. */
  /* Default NULL. Otherwise integers in the image's shape. The labels then have their type and
   * their numbers, and there is no count. */
  const foveal_tensor* markers;
  /* Default NULL: all pixels. Otherwise any real type in the image's shape; 0 and NaN lie outside.
   */
  const foveal_tensor* mask;
} foveal_watershed_options;

FOVEAL_API foveal_status foveal_regions_outputs_init(foveal_regions_outputs* outputs, size_t size);
FOVEAL_API foveal_status foveal_watershed_options_init(foveal_watershed_options* options,
                                                       size_t size);
FOVEAL_API foveal_status foveal_watershed_query(const foveal_tensor* image,
                                                const foveal_watershed_options* options,
                                                int32_t output, foveal_spec* spec);

/** Cuts the mask into basins around the image's minima, or around the markers.
 *
 * An edge joins two neighbours in the mask. Edges are in the order of their higher value, then
 * their lower one, then their two flat indices. Each in turn joins its two regions, unless both
 * hold a marker or, without markers, both reach more than `depth` below its higher value. Regions
 * take their marker's number or else 0, or without markers are numbered as foveal_label numbers
 * them.
 *
 * @param image Any real type: [..., H, W] or [..., D, H, W]. A NaN or infinite pixel is missing,
 *              and lies outside the mask. */
FOVEAL_API foveal_status foveal_watershed(foveal_context* context, const foveal_tensor* image,
                                          const foveal_regions_outputs* outputs,
                                          const foveal_watershed_options* options);

FOVEAL_API foveal_status foveal_select_query(const foveal_tensor* labels, const foveal_tensor* keep,
                                             int32_t ndim, int32_t output, foveal_spec* spec);

/** Keeps some labels, and numbers them 1 to n in their order. The rest become 0.
 *
 * @param labels Any integer type, or bool. Its last ndim axes, 2 or 3, make one image.
 * @param keep   bool or uint8 [..., M]: entry i is for label i + 1. */
FOVEAL_API foveal_status foveal_select(foveal_context* context, const foveal_tensor* labels,
                                       const foveal_tensor* keep, int32_t ndim,
                                       const foveal_regions_outputs* outputs);

/* ---- measure --------------------------------------------------------------------------------- */

typedef struct foveal_measure_options {
  uint32_t struct_size;
  int32_t ndim;      /* As for foveal_distance. */
  double spacing[3]; /* Likewise. */
  int64_t max_label; /* Default 4096: the table's rows per image, M below. */
  /* Default NULL. Otherwise any real type in the shape of the labels. */
  const foveal_tensor* intensity;
} foveal_measure_options;

/** Each is optional, and costs nothing when NULL. Columns are float64 [..., M] unless they say
 * otherwise, and have the names and values of scikit-image's regionprops. Row i describes label
 * i + 1, and is zero if that is absent. The spacing scales all that it can, but for the box. */
typedef struct foveal_measure_outputs {
  uint32_t struct_size;
  uint32_t reserved;             /* Zero. */
  const foveal_tensor* area;     /* Without a spacing, int32. */
  const foveal_tensor* bbox;     /* int32 [..., M, 4 or 6]: minima, then maxima + 1. */
  const foveal_tensor* centroid; /* [..., M, 2 or 3] */
  /* These six need an intensity, and leave out its NaN and infinite pixels. An object without any
   * other has a sum of 0, and NaN in the rest. */
  const foveal_tensor* intensity_min; /* In the intensity's type. */
  const foveal_tensor* intensity_max; /* Likewise. */
  const foveal_tensor* intensity_mean;
  const foveal_tensor* intensity_std;
  const foveal_tensor* intensity_sum;
  const foveal_tensor* centroid_weighted; /* [..., M, 2 or 3]. NaN where the sum is 0. */
  /* Of the ellipse or ellipsoid with the object's covariance. */
  const foveal_tensor* axis_major_length;
  const foveal_tensor* axis_minor_length;
  const foveal_tensor* equivalent_diameter_area; /* Of the disc or ball of the same size. */
  const foveal_tensor* extent;                   /* The share of its box that the object fills. */
  /* These four are not for volumes. */
  const foveal_tensor* eccentricity;
  const foveal_tensor* orientation;       /* From the y axis to the major one, -pi/2 to pi/2. */
  const foveal_tensor* perimeter_crofton; /* It needs square pixels. */
  const foveal_tensor* euler_number;      /* int32: 8-connected parts, less holes. */
  /* int32 [...]: the largest label, even above M, held to INT32_MAX; or 0. */
  const foveal_tensor* largest;
} foveal_measure_outputs;

FOVEAL_API foveal_status foveal_measure_options_init(foveal_measure_options* options, size_t size);
FOVEAL_API foveal_status foveal_measure_outputs_init(foveal_measure_outputs* outputs, size_t size);
FOVEAL_API foveal_status foveal_measure_query(const foveal_tensor* labels,
                                              const foveal_measure_options* options, int32_t output,
                                              foveal_spec* spec);

/** Describes each label's pixels, which need not touch. All sums are integers, so their order
 * cannot matter; only the last bit of an angle or a cube root can differ between devices.
 *
 * @param labels Any integer type, or bool. Those below 1 or above M are left out. */
FOVEAL_API foveal_status foveal_measure(foveal_context* context, const foveal_tensor* labels,
                                        const foveal_measure_outputs* outputs,
                                        const foveal_measure_options* options);

/* ---- pyramid and foveate --------------------------------------------------------------------- */

enum { FOVEAL_MAX_LEVELS = 8 };
enum { FOVEAL_GAUSSIAN = 0, FOVEAL_LAPLACIAN = 1 };
enum { FOVEAL_WARPED = 0, FOVEAL_PATCHED = 1 };

typedef struct foveal_pyramid_options {
  uint32_t struct_size;
  int32_t layout; /* Default FOVEAL_CHANNELS_FIRST. */
  int32_t kind;   /* Default FOVEAL_GAUSSIAN. */
} foveal_pyramid_options;

FOVEAL_API foveal_status foveal_pyramid_options_init(foveal_pyramid_options* options, size_t size);
FOVEAL_API foveal_status foveal_pyramid_query(const foveal_tensor* images,
                                              const foveal_pyramid_options* options, int32_t level,
                                              foveal_spec* spec);

/** Builds each level from the one before: a blur by [1 4 6 4 1] / 16 along each axis with the edge
 * repeated, keeping the even pixels. Sizes halve, rounding down, and stay at 1. In a Laplacian
 * pyramid each level but the last then loses the bilinear enlargement of the next.
 *
 * @param images Any real type: [H, W], one image with channels, or a batch of those.
 * @param levels An array of level_count tensors, 1 to FOVEAL_MAX_LEVELS: float32 outputs with the
 *               axes of images. Level 0 of a Gaussian pyramid is the input itself, so there
 *               levels[0] is neither read nor written. */
FOVEAL_API foveal_status foveal_pyramid(foveal_context* context, const foveal_tensor* images,
                                        const foveal_tensor* levels, int32_t level_count,
                                        const foveal_pyramid_options* options);

FOVEAL_API foveal_status foveal_pyramid_backward_query(const foveal_tensor* gradients,
                                                       int32_t level_count,
                                                       const foveal_pyramid_options* options,
                                                       foveal_spec* spec);

/** The gradient of a loss with respect to the images of foveal_pyramid.
 *
 * @param gradients Those with respect to all level_count levels, in their shapes. Any real types.
 * @param output    float32, in the shape of the images. */
FOVEAL_API foveal_status foveal_pyramid_backward(foveal_context* context,
                                                 const foveal_tensor* gradients,
                                                 int32_t level_count, const foveal_tensor* output,
                                                 const foveal_pyramid_options* options);

typedef struct foveal_foveate_options {
  uint32_t struct_size;
  int32_t layout;       /* Of the levels and the patches. Default FOVEAL_CHANNELS_FIRST. */
  int32_t kind;         /* Default FOVEAL_GAUSSIAN. */
  int32_t mode;         /* Default FOVEAL_WARPED. */
  int32_t patch_height; /* 1 to 16384. Default 64. */
  int32_t patch_width;  /* Likewise. */
} foveal_foveate_options;

FOVEAL_API foveal_status foveal_foveate_options_init(foveal_foveate_options* options, size_t size);
FOVEAL_API foveal_status foveal_foveate_query(const foveal_tensor* levels, int32_t level_count,
                                              const foveal_tensor* gazes,
                                              const foveal_foveate_options* options,
                                              foveal_spec* spec);

/** Cuts a patch around each gaze. A warped one is sharp in the middle, and compressed and blurred
 * towards the rim; a patched one fades between plain crops of two levels. docs/foveation.md defines
 * both. A gaze that is not finite gives a patch of NaN.
 *
 * @param levels  From foveal_pyramid, or any planes of those shapes, with any strides and real
 *                types. Each call copies those that are not float32, except a levels[0] of uint8 or
 *                uint16.
 * @param gazes   [N, 5] or [N, K, 5], without N if the images lack it: x, y, sigma and radius in
 *                pixels of level 0, then lod_sigma in levels. Pixel m has its centre at m + 0.5.
 *                Any real type, rounded to float32.
 * @param patches float32: the leading axes of gazes, then one image's axes at the patch's size. */
FOVEAL_API foveal_status foveal_foveate(foveal_context* context, const foveal_tensor* levels,
                                        int32_t level_count, const foveal_tensor* gazes,
                                        const foveal_tensor* patches,
                                        const foveal_foveate_options* options);

FOVEAL_API foveal_status foveal_foveate_backward_gazes_query(const foveal_tensor* levels,
                                                             int32_t level_count,
                                                             const foveal_tensor* gazes,
                                                             const foveal_foveate_options* options,
                                                             foveal_spec* spec);

/** The gradient of a loss with respect to the gazes of foveal_foveate, whose arguments it takes. A
 * gaze that is not finite gets NaN.
 *
 * @param gradient That with respect to the patches, in their shape. Any real type.
 * @param output   float32, in the shape of gazes. */
FOVEAL_API foveal_status foveal_foveate_backward_gazes(
    foveal_context* context, const foveal_tensor* levels, int32_t level_count,
    const foveal_tensor* gazes, const foveal_tensor* gradient, const foveal_tensor* output,
    const foveal_foveate_options* options);

FOVEAL_API foveal_status foveal_foveate_backward_level_query(
    const foveal_tensor* levels, int32_t level_count, const foveal_tensor* gazes, int32_t level,
    const foveal_foveate_options* options, foveal_spec* spec);

/** Likewise with respect to levels[level], to which a gaze that is not finite adds nothing.
 *
 * @param output float32, in the shape of that level. */
FOVEAL_API foveal_status foveal_foveate_backward_level(
    foveal_context* context, const foveal_tensor* levels, int32_t level_count,
    const foveal_tensor* gazes, const foveal_tensor* gradient, int32_t level,
    const foveal_tensor* output, const foveal_foveate_options* options);

/** Writes a gaze's five numbers, in host memory, from fractions of an image.
 *
 * @param x, y   Of its width and height, held to [0.001, 0.999].
 * @param sigma  Of its shorter side, held to [0.001, radius]. It also sets lod_sigma, from 0.25 at
 *               0.03 or less to 2 at 0.5 or more.
 * @param radius Of its shorter side, held to [0.001, 1]. */
FOVEAL_API foveal_status foveal_gaze(int64_t height, int64_t width, double x, double y,
                                     double sigma, double radius, float gaze[5]);

/* ---- spot ------------------------------------------------------------------------------------ */

enum { FOVEAL_SPLIT_NONE = 0, FOVEAL_SPLIT_SHAPE = 1, FOVEAL_SPLIT_PEAKS = 2 };

typedef struct foveal_spot_options {
  uint32_t struct_size;
  int32_t layout;          /* Default FOVEAL_CHANNELS_FIRST. */
  double sigma;            /* Of the blur, 0 (none) to 10^6. Default 1.5. */
  double background_sigma; /* Of a second blur, which is subtracted. Default 0: none. */
  /* [C]. Default NULL: the mean of the channels, less the fourth of four that are last: alpha. */
  const foveal_tensor* channel_weights;
  /* Default NULL. Otherwise [1, C, kh, kw]: the score is this convolution, with the edge
   * repeated and FOVEAL_PADDING_SAME. sigma is then ignored, and the two above must be unset. */
  const foveal_tensor* weight;
  int32_t threshold_mode; /* Default FOVEAL_THRESHOLD_AUTO, or if q is set the quantile. */
  int32_t dark;           /* Default 0. Otherwise the score is negated. */
  double q;               /* The threshold's quantile. Default FOVEAL_UNSET, for 0.95. */
  int32_t connectivity;   /* 4 or 8 (default); for volumes 6, 18 or 26. */
  int32_t clear_border;   /* Default 0. */
  int64_t min_area;       /* Default 9. */
  int64_t max_area;       /* Default INT64_MAX. */
  int64_t max_components; /* Default 4096: the table's rows per image, M below. */
  int32_t top_k;          /* 0 to 4096. Default 16: K below. */
  int32_t patch_size;     /* 1 to 16384. Default 64: P below. */
  double extent;          /* A gaze's radius over its box's side, 0 to 10^6. Default 0.75. */
  /* Only for FOVEAL_THRESHOLD_FIXED: one for all images, or in its place [N]. Default 0 and NULL.
   * These and the weights may have any real type, and are rounded to the score's. */
  double threshold;
  const foveal_tensor* thresholds;
  double snr; /* For FOVEAL_THRESHOLD_NOISE. Default 4. */
  /* These two have an entry for each axis, outermost first, so an image takes the first two. */
  double sigmas[3]; /* In place of sigma. Default FOVEAL_UNSET. */
  /* Of the foveal_background to subtract. Default 0: none, or after the first, the one before. */
  int64_t background_size[3];
  int64_t split; /* Default FOVEAL_SPLIT_NONE. */
  /* Of the split's watershed, in the units of the distance or the score. Default FOVEAL_UNSET: for
   * the shape 0.75 of a pixel's shortest side, and for peaks the score's noise. */
  double depth;
  double spacing[3]; /* As for foveal_distance. It shapes the split and scales the properties. */
} foveal_spot_options;

/** Each is optional, and no step runs that the others do not need. N is there if the images have
 * it. Unused rows and patches are zero. Volumes have one more axis, boxes of 6 and centroids of 3,
 * and their gazes and patches have a K of 0. */
typedef struct foveal_spot_outputs {
  uint32_t struct_size;
  uint32_t reserved;                /* Zero. */
  const foveal_tensor* score;       /* [N, H, W]: float64 for a wide type, else float32. */
  const foveal_tensor* threshold;   /* [N], of the score's type. */
  const foveal_tensor* labels;      /* int32 [N, H, W] */
  const foveal_tensor* count;       /* int32 [N] */
  const foveal_tensor* area;        /* int32 [N, M] */
  const foveal_tensor* bbox;        /* int32 [N, M, 4] */
  const foveal_tensor* centroid;    /* float64 [N, M, 2] */
  const foveal_tensor* chosen;      /* int32 [N, K]: labels, largest first, ties to the lower. */
  const foveal_tensor* chosen_area; /* int32 [N, K] */
  const foveal_tensor* chosen_bbox; /* int32 [N, K, 4] */
  const foveal_tensor* gazes;       /* float32 [N, K, 5] */
  const foveal_tensor* patches;     /* float32 [N, K, C, P, P] or [N, K, P, P, C]; C as N. */
  /* [N, M, ...]: foveal_measure of the labels, on the intensity in the score's type. */
  const foveal_measure_outputs* properties;
} foveal_spot_outputs;

FOVEAL_API foveal_status foveal_spot_options_init(foveal_spot_options* options, size_t size);
FOVEAL_API foveal_status foveal_spot_outputs_init(foveal_spot_outputs* outputs, size_t size);
FOVEAL_API foveal_status foveal_spot_query(const foveal_tensor* images,
                                           const foveal_spot_options* options, int32_t output,
                                           foveal_spec* spec);

/** Finds, measures and looks at the objects of each image.
 *
 * 1. score: foveal_gaussian of the intensity, less any second blur. The intensity is the mix of the
 *    channels, less any background, negated by dark. The last bits can differ between devices.
 * 2. threshold: foveal_threshold of the score; its q quantile, NaN omitted; or a fixed one. Above a
 *    sigma of 2 the noise is taken over a step of 4 sigma.
 * 3. labels and the table: foveal_label of score > threshold. With a split they are the
 *    foveal_watershed of that mask's negated distance, for round things that touch, or of the
 *    negated score, for peaks. The limits on area and border act after it.
 * 4. chosen: the K largest of all components, whether or not the table holds them.
 * 5. gazes and patches: foveal_foveate on a Gaussian pyramid of 6 levels, at centroid + 0.5, with
 *    radius = max(extent * the box's longer side, 8), sigma = radius / 1.5 and lod_sigma = 0.25.
 *
 * A NaN or infinite pixel is missing. It harms no other, and reads as 0 in a patch.
 *
 * @param images As for foveal_pyramid, or with a connectivity of 6 or more [D, H, W] or
 *               [N, D, H, W]. The wide types are float64 and integers of 32 or 64 bits. An image
 *               without pixels has count 0, and threshold NaN unless that is fixed. */
FOVEAL_API foveal_status foveal_spot(foveal_context* context, const foveal_tensor* images,
                                     const foveal_spot_outputs* outputs,
                                     const foveal_spot_options* options);

#ifdef __cplusplus
}
#endif

#endif /* FOVEAL_FOVEAL_H */
