// foveal label.
#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <limits>
#include <numeric>
#include <optional>
#include <utility>

#include "runtime/ops/label/options.h"
#include "tools/command/io/files.h"
#include "tools/command/object_table.h"
#include "tools/command/operation.h"
#include "tools/command/planes.h"

namespace command {
namespace {

// For an image of 64-bit integers, whose threshold a double may not hold. Otherwise absent.
Tensor whole_threshold(Context& context, const Raster& image, long double threshold) {
  const auto as = [&](auto whole) {
    using Limits = std::numeric_limits<decltype(whole)>;
    if (!(threshold >= Limits::min() && threshold <= Limits::max())) return Tensor();
    whole = static_cast<decltype(whole)>(std::floor(threshold));
    return context.upload(&whole, {});
  };
  if (image.has_type(foveal::dtype_of<uint64_t>())) return as(uint64_t{});
  if (!image.has_type(foveal::dtype_of<int64_t>())) return {};
  const double below_all = -INFINITY;  // As a double, the threshold may round up to the least.
  return threshold < INT64_MIN ? context.upload(&below_all, {}) : as(int64_t{});
}

// For one clean-up, which spends the threshold.
foveal_cleanup_options cleanup_options(int32_t connectivity, foveal_label_options& label) {
  foveal::CleanupOptions options;
  options.connectivity = connectivity;
  options.use_threshold = std::exchange(label.use_threshold, 0);
  options.threshold = label.threshold;
  options.thresholds = std::exchange(label.thresholds, nullptr);
  options.multivalue = label.multivalue;
  return options;
}

// The background's connectivity, so that neither it nor the foreground leaks through the other.
int32_t opposite(int32_t connectivity) {
  if (connectivity == 4 || connectivity == 8) return 12 - connectivity;
  return connectivity == 6 ? 26 : 6;
}

// Labels a second time only if the table proves too short.
std::pair<Raster, Objects> label_objects(Context& context, const Tensor& image,
                                         foveal_label_options options) {
  const foveal::Shape& shape = image.shape();
  const size_t batch_axes =
      check_result(foveal_label_query, image.get(), &options, FOVEAL_OUTPUT_COUNT).size();
  options.max_components = likely_table_rows(
      std::accumulate(shape.begin() + batch_axes, shape.end(), int64_t{1}, std::multiplies()));
  foveal::Outputs wanted{FOVEAL_OUTPUT_COUNT, FOVEAL_OUTPUT_AREA, FOVEAL_OUTPUT_CENTROID,
                         FOVEAL_OUTPUT_BBOX, FOVEAL_OUTPUT_FIRST};
  if (options.intensity != nullptr) {
    wanted.insert(wanted.end(), {FOVEAL_OUTPUT_INTENSITY_MIN, FOVEAL_OUTPUT_INTENSITY_MAX,
                                 FOVEAL_OUTPUT_INTENSITY_MEAN});
  }
  wanted.push_back(FOVEAL_OUTPUT_LABELS);
  foveal::Components found = foveal::label(context, image, options, wanted);
  const Tensor labels = found.labels;

  Objects objects;
  objects.count = download(context, found.count);
  if (const int32_t most = count_range(objects.count).second; most > options.max_components) {
    options.max_components = most;
    wanted.pop_back();
    found = foveal::label(context, image, options, wanted);
  }
  objects.area = download(context, found.area);
  objects.centroid = download(context, found.centroid);
  objects.bbox = download(context, found.bbox);
  if (options.compact == 0) {
    objects.names = download(context, found.first).mapped<int32_t>([](auto first) {
      return static_cast<int32_t>(first) + 1;
    });
  }
  if (options.intensity != nullptr) {
    objects.more = {{"intensity_min", download(context, found.intensity_min)},
                    {"intensity_max", download(context, found.intensity_max)},
                    {"intensity_mean", download(context, found.intensity_mean)}};
  }
  return {download(context, labels), std::move(objects)};
}

class Label : public Operation {
 public:
  void add_options(Options& options) override {
    options.set_examples(
        {"foveal label coins.png -o found --threshold 107 --fill-holes --min-area 100",
         "foveal label stack.tif -o found --connectivity 26"});
    options.add("--connectivity", "N",
                "4 or 8 for an image or a batch; 6, 18 or 26 for a volume (default for an image: " +
                    number_text(options_.connectivity) + ")",
                [this](const std::string& text) {
                  options_.connectivity = parse_number<int32_t>(text);
                  has_connectivity_ = true;
                });
    options.add("--threshold", "X", "Foreground is above this, not simply non-zero",
                [this](const std::string& text) {
                  options_.threshold = parse_number<double>(text);
                  options_.use_threshold = 1;
                  long_threshold_ = std::strtold(text.c_str(), nullptr);
                });
    options.add_flag("--fill-holes", "First fill the holes in objects",
                     [this] { fills_holes_ = true; });
    options.add("--keep-largest", "N", "Then keep only this many objects, of each value",
                [this](const std::string& text) { keep_largest_ = parse_number<int64_t>(text); });
    options.add_fields(options_);
    options.exclude("--multivalue", {"--threshold"});
    intensity_.add_options(options);
  }

