/* A program of version 0.2: it calls every function that 0.1 lacks, and relies on the defaults. It
 * must keep working as it is, whether or not it is compiled again. */
#include <foveal/foveal.h>
#include <stdio.h>
#include <stdlib.h>

#define CHECK(holds) check(holds, #holds)
#define OK(call) CHECK((call) == FOVEAL_OK)
#define INIT(kind, name) \
  foveal_##kind name;    \
  OK(foveal_##kind##_init(&(name), sizeof(name)))

static foveal_context* context;
static foveal_spec spec;
static uint8_t pixels[2][20][20];
static int64_t shape[3] = {2, 20, 20};
static const foveal_tensor kImages = {pixels, {FOVEAL_CPU, 0}, 3, {FOVEAL_UINT, 8, 1}, shape, NULL,
                                      0};

static void check(int holds, const char* what) {
  if (holds) return;
  printf("failed: %s\nlast error: %s\n", what, foveal_last_error());
  exit(1);
}

static foveal_tensor as_queried(void* data) {
  const foveal_tensor tensor = {data, {FOVEAL_CPU, 0}, spec.ndim, spec.dtype, spec.shape, NULL, 0};
  return tensor;
}

static void filter(void) {
  static float result[2][20][20];
  const double sigma[2] = {1, 0};
  OK(foveal_gaussian_query(&kImages, sigma, 2, &spec));
  const foveal_tensor output = as_queried(result);
  OK(foveal_gaussian(context, &kImages, sigma, 2, &output));
  CHECK(result[1][4][5] > 0 && result[1][5][4] == 0);

  const int64_t size[2] = {20, 20};
  OK(foveal_background_query(&kImages, size, 2, &spec));
  OK(foveal_background(context, &kImages, size, 2, &output));
  CHECK(result[1][7][7] == 0);
}

static void threshold(void) {
  INIT(threshold_options, options);
  CHECK(options.method == FOVEAL_THRESHOLD_AUTO && options.ndim == 2 && options.snr == 4);
  float levels[2];
  OK(foveal_threshold_query(&kImages, &options, &spec));
  const foveal_tensor output = as_queried(levels);
  OK(foveal_threshold(context, &kImages, &output, NULL));
  CHECK(levels[0] == 0 && levels[1] < 9);
}

static void spot(void) {
  INIT(spot_options, options);
  CHECK(options.threshold_mode == FOVEAL_THRESHOLD_AUTO && options.q == FOVEAL_UNSET);
  CHECK(options.snr == 4 && options.sigmas[2] == FOVEAL_UNSET && options.background_size[0] == 0);
  options.layout = FOVEAL_GREY;
  INIT(spot_outputs, outputs);
  int32_t counts[2];
  OK(foveal_spot_query(&kImages, &options, FOVEAL_OUTPUT_COUNT, &spec));
  const foveal_tensor count = as_queried(counts);
  outputs.count = &count;
  OK(foveal_spot(context, &kImages, &outputs, &options));
  CHECK(counts[0] == 0 && counts[1] == 1);
}

static void distance(void) {
  static float result[2][20][20];
  static uint8_t grown[2][20][20];
  INIT(distance_options, options);
  CHECK(options.ndim == 2 && options.spacing[0] == FOVEAL_UNSET && options.squared == 0);
  OK(foveal_distance_query(&kImages, &options, &spec));
  const foveal_tensor distances = as_queried(result);
  OK(foveal_distance(context, &kImages, &distances, NULL));
  CHECK(result[1][7][7] == 3);

  INIT(expand_options, growing);
  OK(foveal_expand_query(&kImages, &growing, &spec));
  const foveal_tensor labels = as_queried(grown);
  OK(foveal_expand(context, &kImages, 2, &labels, NULL));
  CHECK(grown[1][3][5] == 9 && grown[1][2][5] == 0);
}

static void regions(void) {
  INIT(watershed_options, options);
  CHECK(options.connectivity == 8 && options.depth == 0);
  options.mask = &kImages;
  INIT(regions_outputs, outputs);
  int32_t counts[2];
  OK(foveal_watershed_query(&kImages, &options, FOVEAL_OUTPUT_COUNT, &spec));
  const foveal_tensor count = as_queried(counts);
  outputs.count = &count;
  OK(foveal_watershed(context, &kImages, &outputs, &options));
  CHECK(counts[0] == 0 && counts[1] == 1);

  uint8_t flags[2][2] = {{1, 1}, {0, 0}};
  int64_t rows[2] = {2, 2};
  const foveal_tensor keep = {flags, {FOVEAL_CPU, 0}, 2, {FOVEAL_BOOL, 8, 1}, rows, NULL, 0};
  OK(foveal_select_query(&kImages, &keep, 2, FOVEAL_OUTPUT_COUNT, &spec));
  OK(foveal_select(context, &kImages, &keep, 2, &outputs));
  CHECK(counts[0] == 2 && counts[1] == 0);
}

static void measure(void) {
  static double sums[2][4096];
  INIT(measure_options, options);
  CHECK(options.ndim == 2 && options.max_label == 4096);
  options.intensity = &kImages;
  INIT(measure_outputs, outputs);
  OK(foveal_measure_query(&kImages, &options, FOVEAL_OUTPUT_INTENSITY_SUM, &spec));
  const foveal_tensor sum = as_queried(sums);
  outputs.intensity_sum = &sum;
  OK(foveal_measure(context, &kImages, &outputs, &options));
  CHECK(sums[1][0] == 0 && sums[1][8] == 225);

  INIT(spot_options, finding);
  CHECK(finding.split == FOVEAL_SPLIT_NONE && finding.depth == FOVEAL_UNSET);
  finding.layout = FOVEAL_GREY;
  finding.split = FOVEAL_SPLIT_SHAPE;
  INIT(spot_outputs, found);
  found.properties = &outputs;
  OK(foveal_spot(context, &kImages, &found, &finding));
  CHECK(sums[1][0] == 225 && sums[1][8] == 0);
}

static void backward(void) {
  static float result[2][20][20];
  OK(foveal_pyramid_backward_query(&kImages, 1, NULL, &spec));
  const foveal_tensor output = as_queried(result);
  OK(foveal_pyramid_backward(context, &kImages, 1, &output, NULL));
  CHECK(result[1][5][5] == 9);

  /* A crop of the whole image, whose gradient is the image too. */
  static float gaze[5] = {10, 10, 1, 1, 1}, moved[5];
  int64_t five = 5;
  const foveal_tensor gazes = {gaze, {FOVEAL_CPU, 0}, 1, {FOVEAL_FLOAT, 32, 1}, &five, NULL, 0};
  INIT(foveate_options, options);
  options.mode = FOVEAL_PATCHED;
  options.patch_height = options.patch_width = 20;
  result[1][5][5] = 0;
  OK(foveal_foveate_backward_level_query(&kImages, 1, &gazes, 0, &options, &spec));
  OK(foveal_foveate_backward_level(context, &kImages, 1, &gazes, &kImages, 0, &output, &options));
  CHECK(result[1][5][5] == 9);
  gaze[0] = 10.5F;
  OK(foveal_foveate_backward_gazes_query(&kImages, 1, &gazes, &options, &spec));
  const foveal_tensor of_gaze = as_queried(moved);
  OK(foveal_foveate_backward_gazes(context, &kImages, 1, &gazes, &kImages, &of_gaze, &options));
  CHECK(moved[0] == -5 * 81 && moved[2] == 0);
}

int main(void) {
  for (int i = 0; i < 25; ++i) pixels[1][5 + i / 5][5 + i % 5] = 9;
  OK(foveal_context_create(NULL, &context));
  filter();
  threshold();
  spot();
  distance();
  regions();
  measure();
  backward();
  OK(foveal_context_destroy(context));
  puts("done");
  return 0;
}
