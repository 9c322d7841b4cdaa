// foveal label.
#include <algorithm>
#include <optional>
#include <unordered_map>
#include <utility>

#include "tools/command/io/files.h"
#include "tools/command/object_table.h"
#include "tools/command/operation.h"

namespace command {
namespace {

// A mask is often saved with three equal channels.
Raster one_channel(Raster image) {
  if (!image.has_channels) return image;
  const int64_t channels = image.shape.back();
  const int64_t element = image.dtype.bits / 8;
  for (auto pixel = image.bytes.begin(); pixel != image.bytes.end(); pixel += channels * element) {
    if (!std::equal(pixel + element, pixel + channels * element, pixel))
      throw std::runtime_error("it is in colour, but label takes one channel; try foveal spot");
  }
  Raster grey = image.strided({static_cast<int64_t>(image.size()) / channels}, {channels});
  grey.shape.assign(image.shape.begin(), image.shape.end() - 1);
  grey.has_pages = image.has_pages;
  return grey;
}

void check_axes(const Raster& image, bool has_connectivity) {
  const size_t axes = image.shape.size();
  if (axes != 2 && axes != 3) {
    throw std::runtime_error("its shape is " + support::shape_text(image.shape) +
                             ", but label takes 2 or 3 axes");
  }
  if (image.size() == 0) throw std::runtime_error("it has no pixels");
  if (axes == 3 && !has_connectivity) {
    throw std::runtime_error(
        "it has " + (image.has_pages ? std::to_string(image.shape[0]) + " pages" : "3 axes") +
        "; pass --connectivity 6, 18 or 26 for a volume, or 4 or 8 for a batch");
  }
}

// In a type that the library takes, with the same pixels joining.
Raster narrowed(Raster image, foveal_label_options& options) {
  if (image.dtype.bits != 64 && !image.has_type({FOVEAL_INT, 8, 1})) return image;
  if (options.multivalue != 0) {
    if (image.dtype.code == FOVEAL_FLOAT)
      throw std::runtime_error("it holds floats, but --multivalue needs integers");
    std::unordered_map<int64_t, int32_t> codes{{0, 0}};
    return image.mapped<int32_t>(support::kInt32, [&](auto value) {
      return codes.emplace(static_cast<int64_t>(value), static_cast<int32_t>(codes.size()))
          .first->second;
    });
  }
  const bool cuts = std::exchange(options.use_threshold, 0) != 0;
  return image.mapped<uint8_t>(support::kUint8, [&](long double value) {
    return cuts ? value > options.threshold : value < 0 || value > 0;
  });
}

// Applies one clean-up. The threshold is then spent.
Tensor cleaned(const Device& device, decltype(&foveal_fill_holes) function, const Tensor& image,
               int64_t amount, int32_t connectivity, foveal_label_options& label) {
  foveal_cleanup_options options;
  check(foveal_cleanup_options_init(&options, sizeof options));
  options.connectivity = connectivity;
  options.use_threshold = std::exchange(label.use_threshold, 0);
  options.threshold = label.threshold;
  options.multivalue = label.multivalue;
  foveal_spec spec;
  check(foveal_cleanup_query(image.get(), &options, &spec));
  const Tensor result(device, spec);
  check(function(device.context(), image.get(), amount, result.get(), &options));
  return result;
}

// The background's connectivity, so that neither it nor the foreground leaks through the other.
int32_t opposite(int32_t connectivity) {
  if (connectivity == 4 || connectivity == 8) return 12 - connectivity;
  return connectivity == 6 ? 26 : 6;
}

// Labels a second time only if the table proves too short.
std::pair<Raster, Objects> measure(const Device& device, const Tensor& image,
                                   foveal_label_options options) {
  std::vector<Tensor> tensors;
  const auto output = [&](int32_t which) {
    foveal_spec spec;
    check(foveal_label_query(image.get(), &options, which, &spec));
    return tensors.emplace_back(device, spec).get();
  };
  foveal_label_outputs outputs;
  check(foveal_label_outputs_init(&outputs, sizeof outputs));
  outputs.labels = output(FOVEAL_OUTPUT_LABELS);
  outputs.count = output(FOVEAL_OUTPUT_COUNT);
  const auto label_with_table = [&](int64_t rows) {
    options.max_components = rows;
    tensors.erase(tensors.begin() + 2, tensors.end());
    outputs.area = output(FOVEAL_OUTPUT_AREA);
    outputs.centroid = output(FOVEAL_OUTPUT_CENTROID);
    outputs.bbox = output(FOVEAL_OUTPUT_BBOX);
    outputs.first = output(FOVEAL_OUTPUT_FIRST);
    if (options.intensity != nullptr) {
      outputs.intensity_min = output(FOVEAL_OUTPUT_INTENSITY_MIN);
      outputs.intensity_max = output(FOVEAL_OUTPUT_INTENSITY_MAX);
      outputs.intensity_mean = output(FOVEAL_OUTPUT_INTENSITY_MEAN);
    }
    check(foveal_label(device.context(), image.get(), &outputs, &options));
  };
  int64_t pixels = 1;
  for (int32_t axis = outputs.count->ndim; axis < image.get()->ndim; ++axis)
    pixels *= image.get()->shape[axis];
  label_with_table(likely_table_rows(pixels));

  Objects objects;
  objects.count = tensors[1].download();
  const auto* counts = objects.count.as<int32_t>();
  const int32_t most = *std::max_element(counts, counts + objects.count.size());
  if (most > options.max_components) {
    outputs.labels = nullptr;
    label_with_table(most);
  }
  objects.area = tensors[2].download();
  objects.centroid = tensors[3].download();
  objects.bbox = tensors[4].download();
  if (options.compact == 0) objects.first = tensors[5].download();
  for (size_t i = 6; i < tensors.size(); ++i) objects.intensities.push_back(tensors[i].download());
  return {tensors[0].download(), objects};
}

class Label : public Operation {
 public:
  Label() { check(foveal_label_options_init(&options_, sizeof options_)); }

