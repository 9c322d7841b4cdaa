#include "tools/command/label.h"

#include <algorithm>
#include <iostream>
#include <optional>
#include <unordered_map>
#include <utility>

#include "tools/command/io/files.h"
#include "tools/command/object_table.h"
#include "tools/command/output_files.h"

namespace command {
namespace {

using support::Raster;
using support::Tensor;

void check_axes(const Raster& image, int32_t connectivity) {
  const size_t axes = image.shape.size();
  if (image.has_channels)
    throw std::runtime_error("it is in colour, but label takes one channel; try foveal spot");
  if (axes != 2 && axes != 3)
    throw std::runtime_error("it has " + std::to_string(axes) + " axes, but label takes 2 or 3");
  if (image.size() == 0) throw std::runtime_error("it has no pixels");
  if (axes == 3 && connectivity == 0) {
    throw std::runtime_error(
        "it has 3 axes; pass --connectivity 6, 18 or 26 for a volume, or 4 or 8 for a stack");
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

// Labels and counts first, so that the table can have the size it needs.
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
  check(foveal_label(device.context(), image.get(), &outputs, &options));
  Objects objects;
  objects.count = tensors[1].download();
  const auto* counts = objects.count.as<int32_t>();
  options.max_components = *std::max_element(counts, counts + objects.count.size());

  outputs.labels = nullptr;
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
  objects.area = tensors[2].download();
  objects.centroid = tensors[3].download();
  objects.bbox = tensors[4].download();
  if (options.compact == 0) objects.first = tensors[5].download();
  for (size_t i = 6; i < tensors.size(); ++i) objects.intensities.push_back(tensors[i].download());
  return {tensors[0].download(), objects};
}

void label_one(const Device& device, const LabelRequest& request, const foveal_tensor* intensity,
               const std::string& path) {
  foveal_label_options options = request.options;
  Raster contents = io::read_raster(path);
  check_axes(contents, options.connectivity);
  if (options.connectivity == 0) options.connectivity = 8;
  options.intensity = intensity;
  Tensor image(device, narrowed(std::move(contents), options));
  if (request.fill_holes)
    image = cleaned(device, foveal_fill_holes, image, INT64_MAX, opposite(options.connectivity),
                    options);
  if (request.keep_largest >= 0)
    image = cleaned(device, foveal_keep_largest, image, request.keep_largest, options.connectivity,
                    options);
  const std::pair<Raster, Objects> found = measure(device, image, options);

  const std::string stem = output_stem(request.files, path);
  OutputFiles files;
  files.add(stem + ".objects.csv",
            [&](const auto& to) { write_text(to, object_table(found.second)); });
  files.add(stem + ".labels.tif", [&](const auto& to) { io::write_tiff(to, found.first); });
  files.publish();
  const int64_t total = found.second.total();
  std::cout << path << ": " << total << (total == 1 ? " object" : " objects") << "\n  " << stem
            << ".{objects.csv,labels.tif}\n";
}

}  // namespace

bool run_label(const Device& device, const LabelRequest& request) {
  // Before any file is read, so that a bad option is reported once.
  foveal_label_options options = request.options;
  if (options.connectivity == 0) options.connectivity = 8;
  foveal_spec spec;
  check(foveal_label_query(one_pixel(3), &options, FOVEAL_OUTPUT_COUNT, &spec));

  std::optional<Tensor> intensity;
  if (!request.intensity.empty()) {
    intensity.emplace(device, as_image(read_option_file(request.intensity)));
  }
  return for_each_file(device, request.files, [&](const std::string& path) {
    label_one(device, request, intensity ? intensity->get() : nullptr, path);
  });
}

}  // namespace command
