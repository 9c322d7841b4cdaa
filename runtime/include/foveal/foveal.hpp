// A C++17 wrapper of foveal.h: handles own what they hold, results are allocated for the caller,
// and a failure throws foveal::Error. foveal.h describes each operation and its options. Structs
// grow at the end, so take their fields by name. Nothing in foveal::detail is public.
#ifndef FOVEAL_FOVEAL_HPP
#define FOVEAL_FOVEAL_HPP

#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <new>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "foveal.h"

namespace foveal {
// The static library has symbols of its own in foveal, some with these names.
inline namespace v1 {

// ---- Errors and options -------------------------------------------------------------------------

class Error : public std::runtime_error {
 public:
  Error(foveal_status status, const std::string& message)
      : std::runtime_error(message), status_(status) {}
  foveal_status status() const noexcept { return status_; }

 private:
  foveal_status status_;
};

/** Throws unless a C function succeeded. */
inline void check(foveal_status status) {
  if (status != FOVEAL_OK) throw Error(status, foveal_last_error());
}

namespace detail {

template <typename Struct, foveal_status (*Init)(Struct*, size_t)>
struct Initialised : Struct {
  Initialised() : Struct{} { check(Init(this, sizeof(Struct))); }
};

// Stands for the field max_components, and notes an assignment: a caller may state the default too.
class TableRows {
 public:
  explicit TableRows(int64_t* field, bool stated = false) : field_(field), stated_(stated) {}
  TableRows(const TableRows& other) : copy_(other), field_(&copy_), stated_(other.stated_) {}
  ~TableRows() = default;

  // NOLINTNEXTLINE(bugprone-unhandled-self-assignment): it copies only numbers.
  TableRows& operator=(const TableRows& other) {
    *field_ = other;
    stated_ = other.stated_;
    return *this;
  }
  TableRows& operator=(int64_t rows) {
    *field_ = rows;
    stated_ = true;
    return *this;
  }
  TableRows& operator+=(int64_t rows) { return *this = *field_ + rows; }
  TableRows& operator-=(int64_t rows) { return *this = *field_ - rows; }
  TableRows& operator*=(int64_t factor) { return *this = *field_ * factor; }
  TableRows& operator/=(int64_t divisor) { return *this = *field_ / divisor; }

  operator int64_t() const noexcept { return *field_; }  // NOLINT(misc-explicit-constructor)
  bool stated() const noexcept { return stated_; }

 private:
  int64_t copy_ = 0;
  int64_t* field_;
  bool stated_;
};

template <typename Struct, foveal_status (*Init)(Struct*, size_t)>
struct WithTable : Initialised<Struct, Init> {
  TableRows max_components{&this->Struct::max_components};

  WithTable() = default;
  // NOLINTNEXTLINE(misc-explicit-constructor): label and spot take the C struct too.
  WithTable(const Struct& options) { static_cast<Struct&>(*this) = options; }
  WithTable(const WithTable& other) : Initialised<Struct, Init>(other) {
    max_components = other.max_components;
  }
  WithTable& operator=(const WithTable&) = default;
  ~WithTable() = default;

  bool states_rows() const {
    return max_components.stated() || max_components != WithTable().max_components;
  }
};

inline void require(bool holds, const char* message) {
  if (!holds) throw Error(FOVEAL_INVALID_ARGUMENT, message);
}

}  // namespace detail

/** The C structs, with their defaults filled in. */
using ContextOptions = detail::Initialised<foveal_context_options, foveal_context_options_init>;
using LabelOptions = detail::WithTable<foveal_label_options, foveal_label_options_init>;
using CleanupOptions = detail::Initialised<foveal_cleanup_options, foveal_cleanup_options_init>;
using ConvOptions = detail::Initialised<foveal_conv_options, foveal_conv_options_init>;
using QuantileOptions = detail::Initialised<foveal_quantile_options, foveal_quantile_options_init>;
using ThresholdOptions =
    detail::Initialised<foveal_threshold_options, foveal_threshold_options_init>;
using DistanceOptions = detail::Initialised<foveal_distance_options, foveal_distance_options_init>;
using ExpandOptions = detail::Initialised<foveal_expand_options, foveal_expand_options_init>;
using WatershedOptions =
    detail::Initialised<foveal_watershed_options, foveal_watershed_options_init>;
using PyramidOptions = detail::Initialised<foveal_pyramid_options, foveal_pyramid_options_init>;
using FoveateOptions = detail::Initialised<foveal_foveate_options, foveal_foveate_options_init>;
using SpotOptions = detail::WithTable<foveal_spot_options, foveal_spot_options_init>;
/** Here max_label is FOVEAL_UNSET by default, which fits the table to the largest label. */
struct MeasureOptions : detail::Initialised<foveal_measure_options, foveal_measure_options_init> {
  MeasureOptions() { max_label = FOVEAL_UNSET; }
};

// ---- Tensors and contexts -----------------------------------------------------------------------

using Shape = std::vector<int64_t>;

template <typename T>
constexpr foveal_dtype dtype_of() {
  static_assert(std::is_arithmetic_v<T>, "an element is a bool, an integer or a float");
  constexpr uint8_t kCode = std::is_same_v<std::remove_cv_t<T>, bool> ? FOVEAL_BOOL
                            : std::is_floating_point_v<T>             ? FOVEAL_FLOAT
                            : std::is_signed_v<T>                     ? FOVEAL_INT
                                                                      : FOVEAL_UINT;
  return {kCode, 8 * sizeof(T), 1};
}

/** A handle: copies share the elements. One made by default is absent, like NULL in C. */
class Tensor {
 public:
  Tensor() = default;

  /** Borrows the elements of a C or DLPack tensor. */
  explicit Tensor(const foveal_tensor& tensor) : Tensor(tensor, nullptr) {}

  /** Borrows the caller's elements. Strides count elements; none means dense. */
  template <typename T>
  Tensor(const T* data, Shape shape, Shape strides = {}, foveal_device device = {FOVEAL_CPU, 0}) {
    detail::require(strides.empty() || strides.size() == shape.size(),
                    "Tensor: strides must have one entry for each axis of shape");
    *this = Tensor({const_cast<T*>(data), device, static_cast<int32_t>(shape.size()), dtype_of<T>(),
                    shape.data(), strides.empty() ? nullptr : strides.data(), 0});
  }

  explicit operator bool() const noexcept { return state_ != nullptr; }

  /** For the C functions and the fields of options. Valid while a copy of this handle lives. */
  const foveal_tensor* get() const noexcept { return state_ ? &state_->tensor : nullptr; }

  const Shape& shape() const { return state().shape; }

  /** The number of elements. */
  size_t size() const {
    size_t count = 1;
    for (const int64_t extent : shape()) {
      // Leaves room to count the bytes too.
      detail::require(extent >= 0 && (count == 0 || static_cast<size_t>(extent) <= kMost / count),
                      "Tensor: the shape has a negative extent, or is too large to address");
      count *= static_cast<size_t>(extent);
    }
    return count;
  }

  /** The first element, in the memory of the tensor's device. Throws if T is not its type. */
  template <typename T>
  T* data() const {
    const foveal_tensor& tensor = state().tensor;
    if (tensor.dtype.code != dtype_of<T>().code || tensor.dtype.bits != dtype_of<T>().bits) {
      throw Error(FOVEAL_INVALID_TYPE, "Tensor: the elements are not of the type asked for");
    }
    return reinterpret_cast<T*>(static_cast<char*>(tensor.data) + tensor.byte_offset);
  }

 private:
  friend class Context;
  static constexpr size_t kMost = SIZE_MAX >> 8;

  struct State {
    foveal_tensor tensor;
    Shape shape, strides;
    std::shared_ptr<void> memory;
  };

  Tensor(const foveal_tensor& tensor, std::shared_ptr<void> memory) {
    detail::require(tensor.ndim >= 0 && tensor.ndim <= FOVEAL_MAX_RANK,
                    "Tensor: a tensor has 0 to FOVEAL_MAX_RANK axes");
    detail::require(tensor.ndim == 0 || tensor.shape != nullptr, "Tensor: shape is null");
    state_ = std::make_shared<State>(
        State{tensor,
              tensor.shape != nullptr ? Shape(tensor.shape, tensor.shape + tensor.ndim) : Shape(),
              {},
              std::move(memory)});
    state_->tensor.shape = state_->shape.data();
    if (tensor.strides == nullptr) return;
    state_->strides.assign(tensor.strides, tensor.strides + tensor.ndim);
    state_->tensor.strides = state_->strides.data();
  }

  State& state() const {
    detail::require(state_ != nullptr, "Tensor: the tensor is absent");
    return *state_;
  }

  bool is_dense() const {
    if (size() == 0) return true;
    int64_t stride = 1;
    for (size_t axis = state().strides.size(); axis-- > 0; stride *= shape()[axis]) {
      if (shape()[axis] > 1 && state().strides[axis] != stride) return false;
    }
    return true;
  }

  std::shared_ptr<State> state_;
};

/** Serves one thread at a time. Tensors that it allocates may outlive it. */
class Context {
 public:
  explicit Context(const foveal_context_options& options = ContextOptions())
      : context_(open(options)), device_(options.device) {}

  Context(Context&&) noexcept = default;
  Context& operator=(Context&&) noexcept = default;

  static Context cuda(int32_t id = 0) {
    ContextOptions options;
    options.device = {FOVEAL_CUDA, id};
    return Context(options);
  }

  foveal_context* get() const noexcept { return context_.get(); }
  foveal_device device() const noexcept { return device_; }

  std::string device_name() const {
    const char* name = nullptr;
    check(foveal_context_device_name(get(), &name));
    return name;
  }

  void set_stream(void* stream) { check(foveal_context_set_stream(get(), stream)); }
  void set_threads(int32_t threads) { check(foveal_context_set_threads(get(), threads)); }
  void synchronize() { check(foveal_synchronize(get())); }

  /** A dense tensor on the device, with its elements unset. On a GPU, dropping its last
   * handle is a call on this context that waits for the device. */
  Tensor allocate(foveal_dtype dtype, Shape shape) {
    Tensor tensor(
        {nullptr, device_, static_cast<int32_t>(shape.size()), dtype, shape.data(), nullptr, 0});
    Tensor::State& state = tensor.state();
    const size_t bytes = tensor.size() * (dtype.bits / 8U);
    state.memory = device_.type == FOVEAL_CPU ? host_memory(bytes) : device_memory(bytes);
    state.tensor.data = state.memory.get();
    return tensor;
  }

  Tensor allocate(const foveal_spec& spec) {
    return allocate(spec.dtype, Shape(spec.shape, spec.shape + spec.ndim));
  }

  /** Copies dense host memory to a new tensor on the device, and waits. */
  template <typename T>
  Tensor upload(const T* source, Shape shape) {
    Tensor tensor = allocate(dtype_of<T>(), std::move(shape));
    check(foveal_copy_to_device(get(), tensor.data<T>(), source, tensor.size() * sizeof(T)));
    return tensor;
  }

  /** Waits for the stream, and copies a dense tensor on the device to the host. */
  template <typename T>
  std::vector<T> download(const Tensor& tensor) {
    const T* source = tensor.data<T>();
    detail::require(tensor.is_dense(), "download: the tensor must be dense");
    detail::require(device_.type != FOVEAL_CPU || tensor.get()->device.type != FOVEAL_CUDA,
                    "download: the tensor is on a GPU, but the context is on the CPU");
    // A vector of bool has no array to copy into.
    std::vector<std::conditional_t<std::is_same_v<T, bool>, uint8_t, T>> values(tensor.size());
    check(foveal_copy_to_host(get(), values.data(), source, values.size() * sizeof(T)));
    if constexpr (std::is_same_v<T, bool>) {
      return {values.begin(), values.end()};
    } else {
      return values;
    }
  }

 private:
  // Not from the context, so that any thread may free it at any time.
  static std::shared_ptr<void> host_memory(size_t bytes) {
    // Huge pages spare an image's passes most of their TLB misses. They are only a hint.
    constexpr size_t kHugePage = size_t{2} << 20;
    const bool huge = bytes >= 2 * kHugePage;
    const std::align_val_t alignment{huge ? kHugePage : 256};
    void* memory = ::operator new(bytes, alignment, std::nothrow);
    if (memory == nullptr) {
      throw Error(FOVEAL_OUT_OF_MEMORY, "could not allocate " + std::to_string(bytes) + " bytes");
    }
    if (huge) madvise(memory, bytes, MADV_HUGEPAGE);
    return {memory, [alignment](void* owned) { ::operator delete(owned, alignment); }};
  }

  std::shared_ptr<void> device_memory(size_t bytes) {
    void* memory = nullptr;
    check(foveal_allocate(get(), bytes, &memory));
    return {memory, [context = context_](void* owned) { foveal_free(context.get(), owned); }};
  }

  static std::shared_ptr<foveal_context> open(const foveal_context_options& options) {
    foveal_context* context = nullptr;
    check(foveal_context_create(&options, &context));
    return {context, foveal_context_destroy};
  }

  std::shared_ptr<foveal_context> context_;
  foveal_device device_;
};

/** FOVEAL_OUTPUT_* values: the results to compute. The others stay absent. None means all. */
using Outputs = std::vector<int32_t>;

namespace detail {

// Allocates what a _query function describes.
template <typename Query, typename... Arguments>
Tensor output(Context& context, Query query, Arguments... arguments) {
  foveal_spec spec{};
  check(query(arguments..., &spec));
  return context.allocate(spec);
}

struct Slot {
  int32_t id;
  Tensor* result;
  const foveal_tensor** field;
  bool is_column = false;
};

// Allocates the wanted slots for run(options). Unless the options state the table's rows, waits for
// `count`, and fills the columns a second time if they prove too short.
template <typename Query, typename Options, typename Run>
void fill_slots(Context& context, Query query, const Tensor& input, Options options,
                const Outputs& wanted, const Slot& count, std::vector<Slot> slots, Run run) {
  for (const int32_t id : wanted) {
    foveal_spec spec{};
    check(query(input.get(), &options, id, &spec));  // Refuses what the operation does not give.
  }
  const auto is_unwanted = [&](const Slot& slot) {
    return !wanted.empty() && std::count(wanted.begin(), wanted.end(), slot.id) == 0;
  };
  const auto allocate = [&](const Slot& slot) {
    *slot.result = output(context, query, input.get(), &options, slot.id);
    *slot.field = slot.result->get();
  };
  slots.erase(std::remove_if(slots.begin(), slots.end(), is_unwanted), slots.end());
  const bool fits = !options.states_rows() &&
                    std::any_of(slots.begin(), slots.end(), std::mem_fn(&Slot::is_column));
  if (fits || !is_unwanted(count)) slots.push_back(count);
  for (const Slot& slot : slots) allocate(slot);
  check(run(&options));
  if (!fits) return;

  int64_t rows = 0;
  for (const int32_t one : context.download<int32_t>(*count.result))
    rows = std::max<int64_t>(rows, one);
  if (is_unwanted(count)) *count.result = {};
  if (rows <= options.max_components) return;
  options.max_components = rows;
  for (const Slot& slot : slots) {
    *slot.field = nullptr;
    if (slot.is_column) allocate(slot);
  }
  check(run(&options));
}

template <typename Cleanup>
Tensor clean(Context& context, Cleanup cleanup, const Tensor& image, int64_t number,
             const foveal_cleanup_options& options) {
  Tensor result = output(context, foveal_cleanup_query, image.get(), &options);
  check(cleanup(context.get(), image.get(), number, result.get(), &options));
  return result;
}

inline std::vector<foveal_tensor> level_array(const std::vector<Tensor>& levels) {
  std::vector<foveal_tensor> array;
  for (const Tensor& level : levels) {
    require(static_cast<bool>(level), "a level of the pyramid is absent");
    array.push_back(*level.get());
  }
  return array;
}

}  // namespace detail

// ---- label and the clean-ups --------------------------------------------------------------------

/** As foveal_label_outputs. The last three need options.intensity. */
struct Components {
  Tensor labels, count, area, bbox, centroid, first, intensity_min, intensity_max, intensity_mean;
};

/** The table has a row for every component, and at least the default number: with a column among
 * the outputs, this waits for the count. If options.max_components is set, the table has that many
 * rows and nothing waits. In a plain C struct the default counts as not set. */
inline Components label(Context& context, const Tensor& image, const LabelOptions& options = {},
                        const Outputs& wanted = {}) {
  Components found;
  detail::Initialised<foveal_label_outputs, foveal_label_outputs_init> outputs;
  std::vector<detail::Slot> slots{
      {FOVEAL_OUTPUT_LABELS, &found.labels, &outputs.labels},
      {FOVEAL_OUTPUT_AREA, &found.area, &outputs.area, true},
      {FOVEAL_OUTPUT_BBOX, &found.bbox, &outputs.bbox, true},
      {FOVEAL_OUTPUT_CENTROID, &found.centroid, &outputs.centroid, true},
      {FOVEAL_OUTPUT_FIRST, &found.first, &outputs.first, true}};
  if (options.intensity != nullptr) {
    slots.insert(
        slots.end(),
        {{FOVEAL_OUTPUT_INTENSITY_MIN, &found.intensity_min, &outputs.intensity_min, true},
         {FOVEAL_OUTPUT_INTENSITY_MAX, &found.intensity_max, &outputs.intensity_max, true},
         {FOVEAL_OUTPUT_INTENSITY_MEAN, &found.intensity_mean, &outputs.intensity_mean, true}});
  }
  detail::fill_slots(context, foveal_label_query, image, options, wanted,
                     {FOVEAL_OUTPUT_COUNT, &found.count, &outputs.count}, std::move(slots),
                     [&](const foveal_label_options* sized) {
                       return foveal_label(context.get(), image.get(), &outputs, sized);
                     });
  return found;
}

inline Tensor remove_small(Context& context, const Tensor& image, int64_t min_area,
                           const foveal_cleanup_options& options = CleanupOptions()) {
  return detail::clean(context, foveal_remove_small, image, min_area, options);
}

inline Tensor keep_largest(Context& context, const Tensor& image, int64_t k = 1,
                           const foveal_cleanup_options& options = CleanupOptions()) {
  return detail::clean(context, foveal_keep_largest, image, k, options);
}

inline Tensor fill_holes(Context& context, const Tensor& image, int64_t max_area = INT64_MAX,
                         const foveal_cleanup_options& options = CleanupOptions()) {
  return detail::clean(context, foveal_fill_holes, image, max_area, options);
}

// ---- conv and quantile --------------------------------------------------------------------------

inline Tensor conv(Context& context, const Tensor& x, const Tensor& weight, const Tensor& bias = {},
                   const foveal_conv_options& options = ConvOptions()) {
  Tensor y = detail::output(context, foveal_conv_query, x.get(), weight.get(), &options);
  check(foveal_conv(context.get(), x.get(), weight.get(), bias.get(), y.get(), &options));
  return y;
}

/** Weights that are packed once. Copies share them, and may run from several contexts at once. */
class ConvPlan {
 public:
  ConvPlan(Context& context, const Tensor& weight, const Tensor& bias = {},
           const foveal_conv_options& options = ConvOptions()) {
    foveal_conv_plan* plan = nullptr;
    check(foveal_conv_plan_create(context.get(), weight.get(), bias.get(), &options, &plan));
    plan_.reset(plan, foveal_conv_plan_destroy);
  }

  const foveal_conv_plan* get() const noexcept { return plan_.get(); }

  Tensor run(Context& context, const Tensor& x) const {
    Tensor y = detail::output(context, foveal_conv_plan_query, get(), x.get());
    check(foveal_conv_plan_run(context.get(), get(), x.get(), y.get()));
    return y;
  }

 private:
  std::shared_ptr<foveal_conv_plan> plan_;
};

inline Tensor im2col(Context& context, const Tensor& x, const std::vector<int32_t>& kernel_size,
                     const foveal_conv_options& options = ConvOptions()) {
  const auto axes = static_cast<int32_t>(kernel_size.size());
  Tensor matrix =
      detail::output(context, foveal_im2col_query, x.get(), kernel_size.data(), axes, &options);
  check(foveal_im2col(context.get(), x.get(), kernel_size.data(), axes, matrix.get(), &options));
  return matrix;
}

inline Tensor quantile(Context& context, const Tensor& x, const std::vector<double>& q,
                       const foveal_quantile_options& options = QuantileOptions()) {
  Tensor result = detail::output(context, foveal_quantile_query, x.get(), q.size(), &options);
  check(foveal_quantile(context.get(), x.get(), q.data(), q.size(), result.get(), &options));
  return result;
}

// ---- gaussian, background and threshold ---------------------------------------------------------

/** `sigma` has an entry for each axis of one image, as in {1.5, 1.5}. */
inline Tensor gaussian(Context& context, const Tensor& image, const std::vector<double>& sigma) {
  const auto ndim = static_cast<int32_t>(sigma.size());
  Tensor result = detail::output(context, foveal_gaussian_query, image.get(), sigma.data(), ndim);
  check(foveal_gaussian(context.get(), image.get(), sigma.data(), ndim, result.get()));
  return result;
}

/** So has `size`. */
inline Tensor background(Context& context, const Tensor& image, const Shape& size = {64, 64}) {
  const auto ndim = static_cast<int32_t>(size.size());
  Tensor result = detail::output(context, foveal_background_query, image.get(), size.data(), ndim);
  check(foveal_background(context.get(), image.get(), size.data(), ndim, result.get()));
  return result;
}

inline Tensor threshold(Context& context, const Tensor& image,
                        const foveal_threshold_options& options = ThresholdOptions()) {
  Tensor result = detail::output(context, foveal_threshold_query, image.get(), &options);
  check(foveal_threshold(context.get(), image.get(), result.get(), &options));
  return result;
}

// ---- distance, watershed and measure ------------------------------------------------------------

inline Tensor distance(Context& context, const Tensor& mask,
                       const foveal_distance_options& options = DistanceOptions()) {
  Tensor result = detail::output(context, foveal_distance_query, mask.get(), &options);
  check(foveal_distance(context.get(), mask.get(), result.get(), &options));
  return result;
}

inline Tensor expand(Context& context, const Tensor& labels, double distance,
                     const foveal_expand_options& options = ExpandOptions()) {
  Tensor result = detail::output(context, foveal_expand_query, labels.get(), &options);
  check(foveal_expand(context.get(), labels.get(), distance, result.get(), &options));
  return result;
}

/** As foveal_regions_outputs. */
struct Regions {
  Tensor labels, count;
};

/** As foveal_measure_outputs. */
struct Properties {
  Tensor area, bbox, centroid;
  Tensor intensity_min, intensity_max, intensity_mean, intensity_std, intensity_sum;
  Tensor centroid_weighted, axis_major_length, axis_minor_length, equivalent_diameter_area, extent;
  Tensor eccentricity, orientation, perimeter_crofton, euler_number;

  /** By its FOVEAL_OUTPUT_* constant. */
  Tensor operator[](int32_t column) const;
};

namespace detail {

using MeasureOutputs = Initialised<foveal_measure_outputs, foveal_measure_outputs_init>;

struct PropertyRow {
  int32_t id;
  Tensor Properties::* result;
  const foveal_tensor* foveal_measure_outputs::* field;
};

#define FOVEAL_ROW(name, constant) \
  PropertyRow { FOVEAL_OUTPUT_##constant, &Properties::name, &foveal_measure_outputs::name }
inline constexpr std::array kProperties{
    FOVEAL_ROW(area, AREA),
    FOVEAL_ROW(bbox, BBOX),
    FOVEAL_ROW(centroid, CENTROID),
    FOVEAL_ROW(intensity_min, INTENSITY_MIN),
    FOVEAL_ROW(intensity_max, INTENSITY_MAX),
    FOVEAL_ROW(intensity_mean, INTENSITY_MEAN),
    FOVEAL_ROW(intensity_std, INTENSITY_STD),
    FOVEAL_ROW(intensity_sum, INTENSITY_SUM),
    FOVEAL_ROW(centroid_weighted, CENTROID_WEIGHTED),
    FOVEAL_ROW(axis_major_length, AXIS_MAJOR_LENGTH),
    FOVEAL_ROW(axis_minor_length, AXIS_MINOR_LENGTH),
    FOVEAL_ROW(equivalent_diameter_area, EQUIVALENT_DIAMETER_AREA),
    FOVEAL_ROW(extent, EXTENT),
    FOVEAL_ROW(eccentricity, ECCENTRICITY),
    FOVEAL_ROW(orientation, ORIENTATION),
    FOVEAL_ROW(perimeter_crofton, PERIMETER_CROFTON),
    FOVEAL_ROW(euler_number, EULER_NUMBER),
};
#undef FOVEAL_ROW

inline const PropertyRow& property(int32_t id) {
  const auto* row = std::find_if(kProperties.begin(), kProperties.end(),
                                 [&](const PropertyRow& own) { return own.id == id; });
  require(row != kProperties.end(), "a property must be a column of foveal_measure_outputs");
  return *row;
}

// Allocates the count only if there is one.
template <typename Query, typename Run>
Regions regions(Context& context, bool has_count, Query query, Run run) {
  const Regions found{output(context, query, int32_t{FOVEAL_OUTPUT_LABELS}),
                      has_count ? output(context, query, int32_t{FOVEAL_OUTPUT_COUNT}) : Tensor()};
  Initialised<foveal_regions_outputs, foveal_regions_outputs_init> outputs;
  outputs.labels = found.labels.get();
  outputs.count = found.count.get();
  check(run(&outputs));
  return found;
}

inline int64_t largest_label(Context& context, const Tensor& labels, MeasureOptions options) {
  options.max_label = 0;
  const Tensor largest =
      output(context, foveal_measure_query, labels.get(), &options, int32_t{FOVEAL_OUTPUT_LARGEST});
  MeasureOutputs outputs;
  outputs.largest = largest.get();
  check(foveal_measure(context.get(), labels.get(), &outputs, &options));
  int64_t rows = 0;
  for (const int32_t one : context.download<int32_t>(largest)) rows = std::max<int64_t>(rows, one);
  require(rows <= std::max<int64_t>(1 << 24, static_cast<int64_t>(labels.size())),
          "measure: the labels reach far above their number of pixels; renumber them, or set "
          "max_label");
  return rows;
}

}  // namespace detail

inline Tensor Properties::operator[](int32_t column) const {
  return this->*detail::property(column).result;
}

/** With markers the count is absent. */
inline Regions watershed(Context& context, const Tensor& image,
                         const foveal_watershed_options& options = WatershedOptions()) {
  return detail::regions(
      context, options.markers == nullptr,
      [&](int32_t id, foveal_spec* spec) {
        return foveal_watershed_query(image.get(), &options, id, spec);
      },
      [&](const foveal_regions_outputs* outputs) {
        return foveal_watershed(context.get(), image.get(), outputs, &options);
      });
}

inline Regions select(Context& context, const Tensor& labels, const Tensor& keep,
                      int32_t ndim = 2) {
  return detail::regions(
      context, true,
      [&](int32_t id, foveal_spec* spec) {
        return foveal_select_query(labels.get(), keep.get(), ndim, id, spec);
      },
      [&](const foveal_regions_outputs* outputs) {
        return foveal_select(context.get(), labels.get(), keep.get(), ndim, outputs);
      });
}

/** With no `wanted`, all columns that apply. Unless options.max_label is set, this waits for the
 * largest label. */
inline Properties measure(Context& context, const Tensor& labels, MeasureOptions options = {},
                          Outputs wanted = {}) {
  if (options.max_label == FOVEAL_UNSET)
    options.max_label = detail::largest_label(context, labels, options);
  if (wanted.empty()) {
    foveal_spec spec{};
    for (const detail::PropertyRow& row : detail::kProperties) {
      if (foveal_measure_query(labels.get(), &options, row.id, &spec) == FOVEAL_OK)
        wanted.push_back(row.id);
    }
  }
  Properties found;
  detail::MeasureOutputs outputs;
  for (const int32_t id : wanted) {
    const detail::PropertyRow& row = detail::property(id);
    found.*row.result = detail::output(context, foveal_measure_query, labels.get(), &options, id);
    outputs.*row.field = (found.*row.result).get();
  }
  check(foveal_measure(context.get(), labels.get(), &outputs, &options));
  return found;
}

// ---- pyramid, foveate and spot ------------------------------------------------------------------

/** Built once by pyramid(), or from planes of the caller's, and sampled many times. */
struct Pyramid {
  std::vector<Tensor> levels;  // Finest first. Level 0 of a Gaussian pyramid is the input itself.
  int32_t kind = FOVEAL_GAUSSIAN;
  int32_t layout = FOVEAL_CHANNELS_FIRST;
};

inline Pyramid pyramid(Context& context, const Tensor& images, int32_t level_count,
                       const foveal_pyramid_options& options = PyramidOptions()) {
  detail::require(level_count >= 1 && level_count <= FOVEAL_MAX_LEVELS,
                  "pyramid: level_count must be from 1 to FOVEAL_MAX_LEVELS");
  std::vector<Tensor> levels;
  if (options.kind == FOVEAL_GAUSSIAN) levels.push_back(images);
  for (auto level = static_cast<int32_t>(levels.size()); level < level_count; ++level) {
    levels.push_back(detail::output(context, foveal_pyramid_query, images.get(), &options, level));
  }
  check(foveal_pyramid(context.get(), images.get(), detail::level_array(levels).data(), level_count,
                       &options));
  return {std::move(levels), options.kind, options.layout};
}

/** The gradient of a loss with respect to a pyramid's images, from those to all its levels. */
inline Tensor pyramid_backward(Context& context, const Pyramid& gradients) {
  PyramidOptions options;
  options.kind = gradients.kind;
  options.layout = gradients.layout;
  const std::vector<foveal_tensor> array = detail::level_array(gradients.levels);
  const auto count = static_cast<int32_t>(array.size());
  Tensor result =
      detail::output(context, foveal_pyramid_backward_query, array.data(), count, &options);
  check(foveal_pyramid_backward(context.get(), array.data(), count, result.get(), &options));
  return result;
}

namespace detail {

struct Sampled {
  Sampled(const Pyramid& pyramid, const foveal_foveate_options& given)
      : levels(level_array(pyramid.levels)),
        count(static_cast<int32_t>(levels.size())),
        options(given) {
    options.kind = pyramid.kind;
    options.layout = pyramid.layout;
  }

  std::vector<foveal_tensor> levels;
  int32_t count;
  foveal_foveate_options options;
};

}  // namespace detail

/** The pyramid's kind and layout take the place of those in options. */
inline Tensor foveate(Context& context, const Pyramid& pyramid, const Tensor& gazes,
                      foveal_foveate_options options = FoveateOptions()) {
  const auto [levels, count, chosen] = detail::Sampled(pyramid, options);
  Tensor patches =
      detail::output(context, foveal_foveate_query, levels.data(), count, gazes.get(), &chosen);
  check(foveal_foveate(context.get(), levels.data(), count, gazes.get(), patches.get(), &chosen));
  return patches;
}

/** The gradient of a loss with respect to foveate's gazes, from that to its patches. */
inline Tensor foveate_backward_gazes(Context& context, const Pyramid& pyramid, const Tensor& gazes,
                                     const Tensor& gradient,
                                     const foveal_foveate_options& options = FoveateOptions()) {
  const auto [levels, count, chosen] = detail::Sampled(pyramid, options);
  Tensor result = detail::output(context, foveal_foveate_backward_gazes_query, levels.data(), count,
                                 gazes.get(), &chosen);
  check(foveal_foveate_backward_gazes(context.get(), levels.data(), count, gazes.get(),
                                      gradient.get(), result.get(), &chosen));
  return result;
}

/** Likewise with respect to one level. */
inline Tensor foveate_backward_level(Context& context, const Pyramid& pyramid, const Tensor& gazes,
                                     const Tensor& gradient, int32_t level,
                                     const foveal_foveate_options& options = FoveateOptions()) {
  const auto [levels, count, chosen] = detail::Sampled(pyramid, options);
  Tensor result = detail::output(context, foveal_foveate_backward_level_query, levels.data(), count,
                                 gazes.get(), level, &chosen);
  check(foveal_foveate_backward_level(context.get(), levels.data(), count, gazes.get(),
                                      gradient.get(), level, result.get(), &chosen));
  return result;
}

inline std::array<float, 5> gaze(int64_t height, int64_t width, double x, double y, double sigma,
                                 double radius) {
  std::array<float, 5> numbers{};
  check(foveal_gaze(height, width, x, y, sigma, radius, numbers.data()));
  return numbers;
}

/** As foveal_spot_outputs. */
struct Spots {
  Tensor score, threshold, labels, count, area, bbox, centroid;
  Tensor chosen, chosen_area, chosen_bbox, gazes, patches;
  Properties properties;
};

/** The table's rows are as for label. `properties` names columns of measure to add. */
inline Spots spot(Context& context, const Tensor& images, const SpotOptions& options = {},
                  Outputs wanted = {}, const Outputs& properties = {}) {
  Spots found;
  detail::Initialised<foveal_spot_outputs, foveal_spot_outputs_init> outputs;
  detail::MeasureOutputs columns;
  outputs.properties = &columns;
  std::vector<detail::Slot> slots{
      {FOVEAL_OUTPUT_SCORE, &found.score, &outputs.score},
      {FOVEAL_OUTPUT_THRESHOLD, &found.threshold, &outputs.threshold},
      {FOVEAL_OUTPUT_LABELS, &found.labels, &outputs.labels},
      {FOVEAL_OUTPUT_AREA, &found.area, &outputs.area, true},
      {FOVEAL_OUTPUT_BBOX, &found.bbox, &outputs.bbox, true},
      {FOVEAL_OUTPUT_CENTROID, &found.centroid, &outputs.centroid, true},
      {FOVEAL_OUTPUT_CHOSEN, &found.chosen, &outputs.chosen},
      {FOVEAL_OUTPUT_CHOSEN_AREA, &found.chosen_area, &outputs.chosen_area},
      {FOVEAL_OUTPUT_CHOSEN_BBOX, &found.chosen_bbox, &outputs.chosen_bbox},
      {FOVEAL_OUTPUT_GAZES, &found.gazes, &outputs.gazes},
      {FOVEAL_OUTPUT_PATCHES, &found.patches, &outputs.patches}};
  for (const int32_t id : properties) {
    const detail::PropertyRow& row = detail::property(id);
    slots.push_back({FOVEAL_OUTPUT_PROPERTIES + id, &(found.properties.*row.result),
                     &(columns.*row.field), true});
    if (!wanted.empty()) wanted.push_back(slots.back().id);
  }
  detail::fill_slots(context, foveal_spot_query, images, options, wanted,
                     {FOVEAL_OUTPUT_COUNT, &found.count, &outputs.count}, std::move(slots),
                     [&](const foveal_spot_options* sized) {
                       return foveal_spot(context.get(), images.get(), &outputs, sized);
                     });
  return found;
}

}  // namespace v1
}  // namespace foveal

#endif  // FOVEAL_FOVEAL_HPP
