// The part of Halide's runtime that generated code needs for CUDA. Every buffer lives on the
// device, so nothing is ever copied, and all work goes to the call's stream.
#include <HalideRuntime.h>

#include <array>

#include "runtime/core/call.h"
#include "runtime/halide/buffer.h"

using foveal::Call;

#pragma GCC visibility push(default)
extern "C" {

const halide_device_interface_t* fvl_halide_cuda_device_interface() noexcept {
  return &foveal::kGpuInterface;
}

int fvl_halide_device_malloc(Call* call, halide_buffer_t* buffer,
                             const halide_device_interface_t* interface) noexcept {
  if (buffer->device != 0) return 0;
  return call->capture([&] {
    buffer->device = reinterpret_cast<uint64_t>(call->take_scratch(buffer->size_in_bytes()));
    buffer->device_interface = interface;
  });
}

int fvl_halide_copy_to_device(Call* call, halide_buffer_t* buffer,
                              const halide_device_interface_t* interface) noexcept {
  return fvl_halide_device_malloc(call, buffer, interface);
}

int fvl_halide_device_free(Call* call, halide_buffer_t* buffer) noexcept {
  // NOLINTNEXTLINE(performance-no-int-to-ptr): Halide keeps device addresses as integers.
  if (buffer->device != 0) call->return_scratch(reinterpret_cast<void*>(buffer->device));
  buffer->device = 0;
  buffer->device_interface = nullptr;
  return 0;
}

void fvl_halide_device_free_as_destructor(Call* call, halide_buffer_t* buffer) noexcept {
  fvl_halide_device_free(call, buffer);
}

// The PTX that Halide offers here is ignored. The variant's module holds the same kernels already
// assembled, and free of the stock runtime's cap of 64 registers.
int fvl_halide_cuda_initialize_kernels(Call* /*call*/, void** /*state*/, const char* /*ptx*/,
                                       int /*size*/) noexcept {
  return 0;
}

void fvl_halide_cuda_finalize_kernels(Call* /*call*/, void* /*state*/) noexcept {}

int fvl_halide_cuda_run(Call* call, void* /*state*/, const char* kernel, int blocks_x, int blocks_y,
                        int blocks_z, int threads_x, int threads_y, int threads_z, int shared_bytes,
                        const size_t* sizes, void** arguments, const int8_t* is_buffer) noexcept {
  return call->capture([&] {
    std::array<void*, 256> values{};
    for (size_t i = 0; sizes[i] != 0; ++i) {
      values.at(i) =
          is_buffer[i] != 0 ? &static_cast<halide_buffer_t*>(arguments[i])->device : arguments[i];
    }
    foveal::cuda::launch(
        call->running_module(), kernel,
        {{blocks_x, blocks_y, blocks_z}, {threads_x, threads_y, threads_z}, shared_bytes},
        values.data(), call->stream());
  });
}

}  // extern "C"
#pragma GCC visibility pop
