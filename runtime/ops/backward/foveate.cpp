#include <algorithm>
#include <array>

#include "kernels/gaze_gradient.h"
#include "kernels/level_gradient.h"
#include "runtime/halide/buffer.h"
#include "runtime/ops/foveate/parts.h"
#include "runtime/ops/foveate/request.h"
#include "runtime/ops/pyramid/pictures.h"

namespace foveal {
namespace {

// The inputs of either backward pass.
class Backward {
 public:
  Backward(Call& call, Arguments& arguments, const foveal_tensor* levels, int32_t level_count,
           const foveal_tensor* gazes, const foveal_tensor* gradient,
           const foveal_foveate_options* options)
      : call_(call),
        request_(read_patch_request(levels, level_count, gazes, options)),
        count_(level_count) {
    for (int level = 0; level < count_; ++level)
      levels_[level].view = arguments.input(level_name(level), levels + level, kRealTypes);
    gazes_.view = arguments.input("gazes", gazes, kRealTypes);
    gradient_.view = arguments.input("gradient", gradient, kRealTypes);
    require_shape("gradient", gradient_.view.shape, request_.patches.shape);
  }

  const PatchRequest& request() const { return request_; }
  Dims gaze_shape() const { return gazes_.view.shape; }

  void to_gazes(const View& result) {
    if (gradient_.view.size() == 0) return fill_with(call_, 0, result);
    prepare();
    int64_t image_cost = 0;
    bool is_dense = true;
    for (int level = 0; level < count_; ++level) {
      levels_[level] = prepare_as(call_, request_.axes, levels_[level].view, Type::kFloat32);
      const View& view = levels_[level].view;
      image_cost = std::max(image_cost, span_per_entry(view));
      is_dense = is_dense && view.strides[3] == 1 && view.shape[3] > 1;
    }
    namespace tag = tags::gaze_gradient;
    const Choice choice = Choice(Type::kFloat32)
                              .trait(is_warped() ? tag::kWarped : tag::kPatched)
                              .trait(tag::kTriples, channels() % 3 == 0)
                              .trait(tag::kSingles)
                              .trait(tag::kDense, is_dense);
    const View target = result.reshaped(gazes_.view.shape);
    const int64_t sum_bytes =
        (width() + 1) * (height() + 8) * 5 * (channels() % 3 == 0 ? channels() / 3 : channels());
    const int64_t bytes =
        (width() + height()) * (call_.on_gpu() ? 80 : 80 + 60 * count_) + sum_bytes;
    for_each_part(gazes_.view, gradient_.view, image_cost, bytes, [&](const GazePart& part) {
      const auto level = [&](int index) {
        return Buffer(call_, part.of_images(levels_[std::min(index, count_ - 1)].view));
      };
      call_.run(kernels::kGazeGradient, choice, level(0), level(1), level(2), level(3), level(4),
                level(5), level(6), level(7), count_, is_laplacian(),
                Buffer(call_, part.of_gazes(gazes_.view)),
                Buffer(call_, part.of_gazes(gradient_.view)), Buffer(call_, part.of_gazes(target)));
    });
  }

  void to_level(int level, const View& result) {
    if (gradient_.view.size() == 0) return fill_with(call_, 0, result);
    prepare();
    if (gazes_.view.shape[1] <= kMostGazesInFloat) return sum_into(level, result);
    const Held sums = make_tensor(call_, {Type::kFloat64, result.shape});
    sum_into(level, sums.view);
    copy_into(call_, sums.view, result);
  }

 private:
  // A float's rounding could add up to 5e-4 of the sum over more of them.
  static constexpr int kMostGazesInFloat = 8192;

  void sum_into(int level, const View& result) {
    fill_with(call_, 0, result);
    namespace tag = tags::level_gradient;
    const Choice choice = Choice(result.type)
                              .trait(is_warped() ? tag::kWarped : tag::kPatched)
                              .trait(tag::kTriples, channels() % 3 == 0)
                              .trait(tag::kSingles);
    const ImageAxes& axes = request_.axes;
    const View target = axes.canonical(result);
    const View size{
        result.data, Type::kFloat32, {axes.count(), 1, axes.height(), axes.width()}, {0, 0, 0, 0}};
    const int64_t weight_bytes = is_warped() ? 16 * (width() + 1) * (height() + 1) : 0;
    const int64_t bytes =
        16 * (target.shape[2] + target.shape[3]) + 120 * (width() + height()) + weight_bytes;
    const int64_t image_cost = span_per_entry(target);
    for_each_part(gazes_.view, gradient_.view, image_cost, bytes, [&](const GazePart& part) {
      call_.run(kernels::kLevelGradient, choice, Buffer(call_, part.of_images(size)), count_,
                is_laplacian(), Buffer(call_, part.of_gazes(gazes_.view)),
                Buffer(call_, part.of_gazes(gradient_.view)), level,
                Buffer(call_, part.of_images(target)));
    });
  }