  void prepare(Context& context, Inputs& inputs) override {
    const Tensor voxel = context.allocate(io::kUint8, {1, 1, 1});
    check_result(foveal_label_query, voxel.get(), &options_, FOVEAL_OUTPUT_COUNT);
    if (keep_largest_ && *keep_largest_ < 0) {
      throw std::runtime_error("--keep-largest is " + std::to_string(*keep_largest_) +
                               ", but must not be negative");
    }
    intensity_.read(inputs);
  }

  bool wants_classes() const override { return options_.multivalue != 0; }

  Result process(Context& context, Input& input, OutputFiles& outputs) const override {
    if (!has_connectivity_ && input.may_be_volume()) {
      throw std::runtime_error(
          "it is a stack, of shape " + io::shape_text(input.shape()) +
          "; pass --connectivity 6, 18 or 26 for a volume, or 4 or 8 for a batch");
    }
    const Raster contents = one_channel(input.arrange(spatial_axes(), FOVEAL_GREY), "--channel");
    outputs.claim(kObjectsResult, {kTableSuffix, kLabelsSuffix});

    foveal_label_options options = options_;
    const Tensor intensity =
        intensity_.is_given()
            ? upload(context, intensity_.values_for(input, spatial_axes(), contents.shape.size()))
            : Tensor();
    options.intensity = intensity.get();
    const Tensor threshold =
        options.use_threshold != 0 ? whole_threshold(context, contents, long_threshold_) : Tensor();
    options.thresholds = threshold.get();
    Tensor image = lend(context, contents);
    if (fills_holes_) {
      image = foveal::fill_holes(context, image, INT64_MAX,
                                 cleanup_options(opposite(options.connectivity), options));
    }
    if (keep_largest_) {
      image = foveal::keep_largest(context, image, *keep_largest_,
                                   cleanup_options(options.connectivity, options));
    }
    auto [labels, objects] = label_objects(context, image, options);

    outputs.add(kTableSuffix, io::write_text, object_table(objects));
    outputs.add(kLabelsSuffix, io::write_tiff, input.as_label_image(std::move(labels)));
    Result result{counted(objects.total(), "object", "objects"), {{"/count", objects.total()}}};
    if (!objects.count.shape.empty())
      result.text += " in " + counted(objects.count.size(), "image", "images");
    for (size_t index = 0; index < objects.count.size(); ++index)
      result.fields.push_back({"/images/-/count", objects.count.as<int32_t>()[index]});
    return result;
  }

 private:
  size_t spatial_axes() const {
    return options_.connectivity == 4 || options_.connectivity == 8 ? 2 : 3;
  }

  foveal_label_options options_ = foveal::LabelOptions();
  bool has_connectivity_ = false, fills_holes_ = false;
  long double long_threshold_ = 0;
  std::optional<int64_t> keep_largest_;
  IntensityFile intensity_;
};

}  // namespace

std::unique_ptr<Operation> make_label() { return std::make_unique<Label>(); }

}  // namespace command
