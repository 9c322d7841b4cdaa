#include "tensor.h"

#include <pthread.h>

#include <map>
#include <mutex>

#include "runtime/core/types.h"

namespace binding {
namespace {

constexpr const char* kUnusedCapsule = "dltensor";

// DLPack's DLManagedTensor.
struct ManagedTensor {
  foveal_tensor tensor;
  void* owner;
  void (*deleter)(ManagedTensor*);
};

std::mutex memory_mutex;

// A consumer may let go of memory on any thread, and a context serves one at a time. `use` may wait
// for the GPU, so it runs under no lock.
template <typename Use>
foveal_status with_memory_context(int device, Use use) {
  // A fork waits for the mutex, since the child could never take one that another thread held.
  static constexpr auto kUnlock = [] { memory_mutex.unlock(); };
  [[maybe_unused]] static const int registered =
      pthread_atfork([] { memory_mutex.lock(); }, kUnlock, kUnlock);
  // Never destroyed: arrays can outlive static objects.
  static auto& idle = *new std::multimap<int, foveal_context*>;
  const WithoutGil released;
  std::unique_lock lock(memory_mutex);
  if (idle.count(device) == 0) idle.emplace(device, nullptr);
  auto entry = idle.extract(device);
  lock.unlock();
  foveal_status status = FOVEAL_OK;
  if (entry.mapped() == nullptr) {
    foveal_context_options options;
    foveal_context_options_init(&options, sizeof options);
    options.device = {FOVEAL_CUDA, device};
    status = foveal_context_create(&options, &entry.mapped());
  }
  if (status == FOVEAL_OK) status = use(entry.mapped());
  lock.lock();
  idle.insert(std::move(entry));
  return status;
}

// CuPy divides a stride's bytes by the element's as unsigned numbers, which spoils a negative one.
// Multiplying wraps back to the true bytes, and changes no sound stride.
void mend_strides(const foveal_tensor& tensor) {
  const int64_t element = tensor.dtype.bits / 8;
  if (tensor.device.type == FOVEAL_CPU || tensor.strides == nullptr || element < 2) return;
  for (int32_t axis = 0; axis < tensor.ndim; ++axis) {
    const auto bytes = static_cast<int64_t>(static_cast<uint64_t>(tensor.strides[axis]) * element);
    const bool is_spoilt = bytes < 0 && tensor.strides[axis] > 0 && tensor.shape[axis] > 1;
    if (is_spoilt) tensor.strides[axis] = bytes / element;
  }
}

}  // namespace

void check(foveal_status status) {
  if (status == FOVEAL_OK) return;
  PyObject* type = PyExc_RuntimeError;
  if (status == FOVEAL_INVALID_ARGUMENT) type = PyExc_ValueError;
  if (status == FOVEAL_INVALID_TYPE) type = PyExc_TypeError;
  if (status == FOVEAL_UNSUPPORTED) type = PyExc_NotImplementedError;
  if (status == FOVEAL_OUT_OF_MEMORY) type = PyExc_MemoryError;
  PyErr_SetString(type, foveal_last_error());
  throw nb::python_error();
}

Shape shape_of(const int64_t* shape, int32_t ndim) {
  auto sides = nb::steal<nb::tuple>(PyTuple_New(ndim));
  if (!sides.is_valid()) throw nb::python_error();
  for (int32_t axis = 0; axis < ndim; ++axis) {
    PyTuple_SetItem(sides.ptr(), axis, nb::int_(shape[axis]).release().ptr());
  }
  return sides;
}

nb::str name_of(foveal_dtype dtype) {
  const foveal::TypeRow* row = foveal::find_type(dtype);
  if (row == nullptr) throw nb::type_error("the output's type is newer than this package");
  return nb::str(row->name);
}

Spec to_python(const foveal_spec& spec) {
  return {shape_of(spec.shape, spec.ndim), name_of(spec.dtype)};
}

foveal_spec spec_of(nb::handle shape, foveal_dtype dtype) {
  foveal_spec spec{dtype, 0, {}};
  for (const nb::handle side : shape) {
    if (spec.ndim == FOVEAL_MAX_RANK) throw nb::value_error("the output has too many axes");
    spec.shape[spec.ndim++] = nb::cast<int64_t>(side);
  }
  return spec;
}

size_t bytes_of(const foveal_dtype& dtype, const int64_t* shape, int32_t ndim) {
  size_t bytes = dtype.bits / 8;
  for (int32_t axis = 0; axis < ndim; ++axis) {
    if (__builtin_mul_overflow(bytes, shape[axis], &bytes)) throw std::bad_alloc();
  }
  return bytes;
}

Tensor::Tensor(nb::handle source) {
  if (PyCapsule_IsValid(source.ptr(), kUnusedCapsule) != 0) {
    // Left unused, the capsule keeps the array alive and frees its descriptor in the end.
    owner_ = nb::borrow(source);
    tensor_ = *static_cast<foveal_tensor*>(PyCapsule_GetPointer(source.ptr(), kUnusedCapsule));
    mend_strides(tensor_);
    return;
  }
  if (!nb::try_cast(source, array_, false)) throw nb::type_error("expected an array");
  const nb::dlpack::dtype dtype = array_.dtype();
  tensor_ = {const_cast<void*>(array_.data()),
             {array_.device_type(), array_.device_id()},
             static_cast<int32_t>(array_.ndim()),
             {dtype.code, dtype.bits, dtype.lanes},
             const_cast<int64_t*>(array_.shape_ptr()),
             const_cast<int64_t*>(array_.stride_ptr()),
             0};
}

Tensor::Tensor(nb::handle owner, uintptr_t address, foveal_device device, const foveal_spec& spec)
    : owner_(nb::borrow(owner)),
      spec_(std::make_unique<foveal_spec>(spec)),
      // NOLINTNEXTLINE(performance-no-int-to-ptr): Python gives addresses as integers.
      tensor_{reinterpret_cast<void*>(address),
              device,
              spec.ndim,
              spec.dtype,
              spec_->shape,
              nullptr,
              0} {}

struct DeviceMemory::Block {
  int device;
  foveal_spec spec;
  void* data = nullptr;
};

DeviceMemory::DeviceMemory(int device, const foveal_spec& spec)
    : block_(new Block{device, spec}, [](Block* block) {
        const std::unique_ptr<Block> owned(block);
        with_memory_context(block->device,
                            [&](auto* context) { return foveal_free(context, block->data); });
      }) {
  const size_t bytes = bytes_of(spec.dtype, spec.shape, spec.ndim);
  check(with_memory_context(
      device, [&](auto* context) { return foveal_allocate(context, bytes, &block_->data); }));
}

void DeviceMemory::write(const nb::bytes& elements) const {
  const foveal_spec& spec = block_->spec;
  const size_t bytes = bytes_of(spec.dtype, spec.shape, spec.ndim);
  if (elements.size() != bytes) throw nb::value_error("the elements do not fit the shape");
  const void* source = elements.data();
  check(with_memory_context(block_->device, [&](auto* context) {
    return foveal_copy_to_device(context, block_->data, source, bytes);
  }));
}

nb::object DeviceMemory::capsule() const {
  struct Export {
    ManagedTensor managed;
    std::shared_ptr<Block> block;
  };
  foveal_spec& spec = block_->spec;
  auto held = std::make_unique<Export>(Export{{}, block_});
  held->managed = {
      {block_->data, {FOVEAL_CUDA, block_->device}, spec.ndim, spec.dtype, spec.shape, nullptr, 0},
      held.get(),
      [](ManagedTensor* managed) { delete static_cast<Export*>(managed->owner); }};
  PyObject* capsule = PyCapsule_New(&held->managed, kUnusedCapsule, [](PyObject* self) {
    // A consumer renames the capsule, and then calls the deleter itself.
    if (PyCapsule_IsValid(self, kUnusedCapsule) == 0) return;
    auto* managed = static_cast<ManagedTensor*>(PyCapsule_GetPointer(self, kUnusedCapsule));
    managed->deleter(managed);
  });
  if (capsule == nullptr) throw nb::python_error();
  held.release();  // NOLINT(bugprone-unused-return-value): the capsule owns it now.
  return nb::steal(capsule);
}

}  // namespace binding
