// foveal spot.
#include <cmath>
#include <cstring>
#include <optional>
#include <sstream>

#include "tools/command/images.h"
#include "tools/command/io/files.h"
#include "tools/command/object_table.h"
#include "tools/command/operation.h"
#include "tools/command/pictures.h"

namespace command {
namespace {

// Each has the batch axis.
struct Found {
  Objects objects;
  Raster threshold, labels, chosen_bbox, patches;
  Raster score;  // Only if some image has no objects.
};

Found find(const Device& device, const Tensor& input, foveal_spot_options options) {
  const auto output = [&](int32_t which) {
    foveal_spec spec;
    check(foveal_spot_query(input.get(), &options, which, &spec));
    return Tensor(device, spec);
  };
  const Tensor score = output(FOVEAL_OUTPUT_SCORE);
  const Tensor threshold = output(FOVEAL_OUTPUT_THRESHOLD);
  const Tensor labels = output(FOVEAL_OUTPUT_LABELS);
  const Tensor count = output(FOVEAL_OUTPUT_COUNT);
  const Tensor area = output(FOVEAL_OUTPUT_AREA);
  const Tensor bbox = output(FOVEAL_OUTPUT_BBOX);
  const Tensor centroid = output(FOVEAL_OUTPUT_CENTROID);
  const Tensor chosen_bbox = output(FOVEAL_OUTPUT_CHOSEN_BBOX);
  const Tensor patches = output(FOVEAL_OUTPUT_PATCHES);
  const foveal_spot_outputs outputs{sizeof outputs, 0,
                                    score.get(),    threshold.get(),
                                    labels.get(),   count.get(),
                                    area.get(),     bbox.get(),
                                    centroid.get(), nullptr,
                                    nullptr,        chosen_bbox.get(),
                                    nullptr,        patches.get()};
  check(foveal_spot(device.context(), input.get(), &outputs, &options));
  const Raster counts = count.download();
  const auto [fewest, most] =
      std::minmax_element(counts.as<int32_t>(), counts.as<int32_t>() + counts.size());
  if (*most > options.max_components) {
    options.max_components = *most;
    return find(device, input, options);
  }
  return {{counts, area.download(), centroid.download(), bbox.download(), {}, {}},
          threshold.download(),
          labels.download(),
          chosen_bbox.download(),
          patches.download(),
          *fewest == 0 ? score.download() : Raster()};
}

// Why nothing was found in one image.
std::string explain_none(const Raster& score, float threshold, const foveal_spot_options& options) {
  const auto* begin = score.as<float>();
  const auto* end = begin + score.size();
  const auto numbers = std::count_if(begin, end, [](float value) { return !std::isnan(value); });
  if (numbers == 0) return "the whole score is NaN";
  float highest = -INFINITY;
  for (const float* value = begin; value != end; ++value) highest = std::fmax(highest, *value);
  if (highest > threshold) return "the area and border options removed them all";

  const auto at_highest = std::count(begin, end, highest);
  std::string top = "the highest score is " + number_text(highest);
  if (options.threshold_mode == FOVEAL_THRESHOLD_FIXED) return top + "; lower --threshold";
  if (at_highest == numbers) return "the score is " + number_text(highest) + " everywhere";
  if (std::isnan(threshold)) return "the score's infinities leave no threshold";
  if (options.threshold_mode == FOVEAL_THRESHOLD_OTSU) return top;
  if (options.q == 1 || at_highest == 1) return top + "; lower --q";
  std::ostringstream text;
  text.precision(3);
  text << 100.0 * at_highest / numbers
       << "% of the image is saturated at the highest score; lower --q";
  return text.str();
}

Result describe(const Images& images, const Found& found, const foveal_spot_options& options) {
  Result result;
  const int64_t total = found.objects.total();
  result.text = counted(total, "object", "objects");
  result.fields = {{"count", total}, {"images", Json::array()}};
  if (images.is_batch()) result.text += " in " + counted(images.count(), "image", "images");
  for (int64_t index = 0; index < images.count(); ++index) {
    const int32_t count = found.objects.count.as<int32_t>()[index];
    const float threshold = found.threshold.value(index);
    Json image{{"count", count}, {"threshold", float_json(threshold)}};
    if (!images.is_batch()) result.text += " above " + number_text(threshold);
    if (count == 0) {
      const std::string why = explain_none(found.score.slice(index), threshold, options);
      image["why_none"] = why;
      result.text += images.is_batch() ? "\n  none in image " + std::to_string(index) + ": " + why
                                       : " (" + why + ")";
    }
    result.fields["images"].push_back(std::move(image));
  }
  return result;
}

class Spot : public Operation {
 public:
  Spot() { check(foveal_spot_options_init(&options_, sizeof options_)); }

