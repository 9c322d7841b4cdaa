// The C interface, given any descriptors and options. A call must succeed or be refused; a refusal
// must have written nothing and leave a message; and its scratch must be modest, and come back.
#include <cstdio>
#include <cstdlib>
#include <functional>

#include "runtime/ops/measure/options.h"
#include "tests/fuzz/abi_inputs.h"

namespace {

constexpr std::initializer_list<foveal_dtype> kImageTypes{kFloat32, kUint8, kUint16};
constexpr std::initializer_list<foveal_dtype> kLabelTypes{kUint8, kUint16, kInt16, kFloat32,
                                                          kBool,  kInt32,  kUint32};

void expect(bool holds, const char* what) {
  if (holds) return;
  std::fprintf(stderr, "%s. The last error was: %s\n", what, foveal_last_error());
  std::abort();
}

double elements_of(const foveal_tensor* tensor) {
  if (tensor == nullptr || tensor->shape == nullptr || tensor->ndim > FOVEAL_MAX_RANK) return 0;
  double count = 1;
  for (int axis = 0; axis < tensor->ndim; ++axis) count *= static_cast<double>(tensor->shape[axis]);
  return count;
}

// Not in user_data, which a shortened struct lacks.
int until_failure = -1, live_blocks = 0;

void* allocate(void* /*user_data*/, size_t bytes, void* /*stream*/) {
  void* memory = nullptr;
  if (until_failure-- == 0 || bytes > 1 << 29 || posix_memalign(&memory, 256, bytes) != 0)
    return nullptr;
  ++live_blocks;
  return memory;
}

void release(void* /*user_data*/, void* memory, void* /*stream*/) {
  --live_blocks;
  std::free(memory);
}

class Fuzzer {
 public:
  Fuzzer(const uint8_t* data, size_t size) : in_(data, size), tensors_(in_) {}

  void run() {
    const auto operation = in_.among(
        {&Fuzzer::label, &Fuzzer::cleanup, &Fuzzer::conv, &Fuzzer::im2col, &Fuzzer::quantile,
         &Fuzzer::pyramid, &Fuzzer::foveate, &Fuzzer::spot, &Fuzzer::filter, &Fuzzer::distance,
         &Fuzzer::watershed, &Fuzzer::select, &Fuzzer::measure});
    auto options = defaults(foveal_context_options_init);
    options.threads = in_.rarely() ? in_.small(0, 3) : 1;
    if (in_.rarely()) options.device = {in_.among({1, 0, -1, 3}), in_.small(0, 1)};
    options.allocate = allocate;
    options.release = release;
    is_starved_ = in_.rarely();
    until_failure = is_starved_ ? in_.byte() % 16 : -1;
    if (options.threads > 4 && options.threads <= 4096) options.threads = 4;
    if (!checked(foveal_context_create(sized(options), &context_))) return;
    expect(checked(foveal_context_prefer_variant(context_, foveal_variant_name(in_.byte()))),
           "a listed variant is unknown");
    (this->*operation)();
    foveal_context_destroy(context_);
    expect(live_blocks == 0, "scratch was not returned");
  }

 private:
  template <typename Struct>
  static Struct defaults(foveal_status (*init)(Struct*, size_t)) {
    Struct value;
    init(&value, sizeof value);
    return value;
  }

  // In an allocation of just struct_size, which is rarely shorter or longer than today's.
  template <typename Struct>
  const Struct* sized(Struct value) {
    if (in_.rarely()) value.struct_size = in_.small(0, 200);
    if (in_.rarely() && in_.rarely()) return nullptr;
    std::vector<uint8_t>& copy =
        structs_.emplace_back(std::clamp<uint32_t>(value.struct_size, 4, 4096));
    if (in_.rarely()) copy.back() = 1;
    std::memcpy(copy.data(), &value, std::min(copy.size(), sizeof value));
    return reinterpret_cast<const Struct*>(copy.data());
  }

  static bool checked(foveal_status status) {
    expect(status != FOVEAL_INTERNAL_ERROR && status != FOVEAL_DEVICE_ERROR, "the library failed");
    expect(status == FOVEAL_OK || *foveal_last_error() != 0, "a failure has no message");
    return status == FOVEAL_OK;
  }

