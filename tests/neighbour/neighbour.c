/* Another library made with Halide, with an error handler of its own. */
#include "tests/neighbour/neighbour.h"

#include <HalideRuntime.h>

int squares_cpu(halide_buffer_t* output);
int squares_gpu(halide_buffer_t* output);

static int errors;

static void count_error(void* user_context, const char* message) {
  (void)user_context;
  errors += message != NULL;
}

int neighbour_errors(void) { return errors; }

int neighbour_square(int number, int on_gpu, int is_mistaken) {
  halide_set_error_handler(count_error);
  int values[1024] = {0};
  halide_dimension_t extent = {0, 1024, 1, 0};
  halide_buffer_t buffer = {0};
  buffer.host = (uint8_t*)values;
  buffer.type = (struct halide_type_t){halide_type_int, is_mistaken ? 16 : 32, 1};
  buffer.dimensions = 1;
  buffer.dim = &extent;
  if ((on_gpu ? squares_gpu : squares_cpu)(&buffer) != 0) return -1;
  if (halide_copy_to_host(NULL, &buffer) != 0) return -1;
  if (buffer.device != 0) halide_device_free(NULL, &buffer);
  return values[number];
}
