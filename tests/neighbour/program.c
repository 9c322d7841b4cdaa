/* Takes turns between foveal and the neighbour, each of which works and fails on its own. */
#include <foveal/foveal.h>
#include <stdio.h>
#include <string.h>

#include "tests/neighbour/neighbour.h"

enum { kLength = 1 << 17 };

#define CHECK(holds)                                                              \
  do {                                                                            \
    if (!(holds)) return printf("failed: %s: %s\n", #holds, foveal_last_error()); \
  } while (0)

static void* refuse(void* user_data, size_t bytes, void* stream) {
  (void)user_data, (void)bytes, (void)stream;
  return NULL;
}
static void release(void* user_data, void* memory, void* stream) {
  (void)user_data, (void)memory, (void)stream;
}

/* Of 0 to kLength - 1. A row this long takes threads, and scratch from inside generated code. */
static foveal_status median(const foveal_context_options* options, float* result) {
  static float row[kLength + 1];
  for (int index = 0; index < kLength; ++index) row[index] = (float)index;
  foveal_context* context = NULL;
  void* memory = NULL;
  foveal_status status = foveal_context_create(options, &context);
  if (status == FOVEAL_OK) status = foveal_allocate(context, sizeof row, &memory);
  if (status == FOVEAL_OK) status = foveal_copy_to_device(context, memory, row, sizeof row);

  int64_t length = kLength;
  int64_t one = 1;
  const foveal_dtype type = {FOVEAL_FLOAT, 32, 1};
  const foveal_tensor x = {memory, options->device, 1, type, &length, NULL, 0};
  const foveal_tensor output = {memory, options->device,        1, type, &one,
                                NULL,   kLength * sizeof(float)};
  const double q = 0.5;
  if (status == FOVEAL_OK) status = foveal_quantile(context, &x, &q, 1, &output, NULL);
  if (status == FOVEAL_OK) status = foveal_copy_to_host(context, row, memory, sizeof row);
  *result = row[kLength];
  if (context != NULL) foveal_free(context, memory);
  foveal_context_destroy(context);
  return status;
}

int take_turns(int on_gpu) {
  foveal_context_options sound;
  foveal_context_options_init(&sound, sizeof sound);
  sound.device.type = on_gpu ? FOVEAL_CUDA : FOVEAL_CPU;
  sound.threads = 2;
  foveal_context_options failing = sound;
  failing.allocate = refuse;
  failing.release = release;

  for (int turn = 0; turn < 2; ++turn) {
    float result = 0;
    CHECK(neighbour_square(1000, on_gpu, 0) == 1000000);
    CHECK(median(&sound, &result) == FOVEAL_OK && result == (kLength - 1) / 2.0F);
    CHECK(median(&failing, &result) == FOVEAL_OUT_OF_MEMORY);
    CHECK(neighbour_errors() == turn);
    CHECK(neighbour_square(1000, on_gpu, 1) == -1);
    CHECK(neighbour_errors() == turn + 1);
    CHECK(strstr(foveal_last_error(), "allocator refused") != NULL);
  }
  puts("both work");
  fflush(stdout);
  return 0;
}

int main(int count, char** arguments) {
  return take_turns(count > 1 && strcmp(arguments[1], "cuda") == 0) != 0;
}