  const foveal_tensor* output(const std::function<foveal_status(foveal_spec*)>& query) {
    foveal_spec spec{};
    const foveal_status status = query(&spec);
    checked(status);
    return tensors_.output(status, spec);
  }

  // `work` bounds the multiplications, where the tensors' sizes alone do not.
  void call(const std::function<foveal_status()>& operation, double work = 0) {
    if (!tensors_.can_call() || work > 2e6) return;
    const foveal_status status = operation();
    expect(status != FOVEAL_OUT_OF_MEMORY || is_starved_, "a small call wanted vast scratch");
    if (checked(status) || status == FOVEAL_OUT_OF_MEMORY) return;
    expect(tensors_.are_outputs_untouched(), "a refused call wrote to an output");
  }

  const foveal_tensor* maybe_floats(const Shape& shape) {
    return in_.byte() % 4 == 3 ? tensors_.input(shape, {kFloat32}) : nullptr;
  }

  template <typename Options>
  const foveal_tensor* foreground(Options& options, Shape& shape) {
    options.connectivity = in_.rarely() ? in_.small(0, 27) : in_.among({8, 4, 6, 18, 26});
    const int axes = options.connectivity == 4 || options.connectivity == 8 ? 2 : 3;
    shape = tensors_.shape(axes, axes + 2, 140);
    const foveal_tensor* image = tensors_.input(shape, kLabelTypes);
    options.use_threshold = in_.small(0, 1);
    options.multivalue = in_.small(0, 1);
    options.threshold = in_.real(240);
    options.thresholds =
        maybe_floats({shape.begin(), shape.end() - std::min<int>(axes, shape.size())});
    return image;
  }

  template <typename Options>
  void filters(Options& options) {
    options.clear_border = in_.small(0, 1);
    options.min_area = in_.number(0, 9);
    if (in_.byte() % 2 == 1) options.max_area = in_.number(0, 200);
    options.max_components = in_.number(0, 20);
  }

  void label() {
    auto options = defaults(foveal_label_options_init);
    Shape shape;
    const foveal_tensor* image = foreground(options, shape);
    filters(options);
    options.compact = in_.small(0, 1);
    if (in_.byte() % 2 == 1) options.intensity = tensors_.input(shape, kImageTypes);
    const auto* given = sized(options);
    auto outputs = defaults(foveal_label_outputs_init);
    int32_t which = FOVEAL_OUTPUT_LABELS;
    for (const foveal_tensor** field :
         {&outputs.labels, &outputs.count, &outputs.area, &outputs.bbox, &outputs.centroid,
          &outputs.first, &outputs.intensity_min, &outputs.intensity_max,
          &outputs.intensity_mean}) {
      if (field == &outputs.intensity_min) which = FOVEAL_OUTPUT_INTENSITY_MIN;
      const int32_t asked = in_.rarely() ? in_.small(0, 20) : which;
      if (in_.byte() % 2 == 1)
        *field = output([&](auto* spec) { return foveal_label_query(image, given, asked, spec); });
      ++which;
    }
    call([&] { return foveal_label(context_, image, sized(outputs), given); });
  }

  void cleanup() {
    auto options = defaults(foveal_cleanup_options_init);
    Shape shape;
    const foveal_tensor* image = foreground(options, shape);
    options.border = in_.number(0, 1);
    const auto* given = sized(options);
    const foveal_tensor* result =
        output([&](auto* spec) { return foveal_cleanup_query(image, given, spec); });
    const auto function = in_.among({foveal_remove_small, foveal_keep_largest, foveal_fill_holes});
    call([&] { return function(context_, image, in_.number(0, 20), result, given); });
  }

  foveal_conv_options window() {
    auto options = defaults(foveal_conv_options_init);
    options.layout = in_.small(0, 1);
    options.padding = in_.small(0, 1);
    options.padding_mode = in_.small(0, 2);
    for (int axis = 0; axis < 3; ++axis) {
      options.stride[axis] = in_.small(1, 3);
      options.dilation[axis] = in_.small(1, 2);
      options.padding_before[axis] = in_.small(0, 4);
      options.padding_after[axis] = in_.small(0, 4);
    }
    return options;
  }

