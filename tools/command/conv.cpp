// foveal conv.
#include <optional>
#include <tuple>

#include "runtime/ops/conv/options.h"
#include "tools/command/io/files.h"
#include "tools/command/operation.h"

namespace command {
namespace {

// The value for `axis`, from one for all or one for each.
template <typename Value>
Value for_axis(const std::string& option, const std::vector<Value>& given, size_t axis,
               size_t axes) {
  if (given.size() == 1 || given.size() == axes) return given[axis % given.size()];
  throw std::runtime_error(option + " is for " + std::to_string(given.size()) +
                           " axes, but the weight's kernel has " + std::to_string(axes));
}

class Conv : public Operation {
 public:
  void add_options(Options& options) override {
    options.set_examples({"foveal conv photo.png -o edges --weight sobel.npy --padding same"});
    options.add_text(
        "-w,--weight", "FILE", weight_path_,
        "A .npy of [out, in / groups, kernel...], or [height, width] to filter each channel");
    options.require("--weight");
    options.add_text("--bias", "FILE", bias_path_, "A .npy of [out]");
    options.add_per_axis("--stride", stride_, "One number, or one per axis");
    options.add_per_axis("--dilation", dilation_, "Likewise");
    const std::string same = field_of(&foveal_conv_options::padding).choices[FOVEAL_PADDING_SAME];
    options.add(
        "--padding", "N|NxN|" + same + "|valid", "Likewise, with 1:2 for before and after",
        [this, same](const std::string& text) {
          if (text == same) {
            options_.padding = FOVEAL_PADDING_SAME;
          } else if (text != "valid") {
            padding_ = parse_padding(text);
          }
        },
        number_text(padding_[0].first));
    options.add_fields(options_);
    options.add_field(
        foveal::kLayoutField<foveal_conv_options>.helped(
            "Of input and output, unless the file names its channels (default: channels_first)"),
        layout_);
  }

  void prepare(Context& /*context*/, Inputs& inputs) override {
    if (layout_ != kLayoutByShape) options_.layout = layout_;
    weight_ = inputs.read_for_option(weight_path_).values;
    is_filter_ = weight_.shape.size() == 2;
    if (is_filter_) weight_.shape.insert(weight_.shape.begin(), {1, 1});
    if (weight_.shape.size() < 3 || weight_.shape.size() > 5) {
      throw std::runtime_error(weight_path_ + ": its shape is " + io::shape_text(weight_.shape) +
                               ", but a weight has 2 to 5 axes");
    }
    if (is_filter_ && options_.groups != 1) {
      throw std::runtime_error("--groups needs a weight of [out, in / groups, kernel...]");
    }
    if (!bias_path_.empty()) bias_ = inputs.read_for_option(bias_path_).values;
    for (size_t axis = 0; axis < axes(); ++axis) {
      options_.stride[axis] = for_axis("--stride", stride_, axis, axes());
      options_.dilation[axis] = for_axis("--dilation", dilation_, axis, axes());
      std::tie(options_.padding_before[axis], options_.padding_after[axis]) =
          for_axis("--padding", padding_, axis, axes());
    }
  }

  Result process(Context& context, Input& input, OutputFiles& outputs) const override {
    outputs.claim("conv", {".conv.npy"});
    const Raster result =
        input.in_file_order(convolve(context, input.arrange(axes(), layout_of(input))));
    outputs.add(".conv.npy", io::write_npy, result);
    return array_result(result);
  }

 private:
  size_t axes() const { return weight_.shape.size() - 2; }

  // A stack of planes has the weight's channels, or else is a batch.
  int32_t layout_of(const Input& input) const {
    const std::vector<int64_t>& shape = input.shape();
    if (input.channel()) return layout_;
    if (shape.size() <= std::max<size_t>(axes(), 2) || !input.has_planes()) return options_.layout;
    const int64_t taken =
        is_filter_ ? (bias_ ? bias_->size() : 0) : weight_.shape[1] * options_.groups;
    const int64_t present =
        *(shape.end() - 1 - (options_.layout == FOVEAL_CHANNELS_LAST ? 0 : axes()));
    return taken == 1 && present != 1 ? FOVEAL_GREY : options_.layout;
  }

  Raster convolve(Context& context, Arranged arranged) const {
    foveal_conv_options options = options_;
    const bool is_bare = !arranged.has_channels;
    if (!is_bare)
      options.layout = arranged.is_channels_last ? FOVEAL_CHANNELS_LAST : FOVEAL_CHANNELS_FIRST;
    // From the end of the shape, where batch axes do not matter.
    const auto channel_place =
        static_cast<int64_t>(options.layout == FOVEAL_CHANNELS_LAST ? 0 : axes());
    arranged.merge_batch();
    Raster& image = arranged.values;
    if (is_bare) image.shape.insert(image.shape.end() - channel_place, 1);
    Raster weight = weight_;
    if (is_filter_) {
      const int64_t channels = *(image.shape.end() - 1 - channel_place);
      weight = weight_.strided({channels, 1, weight_.shape[2], weight_.shape[3]},
                               {0, 0, weight_.shape[3], 1});
      options.groups = static_cast<int32_t>(channels);
    }

    const Tensor x = lend(context, image);
    const Tensor filters = upload(context, weight);
    const Tensor bias = bias_ ? upload(context, *bias_) : Tensor();
    check_result(foveal_conv_query, x.get(), filters.get(), &options);
    Raster result = download(context, foveal::conv(context, x, filters, bias, options));
    split_batch(result, arranged.batch);
    if (is_bare && is_filter_) result.shape.erase(result.shape.end() - 1 - channel_place);
    return result;
  }

  foveal_conv_options options_ = foveal::ConvOptions();
  int32_t layout_ = kLayoutByShape;  // Only --channel goes by the shape.
  std::string weight_path_, bias_path_;
  // The weight tells how many axes there are.
  std::vector<int32_t> stride_{options_.stride[0]}, dilation_{options_.dilation[0]};
  std::vector<Padding> padding_{{options_.padding_before[0], options_.padding_after[0]}};
  Raster weight_;
  bool is_filter_ = false;  // One kernel for each channel on its own.
  std::optional<Raster> bias_;
};

}  // namespace

std::unique_ptr<Operation> make_conv() { return std::make_unique<Conv>(); }

}  // namespace command
