#include "tools/support/device.h"

namespace support {

void check(foveal_status status) {
  if (status == FOVEAL_OK) return;
  // The name of the C function means nothing to someone at a shell.
  const std::string message = foveal_last_error();
  throw std::runtime_error(message.substr(message.find(": ") + 2));
}

Device::Device(const std::string& choice, int threads) : context_(nullptr, foveal_context_destroy) {
  foveal_context_options options;
  check(foveal_context_options_init(&options, sizeof options));
  options.threads = threads;
  options.device = {choice == "cpu" ? FOVEAL_CPU : FOVEAL_CUDA, 0};
  foveal_context* made = nullptr;
  foveal_status status = foveal_context_create(&options, &made);
  if (status == FOVEAL_DEVICE_UNAVAILABLE && choice == "auto") {
    options.device = {FOVEAL_CPU, 0};
    status = foveal_context_create(&options, &made);
  }
  check(status);
  context_.reset(made);
  location_ = options.device;
}

std::string Device::description() const {
  const char* name = nullptr;
  check(foveal_context_device_name(context(), &name));
  return std::string(location_.type == FOVEAL_CPU ? "cpu" : "cuda") + " (" + name + ")";
}

Tensor::Tensor(const Device& device, foveal_dtype dtype, std::vector<int64_t> shape)
    : state_(new State{device.context(), std::move(shape), {}}, [](State* state) {
        foveal_free(state->context, state->tensor.data);
        delete state;
      }) {
  state_->tensor = {nullptr, device.location(),    static_cast<int32_t>(state_->shape.size()),
                    dtype,   state_->shape.data(), nullptr,
                    0};
  check(foveal_allocate(device.context(), bytes(), &state_->tensor.data));
}

Tensor::Tensor(const Device& device, const foveal_spec& spec)
    : Tensor(device, spec.dtype, {spec.shape, spec.shape + spec.ndim}) {}

Tensor::Tensor(const Device& device, const Raster& contents)
    : Tensor(device, contents.dtype, contents.shape) {
  upload(contents);
}

void Tensor::upload(const Raster& contents) const {
  check(foveal_copy_to_device(state_->context, get()->data, contents.bytes.data(),
                              contents.bytes.size()));
}

Raster Tensor::download() const {
  Raster raster(get()->dtype, state_->shape);
  download(raster);
  return raster;
}

void Tensor::download(Raster& same_shape) const {
  check(foveal_copy_to_host(state_->context, same_shape.bytes.data(), get()->data,
                            same_shape.bytes.size()));
}

}  // namespace support