  const foveal_tensor* signal(int32_t layout, int64_t channels, size_t axes) {
    Shape shape = tensors_.shape(axes, axes);
    shape.insert(layout == FOVEAL_CHANNELS_LAST ? shape.end() : shape.begin(), channels);
    if (in_.byte() % 2 == 1) shape.insert(shape.begin(), in_.number(0, 3));
    return tensors_.input(shape, kImageTypes);
  }

  void conv() {
    auto options = window();
    options.groups = in_.byte() % 2 == 0 ? 1 : in_.small(1, 20);
    options.activation = in_.small(0, 2);
    options.precision = in_.small(0, 1);
    const auto per_group = [&](int64_t count) {
      return static_cast<int64_t>(static_cast<uint64_t>(count) * options.groups);
    };
    Shape filter = tensors_.shape(1, 3, 7);
    const int64_t inputs = in_.number(1, 9);
    const foveal_tensor* x = signal(options.layout, per_group(inputs), filter.size());
    filter.insert(filter.begin(), {per_group(in_.number(1, 30)), inputs});
    const foveal_tensor* weight = tensors_.input(filter, {kFloat32});
    const foveal_tensor* bias = maybe_floats({filter[0]});
    const auto* given = sized(options);
    const foveal_tensor* result =
        output([&](auto* spec) { return foveal_conv_query(x, weight, given, spec); });
    const double work =
        elements_of(result) * elements_of(weight) / std::max(static_cast<double>(filter[0]), 1.0);
    if (in_.byte() % 2 == 0)
      return call([&] { return foveal_conv(context_, x, weight, bias, result, given); }, work);
    foveal_conv_plan* plan = nullptr;
    call([&] { return foveal_conv_plan_create(context_, weight, bias, given, &plan); });
    foveal_spec spec{};
    checked(foveal_conv_plan_query(plan, x, &spec));
    call([&] { return foveal_conv_plan_run(context_, plan, x, result); }, work);
    foveal_conv_plan_destroy(plan);
  }

  void im2col() {
    const foveal_conv_options options = window();
    const std::array kernel{in_.small(1, 5), in_.small(1, 5), in_.small(1, 5)};
    const int32_t axes = in_.small(1, 3);
    const foveal_tensor* x = signal(options.layout, in_.number(1, 5), std::clamp(axes, 1, 3));
    const auto* given = sized(options);
    const foveal_tensor* result = output(
        [&](auto* spec) { return foveal_im2col_query(x, kernel.data(), axes, given, spec); });
    call([&] { return foveal_im2col(context_, x, kernel.data(), axes, result, given); });
  }

  void quantile() {
    auto options = defaults(foveal_quantile_options_init);
    options.method = in_.small(0, 4);
    options.nan_policy = in_.small(0, 2);
    const foveal_tensor* x =
        tensors_.input(tensors_.shape(1, 6, 200), {kFloat32, kUint8, kUint16, kInt16});
    std::vector<int32_t> axes(in_.byte() % 4);
    for (int32_t& axis : axes) axis = in_.small(-3, 3);
    options.axes = axes.data();
    options.axis_count =
        in_.rarely() ? in_.among({0, -1, INT32_MIN}) : static_cast<int32_t>(axes.size());
    std::vector<double> q(in_.byte() % 10);
    for (double& share : q) share = in_.real(1);
    const auto* given = sized(options);
    const foveal_tensor* result =
        output([&](auto* spec) { return foveal_quantile_query(x, q.size(), given, spec); });
    call([&] { return foveal_quantile(context_, x, q.data(), q.size(), result, given); });
  }

  // An array of level_count descriptors, unless that count is one to refuse.
  static std::vector<foveal_tensor> level_array(int32_t count) {
    return std::vector<foveal_tensor>(count > FOVEAL_MAX_LEVELS ? 1 : std::max(count, 1));
  }

  void pyramid() {
    auto options = defaults(foveal_pyramid_options_init);
    options.layout = in_.small(0, 1);
    options.kind = in_.small(0, 1);
    const foveal_tensor* images = tensors_.input(tensors_.shape(2, 4, 100), kImageTypes);
    const auto* given = sized(options);
    const int32_t count = in_.small(1, FOVEAL_MAX_LEVELS);
    std::vector<foveal_tensor> levels = level_array(count);
    for (size_t level = 0; level < levels.size(); ++level) {
      levels[level] =
          *output([&](auto* spec) { return foveal_pyramid_query(images, given, level, spec); });
    }
    call([&] { return foveal_pyramid(context_, images, levels.data(), count, given); });
    if (in_.byte() % 2 == 0) return;
    const foveal_tensor* gradient = output([&](auto* spec) {
      return foveal_pyramid_backward_query(levels.data(), count, given, spec);
    });
    call([&] { return foveal_pyramid_backward(context_, levels.data(), count, gradient, given); });
  }

