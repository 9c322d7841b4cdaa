#include "context.h"

#include <algorithm>
#include <cstring>
#include <stdexcept>

namespace binding {
namespace {

uint64_t key_of(const Job& job) {
  auto key = reinterpret_cast<uint64_t>(job.parameters);
  const auto mix = [&](uint64_t value) {
    key = ((key ^ value) + (key >> 32)) * 0x9e3779b97f4a7c15;
  };
  for (const nb::object& argument : job.arguments) {
    if (!nb::isinstance<Tensor>(argument)) {
      mix(PyBytes_Check(argument.ptr()) ? 0 : reinterpret_cast<uint64_t>(argument.ptr()));
      continue;
    }
    const foveal_tensor& tensor = *nb::inst_ptr<Tensor>(argument)->get();
    mix(tensor.dtype.code << 8 | tensor.dtype.bits);
    for (int32_t axis = 0; axis < tensor.ndim; ++axis) mix(tensor.shape[axis]);
  }
  return key;
}

// What the queued work uses, and no framework knows that it does.
nb::list unguarded(const Job& job, nb::handle foreign, const Loan& loan, bool is_captured) {
  static const nb::handle kGuardsGraphs = interned("guards_graphs");
  nb::list objects;
  objects.extend(foreign);
  if (!is_captured) return objects;
  for (const Loan::Owner& owner : loan.owners) objects.append(owner.object);
  const bool guards_tensors = nb::cast<bool>(attribute(job.framework, kGuardsGraphs));
  for (const nb::object& argument : job.arguments) {
    if (!guards_tensors || !nb::isinstance<Tensor>(argument)) objects.append(argument);
  }
  return objects;
}

}  // namespace

Context::Context(int32_t device_type, int32_t device_id, bool borrows)
    : device_id_(device_id), borrows_(borrows) {
  foveal_context_options options;
  check(foveal_context_options_init(&options, sizeof options));
  options.device = {device_type, device_id};
  if (borrows) {
    options.user_data = this;
    options.allocate = [](void* self, size_t bytes, void* /*stream*/) {
      return static_cast<Context*>(self)->loan_->take(bytes);
    };
    options.release = [](void* self, void* memory, void* /*stream*/) {
      static_cast<Context*>(self)->loan_->give_back(memory);
    };
  }
  foveal_context* made = nullptr;
  check(without_gil(foveal_context_create, &options, &made));
  std::unique_ptr<foveal_context, decltype(&foveal_context_destroy)> owned(made,
                                                                           foveal_context_destroy);
  if (device_type == FOVEAL_CUDA) gpu_.emplace(device_id);
  context_ = owned.release();
}

Context::~Context() {
  std::optional<WithoutGil> released;
  if (gpu_) released.emplace();
  foveal_context_destroy(context_);
}

// An allocator can run any code, such as a finalizer.
void Context::require_idle() const {
  if (loan_ != nullptr) throw std::runtime_error("foveal was called from inside its own call");
}

void Context::set_stream(uintptr_t stream) {
  require_idle();
  // NOLINTNEXTLINE(performance-no-int-to-ptr): Python passes streams as integers.
  void* handle = reinterpret_cast<void*>(stream);
  check(foveal_context_set_stream(context_, handle));
  stream_ = handle;
}

void Context::run_on_gpu(const Gpu& gpu, const Job& job) {
  static const nb::handle kForeign = interned("foreign"), kFreeCaches = interned("free_caches");
  require_idle();
  const Capture capture = gpu.capture_of(stream_);
  const bool is_captured = capture.graph != nullptr;
  const nb::object foreign = attribute(job.framework, kForeign);
  for (bool is_last = is_captured;; is_last = true) {
    Loan loan(job.framework, is_captured);
    const foveal_status status = borrows_ ? run_on_loan(job, capture, loan)
                                          : without_gil(job.invoke, job.bytes, job.parameters);
    // A call that failed may have queued some work too.
    if (is_captured || nb::len(foreign) > 0) {
      gpu.hold(unguarded(job, foreign, loan, is_captured), stream_);
    }
    if (loan.failure) std::rethrow_exception(loan.failure);
    if (status != FOVEAL_OUT_OF_MEMORY || is_last) return check(status);
    // A plan's weights and the kernels' code come from the driver, which no cache gives way to.
    loan.owners.clear();
    const RelaxedCapture relaxed;
    call_method(job.framework, kFreeCaches);
  }
}

foveal_status Context::run_on_loan(const Job& job, const Capture& capture, Loan& loan) {
  const uint64_t key = key_of(job);
  Need& need = needs_[(key >> 32) % needs_.size()];
  const size_t expected = need.key == key ? need.bytes : 0;
  const bool is_captured = capture.graph != nullptr;
  loan_ = &loan;
  if (is_captured && captured_.capture == capture.id && captured_.stream == stream_) {
    loan.arena = captured_.arena;
  }
  if (loan.arena.bytes < expected) loan.arena = loan.borrow(expected);
  if (is_captured) captured_ = {capture.id, stream_, loan.arena};
  const foveal_status status = without_gil(job.invoke, job.bytes, job.parameters);
  loan_ = nullptr;
  need = {key, status == FOVEAL_OK ? loan.needed : 0};
  return status;
}

int32_t Context::largest(const foveal_tensor& counts) const {
  const size_t bytes = bytes_of(counts.dtype, counts.shape, counts.ndim);
  std::vector<int32_t> values(bytes / sizeof(int32_t) + 1);
  call(foveal_copy_to_host, values.data(),
       static_cast<const char*>(counts.data) + counts.byte_offset, bytes);
  return *std::max_element(values.begin(), values.end());
}

void Context::gather(const std::vector<Runs>& all) const {
  if (gpu_) return gpu_->gather(all, stream_);
  for (const auto& [target, source, count, bytes, pitch] : all) {
    for (size_t run = 0; run < count; ++run) {
      std::memcpy(static_cast<char*>(target) + run * bytes,
                  static_cast<const char*>(source) + run * pitch, bytes);
    }
  }
}

nb::bytes Context::read(const Tensor& source) const {
  const foveal_tensor& tensor = *source.get();
  const size_t bytes = bytes_of(tensor.dtype, tensor.shape, tensor.ndim);
  auto result = nb::steal<nb::bytes>(from_python([&] {
                                       return PyBytes_FromStringAndSize(
                                           nullptr, static_cast<Py_ssize_t>(bytes));
                                     }).release());
  if (bytes == 0) return result;
  char* target = PyBytes_AsString(result.ptr());
  const char* start = static_cast<const char*>(tensor.data) + tensor.byte_offset;

  // The last axes that are dense make one run.
  const int64_t element = tensor.dtype.bits / 8;
  int64_t run = element;
  int32_t axes = tensor.ndim;
  while (axes > 0 && (tensor.strides == nullptr || tensor.shape[axes - 1] == 1 ||
                      tensor.strides[axes - 1] * element == run)) {
    run *= tensor.shape[--axes];
  }
  if (axes == 0) {
    call(foveal_copy_to_host, target, start, bytes);
    return result;
  }
  std::vector<char> span;
  if (gpu_) {
    int64_t first = 0, end = run;
    for (int32_t axis = 0; axis < axes; ++axis) {
      const int64_t reach = (tensor.shape[axis] - 1) * tensor.strides[axis] * element;
      (reach < 0 ? first : end) += reach;
    }
    span.resize(end - first);
    call(foveal_copy_to_host, span.data(), start + first, span.size());
    start = span.data() - first;
  }
  for (int64_t index = 0; index < static_cast<int64_t>(bytes) / run; ++index) {
    int64_t offset = 0, rest = index;
    for (int32_t axis = axes - 1; axis >= 0; rest /= tensor.shape[axis--]) {
      offset += rest % tensor.shape[axis] * tensor.strides[axis] * element;
    }
    std::memcpy(target + index * run, start + offset, run);
  }
  return result;
}

}  // namespace binding
