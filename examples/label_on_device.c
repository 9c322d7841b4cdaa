/* Labels an image on the device that the argument names, cpu or cuda, with no CUDA headers. */
#include <foveal/foveal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void check(foveal_status status) {
  if (status == FOVEAL_OK) return;
  fprintf(stderr, "%s\n", foveal_last_error());
  exit(1);
}

int main(int argc, char** argv) {
  if (argc != 2 || (strcmp(argv[1], "cpu") != 0 && strcmp(argv[1], "cuda") != 0)) {
    fprintf(stderr, "usage: %s cpu|cuda\n", argv[0]);
    return 2;
  }
  const foveal_device device = {strcmp(argv[1], "cuda") == 0 ? FOVEAL_CUDA : FOVEAL_CPU, 0};
  foveal_context_options options;
  foveal_context* context = NULL;
  check(foveal_context_options_init(&options, sizeof options));
  options.device = device;
  check(foveal_context_create(&options, &context));

  const uint8_t pixels[2][4] = {{0, 0, 0, 1}, {1, 0, 1, 0}};
  int32_t numbers[2][4];
  int64_t shape[2] = {2, 4};
  foveal_tensor image = {NULL, device, 2, {FOVEAL_UINT, 8, 1}, shape, NULL, 0};
  foveal_tensor labels = {NULL, device, 2, {FOVEAL_INT, 32, 1}, shape, NULL, 0};
  check(foveal_allocate(context, sizeof pixels, &image.data));
  check(foveal_allocate(context, sizeof numbers, &labels.data));
  check(foveal_copy_to_device(context, image.data, pixels, sizeof pixels));

  foveal_label_outputs outputs;
  check(foveal_label_outputs_init(&outputs, sizeof outputs));
  outputs.labels = &labels;
  check(foveal_label(context, &image, &outputs, NULL)); /* On a GPU this only queues the work. */
  check(foveal_copy_to_host(context, numbers, labels.data, sizeof numbers)); /* This waits. */

  for (int y = 0; y < 2; ++y) {
    for (int x = 0; x < 4; ++x) printf("%d%c", (int)numbers[y][x], x < 3 ? ' ' : '\n');
  }
  check(foveal_free(context, image.data));
  check(foveal_free(context, labels.data));
  check(foveal_context_destroy(context));
  return 0;
}