  void foveate() {
    auto options = defaults(foveal_foveate_options_init);
    options.layout = in_.small(0, 1);
    options.kind = in_.small(0, 1);
    options.mode = in_.small(0, 1);
    options.patch_height = in_.small(1, 20);
    options.patch_width = in_.small(1, 40);
    const int32_t count = in_.small(1, FOVEAL_MAX_LEVELS);
    std::vector<foveal_tensor> levels = level_array(count);
    Shape shape = tensors_.shape(2, 4, 100);
    Shape gaze_shape{in_.number(0, 4), in_.rarely() ? 4 : 5};
    if (shape.size() == 4) gaze_shape.insert(gaze_shape.begin(), shape[0]);
    const size_t after = options.layout == FOVEAL_CHANNELS_LAST && shape.size() > 2 ? 1 : 0;
    for (foveal_tensor& level : levels) {
      const foveal_tensor* made = &level == levels.data() ? tensors_.input(shape, kImageTypes)
                                                          : tensors_.input(shape, {kFloat32});
      if (made != nullptr) level = *made;
      for (size_t axis = 0; axis < 2 && shape.size() >= 2; ++axis) {
        int64_t& side = shape[shape.size() - 1 - after - axis];
        if (side > 1) side /= 2;
      }
    }
    const foveal_tensor* gazes = tensors_.input(gaze_shape, {kFloat32});
    const auto* given = sized(options);
    const foveal_tensor* patches = output(
        [&](auto* spec) { return foveal_foveate_query(levels.data(), count, gazes, given, spec); });
    call([&] { return foveal_foveate(context_, levels.data(), count, gazes, patches, given); },
         300 * elements_of(patches));
    std::array<float, 5> gaze{};
    checked(foveal_gaze(in_.number(0, 99), in_.number(0, 99), in_.real(1), in_.real(1), in_.real(1),
                        in_.real(1), gaze.data()));
    if (patches == nullptr || in_.byte() % 2 == 0) return;
    // The patches stand in for their own gradient.
    const foveal_tensor* of_gazes = output([&](auto* spec) {
      return foveal_foveate_backward_gazes_query(levels.data(), count, gazes, given, spec);
    });
    call(
        [&] {
          return foveal_foveate_backward_gazes(context_, levels.data(), count, gazes, patches,
                                               of_gazes, given);
        },
        600 * elements_of(patches));
    const int32_t level = in_.small(0, count - 1);
    const foveal_tensor* of_level = output([&](auto* spec) {
      return foveal_foveate_backward_level_query(levels.data(), count, gazes, level, given, spec);
    });
    call(
        [&] {
          return foveal_foveate_backward_level(context_, levels.data(), count, gazes, patches,
                                               level, of_level, given);
        },
        600 * elements_of(patches) + elements_of(of_level) * elements_of(gazes));
  }

  // gaussian, background or threshold.
  void filter() {
    const foveal_tensor* image = tensors_.input(tensors_.shape(2, 4, 100), kImageTypes);
    const int32_t ndim = in_.small(2, 3);
    const std::array<double, 3> sigma{in_.real(12), in_.real(40), in_.real(40)};
    const std::array<int64_t, 3> size{in_.number(1, 9), in_.number(1, 30), in_.number(1, 30)};
    auto options = defaults(foveal_threshold_options_init);
    options.method = in_.small(2, 4);
    options.ndim = ndim;
    options.snr = in_.real(6);
    const auto* given = sized(options);
    const int which = in_.byte() % 3;
    const foveal_tensor* result = output([&](auto* spec) {
      return which == 0   ? foveal_gaussian_query(image, sigma.data(), ndim, spec)
             : which == 1 ? foveal_background_query(image, size.data(), ndim, spec)
                          : foveal_threshold_query(image, given, spec);
    });
    call([&] {
      return which == 0   ? foveal_gaussian(context_, image, sigma.data(), ndim, result)
             : which == 1 ? foveal_background(context_, image, size.data(), ndim, result)
                          : foveal_threshold(context_, image, result, given);
    });
  }

