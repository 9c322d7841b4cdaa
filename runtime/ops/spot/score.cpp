#include "runtime/ops/spot/score.h"

#include <algorithm>
#include <cmath>

#include "runtime/ops/conv/conv_kernel.h"
#include "runtime/ops/repack/repack.h"
#include "runtime/ops/threshold/threshold.h"

namespace foveal {
namespace {

constexpr int kColours = 3;  // Those before alpha.

ConvLayer filter_layer(const Dims& weight, bool channels_last) {
  auto options = defaults<foveal_conv_options>();
  options.layout = channels_last ? FOVEAL_CHANNELS_LAST : FOVEAL_CHANNELS_FIRST;
  options.padding = FOVEAL_PADDING_SAME;
  options.padding_mode = FOVEAL_PAD_REPLICATE;
  return {weight, &options};
}

Sigmas sigmas_of(const foveal_spot_options& options, const Dims& size) {
  Sigmas given;
  for (size_t axis = 0; axis < given.size(); ++axis)
    given.at(axis) = options.sigmas[axis] == FOVEAL_UNSET ? options.sigma : options.sigmas[axis];
  return read_sigmas("sigma", given.data(), size);
}

std::optional<CellGrid> background_grid_of(const foveal_spot_options& options, const Dims& size) {
  std::array<int64_t, 3> given{};
  for (int axis = 0; axis < size.size(); ++axis) {
    const int64_t own = options.background_size[axis];
    given.at(axis) = own == 0 && axis > 0 ? given.at(axis - 1) : own;
  }
  if (given == std::array<int64_t, 3>{}) return {};
  return CellGrid("background_size", given.data(), size);
}

}  // namespace

Scoring::Scoring(const foveal_spot_options& options, const ImageAxes& axes, const Dims& size,
                 Arguments* arguments)
    : is_volume_(size.size() == 3),
      has_alpha_(axes.channels_last() && axes.channels() == kColours + 1 &&
                 options.channel_weights == nullptr),
      sign_(options.dark != 0 ? -1.0F : 1.0F),
      sigmas_(sigmas_of(options, size)),
      background_grid_(background_grid_of(options, size)) {
  if (const double sigma = options.background_sigma; sigma > 0)
    background_sigmas_ = read_sigmas("background_sigma", Sigmas{sigma, sigma, sigma}.data(), size);
  read_weights(options, axes, arguments);
}

void Scoring::read_weights(const foveal_spot_options& options, const ImageAxes& axes,
                           Arguments* arguments) {
  require(!is_volume_ || (options.channel_weights == nullptr && options.weight == nullptr),
          "connectivity is ", options.connectivity,
          ", but a volume has no channels for channel_weights or weight");
  if (options.channel_weights != nullptr) {
    const char* name = "channel_weights";
    require_shape(name, read_spec(name, options.channel_weights, kRealTypes).shape,
                  {axes.channels()});
    if (arguments) channel_weights_ = arguments->input(name, options.channel_weights, kRealTypes);
  }
  if (options.weight == nullptr) return;
  require(!background_sigmas_ && !background_grid_ && options.channel_weights == nullptr,
          "weight replaces the blur, so it cannot go with background_sigma, background_size or "
          "channel_weights");
  const Dims shape = read_spec("weight", options.weight, kRealTypes).shape;
  require(shape.size() == 4 && shape.part(0, 2) == Dims{1, axes.channels()}, "weight has shape ",
          shape, ", but must have shape [1, ", axes.channels(), ", kh, kw]");
  const ConvLayer layer = filter_layer(shape, false);
  if (axes.height() > 0 && axes.width() > 0) {
    ConvShapes(layer, {axes.channels(), axes.height(), axes.width()});  // Checks the padded size.
  }
  if (arguments) weight_ = arguments->input("weight", options.weight, kRealTypes);
}

Type Scoring::type_to_read(const View& images) const {
  // The kernel sums integer channels in float32, where that must be exact.
  const int64_t most_channels = int64_t{1} << (images.type == Type::kUint8 ? 16 : 8);
  return is_volume_ || images.shape[1] <= most_channels ? read_type(images.type)
                                                        : real_type(images.type);
}

bool Scoring::keeps_values_of(const View& images) const {
  return sigmas_ == Sigmas{} && !background_sigmas_ && !background_grid_ && !channel_weights_ &&
         !weight_ && (is_volume_ || images.shape[1] == 1);
}

bool Scoring::is_identity_on(const View& images) const {
  return keeps_values_of(images) && sign_ > 0 && images.is_dense() && !is_float(images.type);
}

int64_t Scoring::noise_step() const {
  const double sigma = *std::max_element(sigmas_.begin() + 1, sigmas_.end());
  return std::max(kNoiseStep,
                  weight_ ? weight_->shape[3] : static_cast<int64_t>(std::ceil(4 * sigma)));
}

Held Scoring::intensity_of(Call& call, const View& images,
                           const std::optional<View>& weights) const {
  const Dims& size = images.shape;
  const Spec spec{real_type(images.type), {size[0], is_volume_ ? size[1] : 1, size[2], size[3]}};
  Held mix{images, {}};
  if (!is_volume_ && (size[1] > 1 || weights)) {
    mix = make_tensor(call, spec);
    blur_mix(call, images, weights, {}, {}, mix.view);
  }
  if (!background_grid_) return mix;
  const Held background = make_tensor(call, spec);
  find_background(call, mix.view, *background_grid_, background.view);
  Held rest = make_tensor(call, spec);
  blur_volumes(call, mix.view, {}, {1, background.view}, rest.view);
  return rest;
}

Held Scoring::run(Call& call, const View& images, const View& score, bool gives_intensity) const {
  const View colours = has_alpha_ ? images.slice(1, 0, kColours) : images;
  Held copy;
  std::optional<View> weights = channel_weights_;
  if (weights && (weights->type != score.type || weights->span() > kMostElements)) {
    copy = dense_copy(call, *weights, score.type);
    weights = copy.view;
  }
  const bool mixes_as_it_blurs =
      weight_ || (!is_volume_ && !background_grid_ && !background_sigmas_);
  Held intensity =
      gives_intensity || !mixes_as_it_blurs ? intensity_of(call, colours, weights) : Held();
  if (weight_) {
    filter(call, *weight_, images, score);
  } else if (mixes_as_it_blurs) {
    blur_mix(call, colours, weights, sigmas_, {sign_, {}}, score);
  } else {
    const Held wide = background_sigmas_ ? make_tensor(call, {score.type, score.shape}) : Held();
    if (background_sigmas_) blur_volumes(call, intensity.view, *background_sigmas_, {}, wide.view);
    blur_volumes(call, intensity.view, sigmas_,
                 {sign_, background_sigmas_ ? std::optional(wide.view) : std::nullopt}, score);
  }
  if (!gives_intensity) return {};
  if (sign_ > 0 && intensity.view.is_dense()) return intensity;
  Held result = make_tensor(call, {score.type, score.shape});
  blur_volumes(call, intensity.view, {}, {sign_, {}}, result.view);
  return result;
}

void Scoring::filter(Call& call, const View& weight, const View& images, const View& score) const {
  Held taps{weight, {}};
  if (sign_ < 0) {
    // A blur of no width negates the filter's planes.
    const Held planes = arranged(call, weight, score.type, {1, 2, 3, 4});
    taps = make_tensor(call, {score.type, weight.shape});
    blur_volumes(call, planes.view, {}, {sign_, {}}, taps.view);
  }
  // A filter has no weights to scale, so it reads a missing pixel as the average of its neighbours.
  Held source{images, {}};
  if (is_float(images.type)) {
    const Held planes = arranged(call, images, images.type, {2, 3, 4}, 2);
    source = make_tensor(call, {images.type, images.shape});
    bridge_gaps(call, planes.view, {weight.shape[2] / 2, weight.shape[3] / 2},
                source.view.reshaped(planes.view.shape));
  }
  const bool channels_last = images.shape[1] > 1 && source.view.strides[1] == 1;
  const ConvLayer layer = filter_layer(weight.shape, channels_last);
  const Held packed = make_tensor(call, layer.packed_weights(score.type));
  pack_weights(call, {layer, taps.view, {}}, packed.view);
  const View x = channels_last ? source.view.permuted({0, 2, 3, 1}) : source.view;
  const ConvShapes shapes(layer, x.shape, score.type);
  convolve_directly(call, layer, shapes, packed.view, x, View::dense(score.data, shapes.output));
}

}  // namespace foveal
