// foveal spot.
#include <cmath>

#include "runtime/ops/spot/options.h"
#include "tools/command/findings.h"
#include "tools/command/images.h"
#include "tools/command/io/files.h"
#include "tools/command/object_table.h"
#include "tools/command/operation.h"
#include "tools/command/pictures.h"
#include "tools/command/properties.h"

namespace command {
namespace {

// Each has the batch axis.
struct Found {
  Objects objects;
  Raster pixel_area;  // The table's may be scaled.
  Raster threshold, labels, chosen_bbox, gazes, patches;
  Raster score;  // Only if some image has no objects.
};

Found find(Context& context, const Tensor& input, foveal_spot_options options,
           const foveal::Outputs& columns) {
  const bool is_scaled = options.spacing[0] != FOVEAL_UNSET;
  foveal::Outputs properties = columns;
  if (is_scaled) properties.insert(properties.end(), {FOVEAL_OUTPUT_AREA, FOVEAL_OUTPUT_CENTROID});
  check_result(foveal_spot_query, input.get(), &options, FOVEAL_OUTPUT_PATCHES);
  foveal::Spots spots = foveal::spot(
      context, input, options,
      {FOVEAL_OUTPUT_SCORE, FOVEAL_OUTPUT_THRESHOLD, FOVEAL_OUTPUT_LABELS, FOVEAL_OUTPUT_COUNT,
       FOVEAL_OUTPUT_AREA, FOVEAL_OUTPUT_BBOX, FOVEAL_OUTPUT_CENTROID, FOVEAL_OUTPUT_CHOSEN_BBOX,
       FOVEAL_OUTPUT_GAZES, FOVEAL_OUTPUT_PATCHES},
      properties);
  const auto host = [&](const Tensor& tensor) { return download(context, tensor); };
  const Raster counts = host(spots.count);
  const auto [fewest, most] = count_range(counts);
  if (most > options.max_components) {
    options.max_components = most;
    spots = {};
    return find(context, input, options, columns);
  }
  return {{counts,
           host(is_scaled ? spots.properties.area : spots.area),
           host(is_scaled ? spots.properties.centroid : spots.centroid),
           host(spots.bbox),
           {},
           download_columns(context, spots.properties, columns)},
          host(spots.area),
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

// Pictures are named as for images, so a batch of volumes stands in as one of their projections.
Images projections_of(const Raster& volumes, const std::vector<int64_t>& batch, bool is_dark) {
  Raster all(volumes.dtype, {volumes.shape[0], volumes.shape[2], volumes.shape[3]});
  for (int64_t index = 0; index < volumes.shape[0]; ++index) {
    const Raster plane = projection_of(volumes.slice(index), is_dark);
    std::copy(plane.bytes.begin(), plane.bytes.end(), all.row(index));
  }
  split_batch(all, batch);
  return Images({std::move(all), batch, false, false});
}

class Spot : public Operation {
 public:
  void add_options(Options& options) override {
    options.set_examples({"foveal spot coins.png -o found --min-area 100",
                          "foveal spot sky.jpg -o found --background-size 64 --threshold noise",
                          "foveal spot coins.png -o found --split shape --properties all",
                          "foveal spot cells.tif -o found --channel 1 --connectivity 26"});
    options.add_per_axis("--sigma", sigma_,
                         "Blur before thresholding: one number, or one per axis");
    options.add_per_axis("--background-size", background_size_,
                         "Subtract the medians of cells of this size, to even the light");
    options.add_fields(options_);
    options.add_numbers("--channel-weights", channel_weights_,
                        "Sum the channels with these weights (default: their mean)");
    options.add_text("-w,--weight", "FILE", weight_path_,
                     "A .npy of [1, channels, height, width] or [height, width] to filter with, in "
                     "place of the blur, the background and --channel-weights");
    options.exclude("--weight",
                    {"--sigma", "--background-sigma", "--background-size", "--channel-weights"});
    options.add(
        "--threshold", "X|auto|otsu|noise", "Cut at this score, or where this method says",
        [this](const std::string& text) {
          options_.threshold_mode = threshold_method(text).value_or(FOVEAL_THRESHOLD_FIXED);
          if (options_.threshold_mode == FOVEAL_THRESHOLD_FIXED)
            options_.threshold = parse_number<double>(text);
        },
        foveal::kThresholdNames.at(options_.threshold_mode));
    options.add(
        "-q,--q", "X", "Instead, cut at this quantile of the score",
        [this](const std::string& text) { q_ = parse_number<double>(text); }, "", 0, 1);
    options.exclude("--threshold", {"--q"});
    options.add_choice("--split", split_, field_of(&foveal_spot_options::split).choices,
                       "Part objects that touch: round ones by shape, or at their peaks");
    options.add("--depth", "X", "More splits less (default: 0.75 pixels, or the score's noise)",
                [this](const std::string& text) { depth_ = parse_number<double>(text); });
    properties_.add_options(options, "none");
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
    set_sizes();
    const Tensor pixel = context.allocate(io::kUint8, {1, 1, 1});
    check_result(foveal_spot_query, pixel.get(), &options_, FOVEAL_OUTPUT_COUNT);
    columns_ = properties_.columns(true, takes_volumes() ? 3 : 2, false);
    for (const int32_t column : columns_)
      check_result(foveal_spot_query, pixel.get(), &options_, FOVEAL_OUTPUT_PROPERTIES + column);
  }

  Result process(Context& context, Input& input, OutputFiles& outputs) const override {
    return takes_volumes() ? in_volumes(context, input, outputs)
                           : in_images(context, input, outputs);
  }

 private:
  bool takes_volumes() const { return options_.connectivity != 4 && options_.connectivity != 8; }

  // The library takes -1 and 0 for what is not set.
  void set_sizes() {
    const size_t axes = takes_volumes() ? 3 : 2;
    const auto require = [](bool holds, const std::string& name, double value, const char* rule) {
      if (!holds)
        throw std::runtime_error(name + " is " + number_text(value) + ", but must be " + rule);
    };
    if (q_) require(*q_ != FOVEAL_UNSET, "q", *q_, "from 0 to 1");
    options_.q = q_.value_or(FOVEAL_UNSET);
    if (depth_) require(*depth_ != FOVEAL_UNSET, "depth", *depth_, "at least 0");
    options_.depth = depth_.value_or(FOVEAL_UNSET);
    options_.split = split_;
    properties_.write_spacing(options_.spacing, axes);
    for (size_t axis = 0; axis < axes; ++axis) {
      const double sigma = options_.sigmas[axis] = for_each_axis("--sigma", sigma_, axes)[axis];
      require(sigma != FOVEAL_UNSET, "sigma", sigma, "at least 0");
      if (background_size_.empty()) continue;
      options_.background_size[axis] =
          for_each_axis("--background-size", background_size_, axes)[axis];
      require(options_.background_size[axis] != 0, "background_size", 0, "at least 1");
    }
  }

  Result in_images(Context& context, Input& input, OutputFiles& outputs) const {
    const bool has_weights = !channel_weights_.empty() || !weight_path_.empty();
    if (layout_ == kLayoutByShape && !has_weights && input.may_be_frames_or_channels()) {
      throw std::runtime_error(
          "its shape " + io::shape_text(input.shape()) +
          " may be frames or channels; pass --layout grey for a batch of grey images, --layout "
          "channels_first for one image, or --connectivity 26 for a volume");
    }
    const Images images(input.arrange(2, layout_));
    std::vector<std::string> suffixes{kTableSuffix, kLabelsSuffix};
    images.add_picture_suffixes("overlay", suffixes);
    images.add_picture_suffixes("patches", suffixes);
    outputs.claim(kObjectsResult, suffixes);

    foveal_spot_options options = options_;
    options.layout = images.layout();
    options.max_components = likely_table_rows(images.height() * images.width());
    Tensor weights;
    const bool ends_in_four = images.channels() == 4 && images.layout() == FOVEAL_CHANNELS_LAST;
    if (!weight_path_.empty()) {
      const bool has_alpha = ends_in_four && input.may_have_alpha();
      weights = upload(context, filter_for(images.channels(), has_alpha));
      options.weight = weights.get();
    } else if (!channel_weights_.empty() || (ends_in_four && !input.may_have_alpha())) {
      weights = context.upload(weights_for(images.channels()).data(), {images.channels()});
      options.channel_weights = weights.get();
    }
    Found found = find(context, lend(context, images.pixels()), options, columns_);

    Result result = report(found, images.is_batch(), input, outputs);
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
    return result;
  }

  Result in_volumes(Context& context, Input& input, OutputFiles& outputs) const {
    if (!weight_path_.empty()) throw std::runtime_error("--weight is for images, not volumes");
    Arranged arranged = input.arrange(3, layout_ == kLayoutByShape ? FOVEAL_GREY : layout_);
    if (arranged.values.size() == 0) throw std::runtime_error("it has no pixels");
    arranged.merge_batch();
    const Raster volumes = mixed(context, arranged);
    const Images views = projections_of(volumes, arranged.batch, options_.dark != 0);
    std::vector<std::string> suffixes{kTableSuffix, kLabelsSuffix};
    views.add_picture_suffixes("overlay", suffixes);
    outputs.claim(kObjectsResult, suffixes);

    foveal_spot_options options = options_;
    options.max_components = likely_table_rows(volumes.strides()[0]);
    Found found = find(context, lend(context, volumes), options, columns_);
    for (int64_t index = 0; index < views.count(); ++index) {
      const Raster view = views.for_drawing(views.pixels(), index);
      outputs.add(views.picture_suffix("overlay", index), io::write_png,
                  draw_overlay(Shading(view)(view), projection_of(found.labels.slice(index)),
                               projected_boxes(found.chosen_bbox.slice(index))));
    }
    return report(found, views.is_batch(), input, outputs);
  }

  // Adds the table and the labels.
  Result report(Found& found, bool is_batch, const Input& input, OutputFiles& outputs) const {
    Result result = describe_findings({found.objects.count, found.pixel_area, found.threshold,
                                       std::move(found.score), found.labels.strides()[0]},
                                      is_batch, options_);
    if (!is_batch) found.objects.count.shape.clear();
    outputs.add(kTableSuffix, io::write_text, object_table(found.objects));
    outputs.add(kLabelsSuffix, io::write_tiff, input.as_label_image(found.labels));
    return result;
  }

  // (n, z, y, x). The library's volumes have no channels, so a convolution mixes them.
  Raster mixed(Context& context, Arranged& volumes) const {
    Raster& values = volumes.values;
    if (!volumes.has_channels && channel_weights_.empty()) return std::move(values);
    if (!volumes.has_channels) values.shape.insert(values.shape.begin() + 1, 1);
    foveal::ConvOptions options;
    options.layout = volumes.is_channels_last ? FOVEAL_CHANNELS_LAST : FOVEAL_CHANNELS_FIRST;
    const int axis = volumes.is_channels_last ? 4 : 1;
    const int64_t channels = values.shape[axis];
    const Tensor weights = context.upload(weights_for(channels).data(), {1, channels, 1, 1, 1});
    Raster mix =
        download(context, foveal::conv(context, lend(context, values), weights, {}, options));
    mix.shape.erase(mix.shape.begin() + axis);
    return mix;
  }

  std::vector<double> weights_for(int64_t channels) const {
    if (channel_weights_.empty()) return std::vector(channels, 1.0 / static_cast<double>(channels));
    require_channels(channels, "--channel-weights", channel_weights_.size());
    return channel_weights_;
  }

  static void require_channels(int64_t channels, const std::string& option, int64_t given) {
    if (channels == given) return;
    throw std::runtime_error("it has " + counted(channels, "channel", "channels") + ", but " +
                             option + " is for " + std::to_string(given));
  }

  // A plain kernel filters the mean of the channels, less any alpha.
  Raster filter_for(int64_t channels, bool has_alpha) const {
    const std::vector<int64_t>& shape = weight_.shape;
    if (shape.size() == 4) {
      require_channels(channels, "--weight", shape[1]);
      return weight_;
    }
    const int64_t used = channels - (has_alpha ? 1 : 0);
    Raster filter = weight_.strided({1, channels, shape[0], shape[1]}, {0, 0, shape[1], 1})
                        .mapped<double>([&](auto tap) { return static_cast<double>(tap) / used; });
    std::fill(filter.as<double>() + used * weight_.size(), filter.as<double>() + filter.size(), 0);
    return filter;
  }

  foveal_spot_options options_ = foveal::SpotOptions();
  std::vector<double> sigma_{options_.sigma}, channel_weights_;
  std::vector<int64_t> background_size_;
  std::optional<double> q_, depth_;
  int32_t split_ = FOVEAL_SPLIT_NONE;
  PropertyOptions properties_;
  foveal::Outputs columns_;
  std::string weight_path_;
  Raster weight_;
  int32_t layout_ = kLayoutByShape;
};

}  // namespace

std::unique_ptr<Operation> make_spot() { return std::make_unique<Spot>(); }

}  // namespace command
