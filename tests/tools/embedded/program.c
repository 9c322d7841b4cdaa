/* Runs the kernels of CMakeLists.txt on float32 files in the current folder. */
#include <stdio.h>
#include <stdlib.h>

#include "layer.h"
#ifdef ALL_THREE
#include "glance.h"
#include "median.h"
#include "stare.h"
#endif

static void check(int status, int line) {
  if (status == 0) return;
  printf("status %d in line %d\n", status, line);
  exit(1);
}
#define CHECK(call) check(call, __LINE__)

#ifdef ON_CUDA
#include <cuda.h>
#define CREATE(function, object) function(object)
#define CALL(function, ...) function(__VA_ARGS__, NULL)

static void start(void) {
  CUcontext context = NULL;
  CHECK(cuInit(0));
  CHECK(cuDevicePrimaryCtxRetain(&context, 0));
  CHECK(cuCtxSetCurrent(context));
}
static float* allocate(size_t count) {
  CUdeviceptr memory = 0;
  CHECK(cuMemAllocManaged(&memory, count * sizeof(float), CU_MEM_ATTACH_GLOBAL));
  return (float*)memory;
}
static void finish(void) { CHECK(cuCtxSynchronize()); }
#else
#define CREATE(function, object) function(object, 3)
#define CALL(function, ...) function(__VA_ARGS__)

static void start(void) {}
static float* allocate(size_t count) { return malloc(count * sizeof(float)); }
static void finish(void) {}
#endif

static float* load(const char* name, size_t count) {
  float* values = allocate(count);
  FILE* file = fopen(name, "rb");
  CHECK(file == NULL || fread(values, sizeof(float), count, file) != count);
  fclose(file);
  return values;
}

static void save(const char* name, const float* values, size_t count) {
  finish();
  FILE* file = fopen(name, "wb");
  CHECK(file == NULL || fwrite(values, sizeof(float), count, file) != count);
  CHECK(fclose(file));
}

/* NOLINTBEGIN(clang-analyzer-unix.Malloc): the arrays last as long as the program. */
int main(void) {
  start();
  layer* conv = NULL;
  const float* x = load("x", 40 * 40 * 48);
  float* y = allocate(40 * 40 * 96);
  CHECK(CREATE(layer_create, &conv));
  CHECK(CALL(layer_run, conv, x, y) != 1); /* It has no weights yet. */
  CHECK(CALL(layer_set_weights, conv, load("weight", 96 * 48 * 9), load("bias", 96)));
  CHECK(CALL(layer_run, conv, NULL, y) != 1);
#ifdef ON_CUDA
  CHECK(CALL(layer_run, conv, x + 1, y) != 1);
#endif
  CHECK(CALL(layer_run, conv, x, y));
  save("y", y, 40 * 40 * 96);
  layer_destroy(conv);

#ifdef ALL_THREE
  median* select = NULL;
  const float* rows = load("rows", 3 * 70001);
  CHECK(CREATE(median_create, &select));
  CHECK(CALL(median_run, select, rows, 1.5, y) != 1);
  CHECK(CALL(median_run, select, rows, 0.333, y));
  save("quantiles", y, 3);
  median_destroy(select);

  glance* sampler = NULL;
  CHECK(CREATE(glance_create, &sampler));
  CHECK(CALL(glance_set_images, sampler, load("images", 3 * 80 * 96)));
  CHECK(CALL(glance_run, sampler, load("gazes", 5), y));
  save("patches", y, 3 * 32 * 32);
  glance_destroy(sampler);

  stare* laplacian = NULL;
  CHECK(CREATE(stare_create, &laplacian));
  CHECK(CALL(stare_set_images, laplacian, load("images", 3 * 80 * 96)));
  CHECK(CALL(stare_run, laplacian, load("gazes", 5), y));
  save("laplacian_patches", y, 3 * 32 * 32);
  stare_destroy(laplacian);
#endif
  return 0;
}
/* NOLINTEND(clang-analyzer-unix.Malloc) */