  void add_options(Options& options) override {
    options.set_examples(
        {"foveal spot sky.jpg -o found --q 0.99 --min-area 20",
         "foveal spot coins.png -o found --background-sigma 30 --q 0.68 --min-area 100"});
    options.add_number("--sigma", options_.sigma, "Blur before thresholding, 0 to 128");
    options.add_number("--background-sigma", options_.background_sigma,
                       "Subtract this wider blur, to even the light; 0 is none");
    options.add_numbers("--channel-weights", channel_weights_,
                        "Sum the channels with these weights (default: their mean)");
    options.add_text("-w,--weight", "FILE", weight_path_,
                     "A .npy of [1, channels, height, width] or [height, width] to filter with, in "
                     "place of the three above");
    options.exclude("--weight", {"--sigma", "--background-sigma", "--channel-weights"});
    options.add_flag("--dark", "Find dark objects, by negating the score",
                     [this] { options_.dark = 1; });
    options.add_number("-q,--q", options_.q, "Quantile of the score to cut at");
    options.add("--threshold", "X|otsu", "Cut at this score instead, or by Otsu's method",
                [this](const std::string& text) {
                  const bool is_otsu = text == "otsu";
                  options_.threshold_mode =
                      is_otsu ? FOVEAL_THRESHOLD_OTSU : FOVEAL_THRESHOLD_FIXED;
                  if (!is_otsu) options_.threshold = parse_number<double>(text);
                });
    options.exclude("--threshold", {"--q"});
    options.add_number("--connectivity", options_.connectivity, "4 or 8");
    add_filters(options, options_);
    options.add_number("--top-k", options_.top_k, "Patches, of the largest objects");
    options.add_number("--patch-size", options_.patch_size, "A patch's side in pixels");
    options.add_number("--extent", options_.extent,
                       "A patch's radius over its object's longer side");
    add_layout_option(options, layout_, "Of a .npy (default: by its shape)");
  }

  void prepare(const Device& device, Inputs& inputs) override {
    if (!weight_path_.empty()) {
      weight_ = as_floats(inputs.read_for_option(weight_path_));
      const std::vector<int64_t>& shape = weight_.shape;
      if ((shape.size() != 2 && (shape.size() != 4 || shape[0] != 1)) || weight_.size() == 0) {
        throw std::runtime_error(weight_path_ + ": its shape is " + support::shape_text(shape) +
                                 ", but must be [1, channels, height, width] or [height, width]");
      }
    }
    const Tensor pixel(device, Raster(support::kUint8, {1, 1}));
    foveal_spec spec;
    check(foveal_spot_query(pixel.get(), &options_, FOVEAL_OUTPUT_COUNT, &spec));
  }

  Result process(const Device& device, Raster contents, OutputFiles& outputs) const override {
    const Images images(std::move(contents), layout_);
    foveal_spot_options options = options_;
    options.layout = images.layout();
    options.max_components = likely_table_rows(images.height() * images.width());
    std::optional<Tensor> weights;
    if (!channel_weights_.empty())
      options.channel_weights = weights.emplace(device, mix_for(images.channels())).get();
    if (!weight_path_.empty())
      options.weight = weights.emplace(device, filter_for(images.channels())).get();
    Found found = find(device, Tensor(device, images.pixels()), options);

    if (!images.is_batch()) found.objects.count.shape.clear();
    outputs.add(".objects.csv", io::write_text, object_table(found.objects));
    outputs.add(".labels.tif", io::write_tiff, found.labels);
    for (int64_t index = 0; index < images.count(); ++index) {
      const Raster image = images.for_drawing(images.pixels(), index);
      const Shading shade(image);
      outputs.add(
          images.picture_suffix("overlay", index), io::write_png,
          draw_overlay(image, shade, found.labels.slice(index), found.chosen_bbox.slice(index)));
      outputs.add(images.picture_suffix("patches", index), io::write_png,
                  draw_patches(images.for_drawing(found.patches, index), shade));
    }
    return describe(images, found, options);
  }

 private:
  static void require_channels(int64_t channels, const std::string& option, int64_t given) {
    if (channels == given) return;
    throw std::runtime_error("it has " + counted(channels, "channel", "channels") + ", but " +
                             option + " is for " + std::to_string(given));
  }

  Raster mix_for(int64_t channels) const {
    require_channels(channels, "--channel-weights", channel_weights_.size());
    Raster mix(support::kFloat32, {channels});
    std::memcpy(mix.bytes.data(), channel_weights_.data(), mix.bytes.size());
    return mix;
  }

  // A plain kernel filters the mean of the channels.
  Raster filter_for(int64_t channels) const {
    const std::vector<int64_t>& shape = weight_.shape;
    if (shape.size() == 4) {
      require_channels(channels, "--weight", shape[1]);
      return weight_;
    }
    return weight_.strided({1, channels, shape[0], shape[1]}, {0, 0, shape[1], 1})
        .mapped<float>(support::kFloat32,
                       [&](auto tap) { return static_cast<float>(tap) / channels; });
  }

  foveal_spot_options options_{};
  std::vector<float> channel_weights_;
  std::string weight_path_;
  Raster weight_;
  int32_t layout_ = kLayoutByShape;
};

}  // namespace

std::unique_ptr<Operation> make_spot() { return std::make_unique<Spot>(); }

}  // namespace command