  void maybe_spacing(double (&spacing)[3]) {
    if (in_.byte() % 2 == 0) return;
    for (double& side : spacing) side = in_.real(4);
  }

  // Or expand.
  void distance() {
    const foveal_tensor* image = tensors_.input(tensors_.shape(2, 4, 100), kLabelTypes);
    auto options = defaults(foveal_distance_options_init);
    auto growing = defaults(foveal_expand_options_init);
    options.ndim = growing.ndim = in_.small(2, 3);
    options.squared = in_.small(0, 1);
    if (in_.byte() % 2 == 0) {
      maybe_spacing(options.spacing);
      const auto* given = sized(options);
      const foveal_tensor* result =
          output([&](auto* spec) { return foveal_distance_query(image, given, spec); });
      return call([&] { return foveal_distance(context_, image, result, given); });
    }
    maybe_spacing(growing.spacing);
    const auto* given = sized(growing);
    const foveal_tensor* result =
        output([&](auto* spec) { return foveal_expand_query(image, given, spec); });
    call([&] { return foveal_expand(context_, image, in_.real(20), result, given); });
  }

  template <typename Query>
  foveal_regions_outputs regions(Query query) {
    auto outputs = defaults(foveal_regions_outputs_init);
    if (in_.byte() % 4 != 3)
      outputs.labels = output([&](auto* spec) { return query(FOVEAL_OUTPUT_LABELS, spec); });
    if (in_.byte() % 2 == 1)
      outputs.count =
          output([&](auto* spec) { return query(in_.rarely() ? in_.small(0, 30) : 1, spec); });
    return outputs;
  }

  void watershed() {
    const Shape shape = tensors_.shape(2, 4, 100);
    const foveal_tensor* image = tensors_.input(shape, kLabelTypes);
    auto options = defaults(foveal_watershed_options_init);
    options.connectivity = in_.rarely() ? in_.small(0, 27) : in_.among({8, 4, 6, 18, 26});
    options.depth = in_.byte() % 2 == 1 ? in_.real(50) : 0;
    if (in_.byte() % 4 == 3) options.markers = tensors_.input(shape, kLabelTypes);
    if (in_.byte() % 4 == 3) options.mask = tensors_.input(shape, kLabelTypes);
    const auto* given = sized(options);
    const auto outputs = regions([&](int32_t which, auto* spec) {
      return foveal_watershed_query(image, given, which, spec);
    });
    call([&] { return foveal_watershed(context_, image, sized(outputs), given); });
  }

  void select() {
    const int32_t ndim = in_.small(2, 3);
    Shape shape = tensors_.shape(2, 4, 100);
    const foveal_tensor* labels = tensors_.input(shape, kLabelTypes);
    shape.resize(shape.size() - std::min<size_t>(std::clamp(ndim, 2, 3), shape.size()));
    shape.push_back(in_.number(0, 300));
    const foveal_tensor* keep = tensors_.input(shape, {kBool, kUint8});
    const auto outputs = regions([&](int32_t which, auto* spec) {
      return foveal_select_query(labels, keep, ndim, which, spec);
    });
    call([&] { return foveal_select(context_, labels, keep, ndim, sized(outputs)); });
  }

  template <typename Query>
  foveal_measure_outputs columns(Query query) {
    auto outputs = defaults(foveal_measure_outputs_init);
    foveal::for_each_field<foveal_measure_outputs>([&](const auto& field) {
      if constexpr (std::is_pointer_v<decltype(field.usual)>) {
        if (in_.byte() % 4 == 3)
          outputs.*field.member = output([&](auto* spec) { return query(field.output, spec); });
      }
    });
    return outputs;
  }

