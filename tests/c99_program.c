/* The header is C99, and a C program that calls one operation links. */
#include <foveal/foveal.h>
#include <stdio.h>

int main(void) {
  uint8_t pixels[2][4] = {{0, 0, 0, 1}, {1, 0, 1, 0}};
  int32_t numbers[2][4];
  int64_t shape[2] = {2, 4};
  const foveal_tensor image = {pixels, {FOVEAL_CPU, 0}, 2, {FOVEAL_UINT, 8, 1}, shape, NULL, 0};
  const foveal_tensor labels = {numbers, {FOVEAL_CPU, 0}, 2, {FOVEAL_INT, 32, 1}, shape, NULL, 0};
  foveal_label_outputs outputs;
  foveal_context* context = NULL;
  foveal_status status = foveal_context_create(NULL, &context);
  foveal_label_outputs_init(&outputs, sizeof outputs);
  outputs.labels = &labels;
  if (status == FOVEAL_OK) status = foveal_label(context, &image, &outputs, NULL);
  foveal_context_destroy(context);
  if (status != FOVEAL_OK) {
    puts(foveal_last_error());
    return 1;
  }
  printf("%d %d %d\n", (int)numbers[0][3], (int)numbers[1][0], (int)numbers[1][2]);
  return 0;
}
