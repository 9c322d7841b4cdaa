/* Uses each struct that starts with struct_size at every size up to a little past today's, and
 * prints a line for each: the struct, the size, the status, and the status with a last byte of 1.
 */
#include <foveal/foveal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

static foveal_context* context;
static foveal_spec spec;
static float pixels[5];
static int64_t shape[3] = {1, 1, 1};
static int64_t five = 5;
static const foveal_tensor kImage = {pixels, {FOVEAL_CPU, 0}, 3, {FOVEAL_FLOAT, 32, 1}, shape, NULL,
                                     0};
static const foveal_tensor kLabels = {pixels, {FOVEAL_CPU, 0}, 3, {FOVEAL_INT, 32, 1}, shape, NULL,
                                      0};
static const foveal_tensor kGaze = {pixels, {FOVEAL_CPU, 0}, 1, {FOVEAL_FLOAT, 32, 1}, &five, NULL,
                                    0};

static foveal_status open_and_close(const foveal_context_options* options) {
  foveal_context* made = NULL;
  const foveal_status status = foveal_context_create(options, &made);
  foveal_context_destroy(made);
  return status;
}

/* The struct ends where memory does, so that reading or writing past it faults. */
#define TRY_SIZES(kind, use)                                            \
  for (size_t size = 4; size <= sizeof(foveal_##kind) + 8; size += 4) { \
    foveal_##kind* given = (foveal_##kind*)(end - size);                \
    foveal_status plain = foveal_##kind##_init(given, size);            \
    *(uint32_t*)(end - size) = (uint32_t)size;                          \
    if ((plain == FOVEAL_OK) != ((use) == FOVEAL_OK)) plain = -1;       \
    end[-1] = size > sizeof(foveal_##kind) ? 1 : end[-1];               \
    printf("foveal_" #kind " %zu %d %d\n", size, plain, use);           \
  }

int main(void) {
  const size_t page = (size_t)sysconf(_SC_PAGESIZE);
  char* memory = mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED || mprotect(memory + page, page, PROT_NONE) != 0) return 1;
  char* end = memory + page;
  if (foveal_context_create(NULL, &context) != FOVEAL_OK) return 1;

  TRY_SIZES(context_options, open_and_close(given))
  TRY_SIZES(label_options, foveal_label_query(&kImage, given, FOVEAL_OUTPUT_AREA, &spec))
  TRY_SIZES(label_outputs, foveal_label(context, &kImage, given, NULL))
  TRY_SIZES(cleanup_options, foveal_cleanup_query(&kImage, given, &spec))
  TRY_SIZES(conv_options, foveal_conv_query(&kImage, &kImage, given, &spec))
  TRY_SIZES(quantile_options, foveal_quantile_query(&kImage, 1, given, &spec))
  TRY_SIZES(threshold_options, foveal_threshold_query(&kImage, given, &spec))
  TRY_SIZES(distance_options, foveal_distance_query(&kImage, given, &spec))
  TRY_SIZES(expand_options, foveal_expand_query(&kLabels, given, &spec))
  TRY_SIZES(watershed_options, foveal_watershed_query(&kImage, given, FOVEAL_OUTPUT_COUNT, &spec))
  TRY_SIZES(regions_outputs, foveal_watershed(context, &kImage, given, NULL))
  TRY_SIZES(measure_options, foveal_measure_query(&kLabels, given, FOVEAL_OUTPUT_AREA, &spec))
  TRY_SIZES(measure_outputs, foveal_measure(context, &kLabels, given, NULL))
  TRY_SIZES(pyramid_options, foveal_pyramid_query(&kImage, given, 1, &spec))
  TRY_SIZES(foveate_options, foveal_foveate_query(&kImage, 1, &kGaze, given, &spec))
  TRY_SIZES(spot_options, foveal_spot_query(&kImage, given, FOVEAL_OUTPUT_PATCHES, &spec))
  TRY_SIZES(spot_outputs, foveal_spot(context, &kImage, given, NULL))
  return foveal_context_destroy(context);
}
