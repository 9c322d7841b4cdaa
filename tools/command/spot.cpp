// foveal spot.
#include <cmath>
#include <sstream>

#include "runtime/ops/spot/options.h"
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
  Raster threshold, labels, chosen_bbox, gazes, patches;
  Raster score;  // Only if some image has no objects.
};

Found find(Context& context, const Tensor& input, foveal_spot_options options) {
  check_result(foveal_spot_query, input.get(), &options, FOVEAL_OUTPUT_PATCHES);
  foveal::Spots spots = foveal::spot(
      context, input, options,
      {FOVEAL_OUTPUT_SCORE, FOVEAL_OUTPUT_THRESHOLD, FOVEAL_OUTPUT_LABELS, FOVEAL_OUTPUT_COUNT,
       FOVEAL_OUTPUT_AREA, FOVEAL_OUTPUT_BBOX, FOVEAL_OUTPUT_CENTROID, FOVEAL_OUTPUT_CHOSEN_BBOX,
       FOVEAL_OUTPUT_GAZES, FOVEAL_OUTPUT_PATCHES});
  const auto host = [&](const Tensor& tensor) { return download(context, tensor); };
  const Raster counts = host(spots.count);
  const auto [fewest, most] = count_range(counts);
  if (most > options.max_components) {
    options.max_components = most;
    spots = {};
    return find(context, input, options);
  }
  return {{counts, host(spots.area), host(spots.centroid), host(spots.bbox), {}, {}},
          host(spots.threshold),
          host(spots.labels),
          host(spots.chosen_bbox),
          host(spots.gazes),
          host(spots.patches),
          fewest == 0 ? host(spots.score) : Raster()};
}

// The patches that spot would cut from other images with these gazes. Unused ones are NaN.
Raster look_again(Context& context, const Images& images, const Raster& gazes, int32_t side) {
  std::vector<float> numbers(gazes.as<float>(), gazes.as<float>() + gazes.size());
  std::replace(numbers.begin(), numbers.end(), 0.0F, NAN);  // Only an unused row has a zero.
  foveal::PyramidOptions building;
  foveal::FoveateOptions options;
  building.layout = options.layout = images.layout();
  options.patch_height = options.patch_width = side;
  const Tensor pixels = lend(context, images.pixels());
  const foveal::Pyramid pyramid = foveal::pyramid(context, pixels, foveal::kSpotLevels, building);
  const Tensor points = context.upload(numbers.data(), gazes.shape);
  return download(context, foveal::foveate(context, pyramid, points, options));
}