  int64_t channels() const { return gradient_.view.shape[2]; }
  int64_t height() const { return request_.options.patch_height; }
  int64_t width() const { return request_.options.patch_width; }
  bool is_warped() const { return request_.options.mode == FOVEAL_WARPED; }
  bool is_laplacian() const { return request_.options.kind == FOVEAL_LAPLACIAN; }

  // The gazes become (n, k, 5), and the gradient (n, k, c, y, x).
  void prepare() {
    const ImageAxes& axes = request_.axes;
    const int rank = gazes_.view.rank();
    gazes_ = arranged(call_, gazes_.view, Type::kFloat32, {axes.batch().size(), rank - 1, rank});
    gradient_ = made_dense(call_, gradient_.view, Type::kFloat32);
    const Dims patch = axes.one_image(request_.options.patch_height, request_.options.patch_width);
    gradient_.view =
        axes.channels_first(gradient_.view.reshaped(gazes_.view.shape.part(0, 2) + patch));
  }

  Call& call_;
  PatchRequest request_;
  int count_;
  std::array<Held, FOVEAL_MAX_LEVELS> levels_;
  Held gazes_, gradient_;
};

Spec level_spec(const PatchRequest& request, int32_t level_count, int32_t level) {
  require_range("level", level, 0, level_count - 1);
  constexpr int kMostPixels = 8192 * 8192;  // Their weights must fit one buffer.
  const foveal_foveate_options& options = request.options;
  require(
      options.mode != FOVEAL_WARPED || options.patch_height * options.patch_width <= kMostPixels,
      "the patches are ", options.patch_height, " by ", options.patch_width,
      ", but for a level's gradient a warped one must have at most ", kMostPixels, " pixels");
  return {Type::kFloat32, request.axes.level_shape(level)};
}

}  // namespace
}  // namespace foveal

using namespace foveal;

foveal_status foveal_foveate_backward_gazes_query(const foveal_tensor* levels, int32_t level_count,
                                                  const foveal_tensor* gazes,
                                                  const foveal_foveate_options* options,
                                                  foveal_spec* spec) {
  return guarded("foveal_foveate_backward_gazes", [&] {
    read_patch_request(levels, level_count, gazes, options);
    write_spec({Type::kFloat32, read_spec("gazes", gazes, kRealTypes).shape}, spec);
  });
}

foveal_status foveal_foveate_backward_gazes(foveal_context* context, const foveal_tensor* levels,
                                            int32_t level_count, const foveal_tensor* gazes,
                                            const foveal_tensor* gradient,
                                            const foveal_tensor* output,
                                            const foveal_foveate_options* options) {
  return guarded(__func__, [&] {
    Call call(context);
    Arguments arguments(call);
    Backward backward(call, arguments, levels, level_count, gazes, gradient, options);
    const View result = arguments.output("output", output, {Type::kFloat32, backward.gaze_shape()});
    if (result.size() > 0) backward.to_gazes(result);
  });
}

foveal_status foveal_foveate_backward_level_query(const foveal_tensor* levels, int32_t level_count,
                                                  const foveal_tensor* gazes, int32_t level,
                                                  const foveal_foveate_options* options,
                                                  foveal_spec* spec) {
  return guarded("foveal_foveate_backward_level", [&] {
    const PatchRequest request = read_patch_request(levels, level_count, gazes, options);
    write_spec(level_spec(request, level_count, level), spec);
  });
}

foveal_status foveal_foveate_backward_level(foveal_context* context, const foveal_tensor* levels,
                                            int32_t level_count, const foveal_tensor* gazes,
                                            const foveal_tensor* gradient, int32_t level,
                                            const foveal_tensor* output,
                                            const foveal_foveate_options* options) {
  return guarded(__func__, [&] {
    Call call(context);
    Arguments arguments(call);
    Backward backward(call, arguments, levels, level_count, gazes, gradient, options);
    const View result =
        arguments.output("output", output, level_spec(backward.request(), level_count, level));
    if (result.size() > 0) backward.to_level(level, result);
  });
}
