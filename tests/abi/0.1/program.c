/* A program of version 0.1: it calls every function, with and without options, and relies on the
 * defaults. It must keep working as it is, whether or not it is compiled again. Edit it only to
 * drop its check of a default that gave wrong results, and that the changelog says has changed. */
#include <foveal/foveal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(holds) check(holds, #holds)
#define OK(call) CHECK((call) == FOVEAL_OK)
#define INIT(kind, name) \
  foveal_##kind name;    \
  OK(foveal_##kind##_init(&(name), sizeof(name)))

static const foveal_dtype kBool = {FOVEAL_BOOL, 8, 1};
static const foveal_dtype kByte = {FOVEAL_UINT, 8, 1};
static const foveal_dtype kInt = {FOVEAL_INT, 32, 1};
static const foveal_dtype kFloat = {FOVEAL_FLOAT, 32, 1};

static foveal_context* context;
static foveal_spec spec;
static uint8_t pixels[12] = {1, 1, 0, 0, 0, 0, 0, 9, 0, 0, 9, 9};
static int64_t size[2] = {3, 4};

static void check(int holds, const char* what) {
  if (holds) return;
  printf("failed: %s\nlast error: %s\n", what, foveal_last_error());
  exit(1);
}

static foveal_tensor view(void* data, foveal_dtype dtype, int32_t ndim, int64_t* shape) {
  const foveal_tensor tensor = {data, {FOVEAL_CPU, 0}, ndim, dtype, shape, NULL, 0};
  return tensor;
}

static foveal_tensor as_queried(void* data) {
  return view(data, spec.dtype, spec.ndim, spec.shape);
}

static void count_call(void* count, const char* name) { *(int*)count += name != NULL; }

static void contexts_and_memory(void) {
  INIT(context_options, options);
  CHECK(options.threads == 0 && options.device.type == FOVEAL_CPU && options.allocate == NULL);
  OK(foveal_context_create(&options, &context));
  const char* name = NULL;
  OK(foveal_context_device_name(context, &name));
  CHECK(*name != 0 && *foveal_version() != 0);
  OK(foveal_context_set_threads(context, 2));
  OK(foveal_context_set_stream(context, NULL));
  OK(foveal_context_set_instruction_set(context, NULL));
  OK(foveal_context_prefer_variant(context, foveal_variant_name(0)));

  void* memory = NULL;
  uint8_t copy[12];
  OK(foveal_allocate(context, sizeof pixels, &memory));
  OK(foveal_copy_to_device(context, memory, pixels, sizeof pixels));
  OK(foveal_copy_to_host(context, copy, memory, sizeof pixels));
  OK(foveal_synchronize(context));
  OK(foveal_free(context, memory));
  CHECK(memcmp(copy, pixels, sizeof pixels) == 0);
}

static void label_and_clean(void) {
  const foveal_tensor image = view(pixels, kByte, 2, size);
  INIT(label_options, options);
  CHECK(options.connectivity == 8 && options.compact == 1 && options.min_area == 0);
  CHECK(options.max_area == INT64_MAX && options.max_components == 4096);
  INIT(label_outputs, outputs);
  int32_t numbers[12];
  OK(foveal_label_query(&image, &options, FOVEAL_OUTPUT_LABELS, &spec));
  const foveal_tensor labels = as_queried(numbers);
  outputs.labels = &labels;
  int kernels = 0;
  OK(foveal_context_set_trace(context, count_call, &kernels));
  OK(foveal_label(context, &image, &outputs, NULL));
  OK(foveal_label(context, &image, &outputs, &options));
  OK(foveal_context_set_trace(context, NULL, NULL));
  CHECK(kernels > 0 && numbers[1] == 1 && numbers[2] == 0 && numbers[11] == 2);
  options.connectivity = 5;
  CHECK(foveal_label(context, &image, &outputs, &options) == FOVEAL_INVALID_ARGUMENT);

  INIT(cleanup_options, cleanup);
  uint8_t kept[12];
  OK(foveal_cleanup_query(&image, &cleanup, &spec));
  CHECK(spec.dtype.code == kBool.code);
  const foveal_tensor mask = as_queried(kept);
  OK(foveal_remove_small(context, &image, 3, &mask, NULL));
  OK(foveal_remove_small(context, &image, 3, &mask, &cleanup));
  CHECK(kept[0] == 0 && kept[11] == 1);
  OK(foveal_fill_holes(context, &image, INT64_MAX, &mask, NULL));
  OK(foveal_fill_holes(context, &image, INT64_MAX, &mask, &cleanup));
  CHECK(kept[0] == 1 && kept[5] == 0);
  OK(foveal_keep_largest(context, &image, 1, &mask, NULL));
  OK(foveal_keep_largest(context, &image, 1, &mask, &cleanup));
  CHECK(kept[0] == 0 && kept[11] == 1);
  CHECK(foveal_keep_largest(context, &image, 1, &labels, &cleanup) == FOVEAL_INVALID_TYPE);
}

static void convolve(void) {
  float signal[3] = {1, 2, 3};
  float taps[2] = {1, 10};
  float result[4];
  int64_t signal_shape[2] = {1, 3};
  int64_t weight_shape[3] = {1, 1, 2};
  const foveal_tensor x = view(signal, kFloat, 2, signal_shape);
  const foveal_tensor weight = view(taps, kFloat, 3, weight_shape);
  INIT(conv_options, options);
  CHECK(options.stride[2] == 1 && options.dilation[2] == 1 && options.groups == 1);
  OK(foveal_conv_query(&x, &weight, &options, &spec));
  foveal_tensor output = as_queried(result);
  OK(foveal_conv(context, &x, &weight, NULL, &output, NULL));
  OK(foveal_conv(context, &x, &weight, NULL, &output, &options));
  CHECK(result[0] == 21 && result[1] == 32);

  const int32_t kernel = 2;
  OK(foveal_im2col_query(&x, &kernel, 1, &options, &spec));
  output = as_queried(result);
  OK(foveal_im2col(context, &x, &kernel, 1, &output, NULL));
  OK(foveal_im2col(context, &x, &kernel, 1, &output, &options));
  CHECK(result[0] == 1 && result[1] == 2 && result[2] == 2 && result[3] == 3);

  foveal_conv_plan* plan = NULL;
  options.padding = FOVEAL_PADDING_SAME;
  OK(foveal_conv_plan_create(context, &weight, NULL, &options, &plan));
  OK(foveal_conv_plan_query(plan, &x, &spec));
  output = as_queried(result);
  OK(foveal_conv_plan_run(context, plan, &x, &output));
  OK(foveal_conv_plan_destroy(plan));
  CHECK(result[0] == 21 && result[2] == 3);
}

static void select_medians(void) {
  const foveal_tensor x = view(pixels, kByte, 2, size);
  const double q = 0.5;
  float medians[3];
  INIT(quantile_options, options);
  CHECK(options.nan_policy == FOVEAL_NAN_PROPAGATE);
  OK(foveal_quantile_query(&x, 1, &options, &spec));
  const foveal_tensor output = as_queried(medians);
  OK(foveal_quantile(context, &x, &q, 1, &output, NULL));
  OK(foveal_quantile(context, &x, &q, 1, &output, &options));
  CHECK(medians[0] == 0.5F && medians[1] == 0 && medians[2] == 4.5F);
}

static void foveate(void) {
  uint8_t sevens[12] = {7, 7, 7, 7, 7, 7, 7, 7, 7, 7, 7, 7};
  float coarse[2];
  float gaze[5];
  static float patch[64 * 64];
  foveal_tensor levels[2];
  levels[0] = view(sevens, kByte, 2, size);
  INIT(pyramid_options, building);
  CHECK(building.kind == FOVEAL_GAUSSIAN && building.layout == FOVEAL_CHANNELS_FIRST);
  foveal_spec level;
  OK(foveal_pyramid_query(levels, &building, 1, &level));
  levels[1] = view(coarse, level.dtype, level.ndim, level.shape);
  OK(foveal_pyramid(context, levels, levels, 2, NULL));
  OK(foveal_pyramid(context, levels, levels, 2, &building));

  int64_t five = 5;
  OK(foveal_gaze(3, 4, 0.5, 0.5, 0.25, 0.5, gaze));
  const foveal_tensor gazes = view(gaze, kFloat, 1, &five);
  INIT(foveate_options, options);
  CHECK(options.mode == FOVEAL_WARPED && options.patch_height == 64 && options.patch_width == 64);
  OK(foveal_foveate_query(levels, 2, &gazes, &options, &spec));
  const foveal_tensor patches = as_queried(patch);
  OK(foveal_foveate(context, levels, 2, &gazes, &patches, NULL));
  OK(foveal_foveate(context, levels, 2, &gazes, &patches, &options));
  CHECK(gaze[0] == 2 && coarse[1] == 7 && patch[4095] > 6.999 && patch[4095] < 7.001);
}

static void spot(void) {
  const foveal_tensor image = view(pixels, kByte, 2, size);
  INIT(spot_options, options);
  CHECK(options.sigma == 1.5 && options.background_sigma == 0);
  CHECK(options.connectivity == 8 && options.min_area == 9 && options.max_area == INT64_MAX);
  CHECK(options.max_components == 4096 && options.top_k == 16 && options.patch_size == 64);
  CHECK(options.extent == 0.75);
  options.sigma = options.q = 0;
  options.min_area = 1;
  INIT(spot_outputs, outputs);
  int32_t areas[16];
  OK(foveal_spot_query(&image, &options, FOVEAL_OUTPUT_CHOSEN_AREA, &spec));
  CHECK(spec.dtype.code == kInt.code);
  const foveal_tensor chosen_area = as_queried(areas);
  outputs.chosen_area = &chosen_area;
  OK(foveal_spot(context, &image, &outputs, NULL));
  OK(foveal_spot(context, &image, &outputs, &options));
  CHECK(areas[0] == 3 && areas[1] == 2 && areas[2] == 0);
}

static void use_everything(void) {
  contexts_and_memory();
  label_and_clean();
  convolve();
  select_medians();
  foveate();
  spot();
  OK(foveal_context_destroy(context));
}

/* Linked statically, these run before the library's constructors and after its destructors. */
__attribute__((constructor(101))) static void before_main(void) { use_everything(); }
__attribute__((destructor(101))) static void after_main(void) { use_everything(); }

int main(void) {
  use_everything();
  puts("done");
  return 0;
}