// Why nothing was found in one image.
template <typename Real>
std::string explain_none(const Raster& score, Real threshold, const foveal_spot_options& options) {
  const auto* begin = score.as<Real>();
  const auto* end = begin + score.size();
  const auto numbers = std::count_if(begin, end, [](Real value) { return !std::isnan(value); });
  if (numbers == 0) return "the whole score is NaN";
  Real highest = -INFINITY;
  for (const Real* value = begin; value != end; ++value) highest = std::fmax(highest, *value);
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

template <typename Real>
Result describe(const Images& images, const Found& found, const foveal_spot_options& options) {
  Result result;
  const int64_t total = found.objects.total();
  result.text = counted(total, "object", "objects");
  result.fields = {{"/count", total}};
  if (images.is_batch()) result.text += " in " + counted(images.count(), "image", "images");
  for (int64_t index = 0; index < images.count(); ++index) {
    const int32_t count = found.objects.count.as<int32_t>()[index];
    const Real threshold = found.threshold.as<Real>()[index];
    Json image{{"/count", count}, {"/threshold", real_json(threshold)}};
    if (!images.is_batch()) result.text += " above " + number_text(threshold);
    if (count == 0) {
      const std::string why = explain_none(found.score.slice(index), threshold, options);
      image.push_back({"/why_none", why});
      result.text += images.is_batch() ? "\n  none in image " + std::to_string(index) + ": " + why
                                       : " (" + why + ")";
    }
    nest(result.fields, "/images/" + std::to_string(index), image);
  }
  return result;
}

class Spot : public Operation {
 public:
  void add_options(Options& options) override {
    options.set_examples(
        {"foveal spot sky.jpg -o found --q 0.99 --min-area 20",
         "foveal spot coins.png -o found --background-sigma 30 --q 0.68 --min-area 100"});
    options.add_fields(options_);
    options.add_numbers("--channel-weights", channel_weights_,
                        "Sum the channels with these weights (default: their mean)");
    options.add_text("-w,--weight", "FILE", weight_path_,
                     "A .npy of [1, channels, height, width] or [height, width] to filter with, in "
                     "place of the sigmas and --channel-weights");
    options.exclude("--weight", {"--sigma", "--background-sigma", "--channel-weights"});
    const std::string otsu =
        field_of(&foveal_spot_options::threshold_mode).choices[FOVEAL_THRESHOLD_OTSU];
    options.add(
        "--threshold", "X|" + otsu, "In place of --q, cut at this score or by Otsu's method",
        [this, otsu](const std::string& text) {
          const bool is_otsu = text == otsu;
          options_.threshold_mode = is_otsu ? FOVEAL_THRESHOLD_OTSU : FOVEAL_THRESHOLD_FIXED;
          if (!is_otsu) options_.threshold = parse_number<double>(text);
        });
    options.exclude("--threshold", {"--q"});
    add_layout_option(options, layout_, "Of an array with unnamed axes (default: by its shape)");
  }

  void prepare(Context& context, Inputs& inputs) override {
    if (!weight_path_.empty()) {
      weight_ = inputs.read_for_option(weight_path_).values;
      const std::vector<int64_t>& shape = weight_.shape;
      if ((shape.size() != 2 && (shape.size() != 4 || shape[0] != 1)) || weight_.size() == 0) {
        throw std::runtime_error(weight_path_ + ": its shape is " + io::shape_text(shape) +
                                 ", but must be [1, channels, height, width] or [height, width]");
      }
    }
    const Tensor pixel = context.allocate(io::kUint8, {1, 1});
    check_result(foveal_spot_query, pixel.get(), &options_, FOVEAL_OUTPUT_COUNT);
  }

  Result process(Context& context, Input& input, OutputFiles& outputs) const override {
    const Images images(input.arrange(2, layout_));
    std::vector<std::string> suffixes{kTableSuffix, kLabelsSuffix};
    images.add_picture_suffixes("overlay", suffixes);
    images.add_picture_suffixes("patches", suffixes);
    outputs.claim(kObjectsResult, suffixes);

    foveal_spot_options options = options_;
    options.layout = images.layout();
    options.max_components = likely_table_rows(images.height() * images.width());
    Tensor weights;
    if (!channel_weights_.empty()) {
      require_channels(images.channels(), "--channel-weights", channel_weights_.size());
      weights = context.upload(channel_weights_.data(), {images.channels()});
      options.channel_weights = weights.get();
    } else if (!weight_path_.empty()) {
      weights = upload(context, filter_for(images.channels()));
      options.weight = weights.get();
    }
    Found found = find(context, lend(context, images.pixels()), options);

    if (!images.is_batch()) found.objects.count.shape.clear();
    outputs.add(kTableSuffix, io::write_text, object_table(found.objects));
    outputs.add(kLabelsSuffix, io::write_tiff, input.as_label_image(found.labels));
    const std::optional<Images> stand_in = images.stand_in_for_patches();
    if (stand_in) found.patches = look_again(context, *stand_in, found.gazes, options.patch_size);
    for (int64_t index = 0; index < images.count(); ++index) {
      const Raster image = images.for_drawing(images.pixels(), index);
      const Shading shade(image);
      outputs.add(
          images.picture_suffix("overlay", index), io::write_png,
          draw_overlay(shade(image), found.labels.slice(index), found.chosen_bbox.slice(index)));
      const Shading shade_patches = stand_in ? Shading(stand_in->pixels().slice(index)) : shade;
      outputs.add(images.picture_suffix("patches", index), io::write_png,
                  draw_patches(shade_patches(images.for_drawing(found.patches, index))));
    }
    return found.threshold.has_type(io::kFloat32) ? describe<float>(images, found, options)
                                                  : describe<double>(images, found, options);
  }

 private:
  static void require_channels(int64_t channels, const std::string& option, int64_t given) {
    if (channels == given) return;
    throw std::runtime_error("it has " + counted(channels, "channel", "channels") + ", but " +
                             option + " is for " + std::to_string(given));
  }

  // A plain kernel filters the mean of the channels.
  Raster filter_for(int64_t channels) const {
    const std::vector<int64_t>& shape = weight_.shape;
    if (shape.size() == 4) {
      require_channels(channels, "--weight", shape[1]);
      return weight_;
    }
    return weight_.strided({1, channels, shape[0], shape[1]}, {0, 0, shape[1], 1})
        .mapped<double>([&](auto tap) { return static_cast<double>(tap) / channels; });
  }

  foveal_spot_options options_ = foveal::SpotOptions();
  std::vector<double> channel_weights_;
  std::string weight_path_;
  Raster weight_;
  int32_t layout_ = kLayoutByShape;
};

}  // namespace

std::unique_ptr<Operation> make_spot() { return std::make_unique<Spot>(); }

}  // namespace command
