#include "tools/command/conv.h"

#include <optional>
#include <regex>

#include "tools/command/io/files.h"
#include "tools/command/output_files.h"

namespace command {
namespace {

using support::Raster;
using support::Tensor;

Raster read_floats(const std::string& path) {
  return read_option_file(path).mapped<float>(support::kFloat32,
                                              [](auto value) { return static_cast<float>(value); });
}

// Reads text like "2", "2x1" or, where `after` is given, "1:2x0".
void read_axes(const std::string& option, const std::string& text, size_t axes, int32_t* before,
               int32_t* after = nullptr) {
  const std::string entry = after != nullptr ? "([0-9]{1,9})(?::([0-9]{1,9}))?" : "([0-9]{1,9})()";
  const std::regex one(entry);
  const std::vector<std::smatch> entries(std::sregex_iterator(text.begin(), text.end(), one), {});
  if (!std::regex_match(text, std::regex(entry + "(?:[x,]" + entry + ")*")) ||
      (entries.size() != 1 && entries.size() != axes)) {
    throw std::runtime_error(option + " is " + text +
                             ", but must be one number, or one for each of the weight's " +
                             std::to_string(axes) + " kernel axes, joined by x");
  }
  for (size_t axis = 0; axis < axes; ++axis) {
    const std::smatch& found = entries[axis % entries.size()];
    before[axis] = std::stoi(found[1]);
    if (after != nullptr) after[axis] = std::stoi(found[found[2].matched ? 2 : 1]);
  }
}

class Layer {
 public:
  explicit Layer(const ConvRequest& request)
      : options_(request.options),
        weight_(read_floats(request.weight)),
        is_filter_(weight_.shape.size() == 2) {
    if (is_filter_) weight_.shape.insert(weight_.shape.begin(), {1, 1});
    if (weight_.shape.size() < 3 || weight_.shape.size() > 5) {
      throw std::runtime_error(request.weight + ": it has " + std::to_string(weight_.shape.size()) +
                               " axes, but a weight has 2 to 5");
    }
    if (is_filter_ && options_.groups != 1) {
      throw std::runtime_error("--groups needs a weight of [out, in / groups, kernel...]");
    }
    if (!request.bias.empty()) bias_ = read_floats(request.bias);
    read_axes("--stride", request.stride, axes(), options_.stride);
    read_axes("--dilation", request.dilation, axes(), options_.dilation);
    if (request.padding == "same") {
      options_.padding = FOVEAL_PADDING_SAME;
    } else if (request.padding != "valid") {
      read_axes("--padding", request.padding, axes(), options_.padding_before,
                options_.padding_after);
    }
  }

  Raster apply(const Device& device, Raster image) const {
    foveal_conv_options options = options_;
    if (image.has_channels) options.layout = FOVEAL_CHANNELS_LAST;
    const bool last = options.layout == FOVEAL_CHANNELS_LAST;
    const bool is_bare = image.shape.size() == axes();
    if (is_bare) image.shape.insert(last ? image.shape.end() : image.shape.begin(), 1);
    Raster weight = weight_;
    if (is_filter_ && image.shape.size() > axes()) {
      const int64_t channels = image.shape[image.shape.size() - 1 - (last ? 0 : axes())];
      weight = Raster(weight_.dtype, {channels, 1, weight_.shape[2], weight_.shape[3]});
      for (int64_t c = 0; c < channels; ++c)
        std::copy(weight_.bytes.begin(), weight_.bytes.end(), weight.row(c));
      options.groups = static_cast<int32_t>(channels);
    }

    const Tensor x(device, image);
    const Tensor filters(device, weight);
    std::optional<Tensor> bias;
    if (bias_) bias.emplace(device, *bias_);
    foveal_spec spec;
    check(foveal_conv_query(x.get(), filters.get(), &options, &spec));
    const Tensor y(device, spec);
    check(foveal_conv(device.context(), x.get(), filters.get(), bias ? bias->get() : nullptr,
                      y.get(), &options));
    Raster result = y.download();
    if (is_bare && is_filter_)
      result.shape.erase(last ? result.shape.end() - 1 : result.shape.begin());
    return result;
  }

 private:
  size_t axes() const { return weight_.shape.size() - 2; }

  foveal_conv_options options_;
  Raster weight_;
  bool is_filter_;  // One kernel for each channel on its own.
  std::optional<Raster> bias_;
};

}  // namespace

bool run_conv(const Device& device, const ConvRequest& request) {
  const Layer layer(request);
  return for_each_file(device, request.files, [&](const std::string& path) {
    publish_array(path, output_stem(request.files, path) + ".conv.npy",
                  layer.apply(device, as_image(io::read_raster(path))));
  });
}

}  // namespace command
