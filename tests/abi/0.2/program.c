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

int main(void) {
  for (int i = 0; i < 25; ++i) pixels[1][5 + i / 5][5 + i % 5] = 9;
  OK(foveal_context_create(NULL, &context));
  filter();
  threshold();
  spot();
  OK(foveal_context_destroy(context));
  puts("done");
  return 0;
}