  void measure() {
    const Shape shape = tensors_.shape(2, 4, 100);
    const foveal_tensor* labels = tensors_.input(shape, kLabelTypes);
    auto options = defaults(foveal_measure_options_init);
    options.ndim = in_.small(2, 3);
    options.max_label = in_.number(0, 300);
    maybe_spacing(options.spacing);
    if (in_.byte() % 4 != 3) options.intensity = tensors_.input(shape, kLabelTypes);
    const auto* given = sized(options);
    const auto outputs = columns([&](int32_t which, auto* spec) {
      return foveal_measure_query(labels, given, which, spec);
    });
    call([&] { return foveal_measure(context_, labels, sized(outputs), given); });
  }

  void spot() {
    auto options = defaults(foveal_spot_options_init);
    options.layout = in_.small(0, 2);
    const Shape shape = tensors_.shape(2, 4, 100);
    const foveal_tensor* images = tensors_.input(shape, kImageTypes);
    const int64_t channels = shape.size() < 3                         ? 1
                             : options.layout == FOVEAL_CHANNELS_LAST ? shape.back()
                                                                      : shape[shape.size() - 3];
    options.sigma = in_.real(4);
    options.background_sigma = in_.byte() % 4 == 3 ? in_.real(40) : 0;
    options.sigmas[in_.byte() % 3] = in_.byte() % 4 == 3 ? in_.real(20) : double{FOVEAL_UNSET};
    options.background_size[0] = in_.byte() % 4 == 3 ? in_.number(1, 30) : 0;
    options.channel_weights = maybe_floats({channels});
    options.weight = maybe_floats({1, channels, in_.number(1, 7), in_.number(1, 7)});
    options.dark = in_.small(0, 1);
    options.threshold_mode = in_.small(0, 4);
    options.q = in_.byte() % 2 == 1 ? in_.real(1) : double{FOVEAL_UNSET};
    options.snr = in_.real(6);
    options.threshold = in_.byte() % 4 == 3 ? in_.real(240) : 0;
    options.thresholds = maybe_floats(shape.size() == 4 ? Shape{shape[0]} : Shape{});
    options.connectivity = in_.rarely() ? in_.small(0, 27) : in_.among({8, 4, 8, 26});
    filters(options);
    options.top_k = in_.small(0, 6);
    options.patch_size = in_.small(1, 12);
    options.extent = in_.real(3);
    options.split = in_.small(0, 2);
    if (in_.byte() % 4 == 3) options.depth = in_.real(3);
    maybe_spacing(options.spacing);
    const auto* given = sized(options);
    auto outputs = defaults(foveal_spot_outputs_init);
    const auto maybe = [&](const foveal_tensor*& field, int32_t which) {
      if (in_.byte() % 2 == 1)
        field = output([&](auto* spec) { return foveal_spot_query(images, given, which, spec); });
    };
    maybe(outputs.score, FOVEAL_OUTPUT_SCORE);
    maybe(outputs.threshold, FOVEAL_OUTPUT_THRESHOLD);
    maybe(outputs.labels, FOVEAL_OUTPUT_LABELS);
    maybe(outputs.count, FOVEAL_OUTPUT_COUNT);
    maybe(outputs.area, FOVEAL_OUTPUT_AREA);
    maybe(outputs.bbox, FOVEAL_OUTPUT_BBOX);
    maybe(outputs.centroid, FOVEAL_OUTPUT_CENTROID);
    maybe(outputs.chosen, FOVEAL_OUTPUT_CHOSEN);
    maybe(outputs.chosen_area, FOVEAL_OUTPUT_CHOSEN_AREA);
    maybe(outputs.chosen_bbox, FOVEAL_OUTPUT_CHOSEN_BBOX);
    maybe(outputs.gazes, FOVEAL_OUTPUT_GAZES);
    maybe(outputs.patches, FOVEAL_OUTPUT_PATCHES);
    if (in_.byte() % 2 == 1) {
      outputs.properties = sized(columns([&](int32_t which, auto* spec) {
        return foveal_spot_query(images, given, FOVEAL_OUTPUT_PROPERTIES + which, spec);
      }));
    }
    const double work =
        elements_of(images) * elements_of(options.weight) + 300 * elements_of(outputs.patches);
    call([&] { return foveal_spot(context_, images, sized(outputs), given); }, work);
  }

  Bytes in_;
  Tensors tensors_;
  std::deque<std::vector<uint8_t>> structs_;
  foveal_context* context_ = nullptr;
  bool is_starved_ = false;
};

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  Fuzzer(data, size).run();
  return 0;
}