  void add_options(Options& options) override {
    options.set_examples(
        {"foveal label coins.png -o found --threshold 107 --fill-holes --min-area 100",
         "foveal label stack.tif -o found --connectivity 26"});
    options.add(
        "--connectivity", "N",
        "4 or 8 for an image or a batch; 6, 18 or 26 for a volume (default for an image: 8)",
        [this](const std::string& text) {
          options_.connectivity = parse_number<int32_t>(text);
          has_connectivity_ = true;
        });
    options.add("--threshold", "X", "Foreground is above this, not simply non-zero",
                [this](const std::string& text) {
                  options_.threshold = parse_number<double>(text);
                  options_.use_threshold = 1;
                });
    options.add_flag("--multivalue", "Join only equal integers",
                     [this] { options_.multivalue = 1; });
    options.add_flag("--fill-holes", "First fill the holes in objects",
                     [this] { fills_holes_ = true; });
    options.exclude("--multivalue", {"--threshold", "--fill-holes"});
    options.add("--keep-largest", "N", "Then keep only this many objects, of each value",
                [this](const std::string& text) { keep_largest_ = parse_number<int64_t>(text); });
    add_filters(options, options_);
    options.add_flag("--no-compact", "Label by first pixel, not 1 to n",
                     [this] { options_.compact = 0; });
    options.add_text("--intensity", "FILE", intensity_path_,
                     "An image of the same shape, to measure in each object");
  }

  void prepare(const Device& device, Inputs& inputs) override {
    const Tensor voxel(device, Raster(support::kUint8, {1, 1, 1}));
    foveal_spec spec;
    check(foveal_label_query(voxel.get(), &options_, FOVEAL_OUTPUT_COUNT, &spec));
    if (keep_largest_ && *keep_largest_ < 0) {
      throw std::runtime_error("--keep-largest is " + std::to_string(*keep_largest_) +
                               ", but must not be negative");
    }
    if (!intensity_path_.empty()) intensity_ = as_image(inputs.read_for_option(intensity_path_));
  }

  // A class map's palette only makes it visible.
  bool wants_palette_indices() const override { return options_.multivalue != 0; }

  Result process(const Device& device, Raster contents, OutputFiles& outputs) const override {
    contents = one_channel(std::move(contents));
    check_axes(contents, has_connectivity_);
    foveal_label_options options = options_;
    std::optional<Tensor> intensity;
    if (intensity_) options.intensity = intensity.emplace(device, *intensity_).get();
    Tensor image(device, narrowed(std::move(contents), options));
    if (fills_holes_) {
      image = cleaned(device, foveal_fill_holes, image, INT64_MAX, opposite(options.connectivity),
                      options);
    }
    if (keep_largest_)
      image = cleaned(device, foveal_keep_largest, image, *keep_largest_, options.connectivity,
                      options);
    const auto [labels, objects] = measure(device, image, options);

    outputs.add(".objects.csv", io::write_text, object_table(objects));
    outputs.add(".labels.tif", io::write_tiff, labels);
    Result result{counted(objects.total(), "object", "objects"), {{"count", objects.total()}}};
    if (!objects.count.shape.empty())
      result.text += " in " + counted(objects.count.shape[0], "image", "images");
    for (size_t index = 0; index < objects.count.size(); ++index)
      result.fields["images"].push_back({{"count", objects.count.as<int32_t>()[index]}});
    return result;
  }

 private:
  foveal_label_options options_{};
  bool has_connectivity_ = false, fills_holes_ = false;
  std::optional<int64_t> keep_largest_;
  std::string intensity_path_;
  std::optional<Raster> intensity_;
};

}  // namespace

std::unique_ptr<Operation> make_label() { return std::make_unique<Label>(); }

}  // namespace command
