#include "tools/command/spot.h"

#include <algorithm>
#include <cmath>
#include <iostream>
#include <sstream>

#include "tools/command/io/files.h"
#include "tools/command/object_table.h"
#include "tools/command/output_files.h"
#include "tools/command/pictures.h"

namespace command {
namespace {

using support::Raster;
using support::Tensor;

struct Found {
  int32_t count = 0;
  Objects objects;
  Raster score, threshold, labels, chosen_bbox, patches;
};

Raster to_channels_last(Raster image, const std::string& layout) {
  if (image.shape.size() != 2 && image.shape.size() != 3) {
    throw std::runtime_error("it has " + std::to_string(image.shape.size()) +
                             " axes, but an image has 2, or 3 with channels");
  }
  if (image.size() == 0) throw std::runtime_error("it has no pixels");
  if (image.shape.size() == 2 || layout == "channels_last") return image;
  constexpr int64_t kMostChannels = 4;
  if (layout.empty() && image.shape[2] <= kMostChannels) return image;
  if (layout.empty() && image.shape[0] > kMostChannels) {
    throw std::runtime_error("its shape does not show the channel axis; pass --layout");
  }
  Raster moved(image.dtype, {image.shape[1], image.shape[2], image.shape[0]});
  const size_t element = image.dtype.bits / 8;
  const size_t pixels = image.shape[1] * image.shape[2];
  for (size_t i = 0; i < image.size(); ++i) {
    std::copy_n(&image.bytes[i * element], element,
                &moved.bytes[(i % pixels * image.shape[0] + i / pixels) * element]);
  }
  return moved;
}

Found find(const Device& device, const Raster& image, foveal_spot_options options) {
  const Tensor input(device, image);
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
  const int32_t found = *count.download().as<int32_t>();
  if (found > options.max_components) {
    options.max_components = found;
    return find(device, image, options);
  }
  return {found,
          {count.download(), area.download(), centroid.download(), bbox.download(), {}, {}},
          found == 0 ? score.download() : Raster(),
          threshold.download(),
          labels.download(),
          chosen_bbox.download(),
          patches.download()};
}

// Why nothing was found.
std::string explain_none(const Found& found, const foveal_spot_options& options) {
  const float threshold = found.threshold.value(0);
  const auto* score = found.score.as<float>();
  if (std::isnan(threshold)) return "the whole score is NaN";
  if (std::any_of(score, score + found.score.size(),
                  [&](float value) { return value > threshold; })) {
    return "the area and border options removed them all";
  }
  std::ostringstream text;
  text << "more than " << 100 * (1 - options.q)
       << "% of the image is saturated, so nothing is above the threshold; lower --q";
  return text.str();
}

void spot_one(const Device& device, const SpotRequest& request, const std::string& path) {
  const Raster image = to_channels_last(as_image(io::read_raster(path)), request.layout);
  foveal_spot_options options = request.options;
  options.layout = FOVEAL_CHANNELS_LAST;
  options.max_components += image.shape[0] * image.shape[1] / 256;
  const Found found = find(device, image, options);

  const Shading shade(image);
  const std::string stem = output_stem(request.files, path);
  OutputFiles files;
  files.add(stem + ".objects.csv",
            [&](const auto& to) { write_text(to, object_table(found.objects)); });
  files.add(stem + ".labels.tif", [&](const auto& to) { io::write_tiff(to, found.labels); });
  files.add(stem + ".overlay.png", [&](const auto& to) {
    io::write_png(to, draw_overlay(image, shade, found.labels, found.chosen_bbox));
  });
  files.add(stem + ".patches.png",
            [&](const auto& to) { io::write_png(to, draw_patches(found.patches, shade)); });
  files.publish();

  std::cout << path << ": " << found.count << (found.count == 1 ? " object" : " objects")
            << " above " << found.threshold.value(0);
  if (found.count == 0) std::cout << " (" << explain_none(found, options) << ")";
  std::cout << "\n  " << stem << ".{objects.csv,labels.tif,overlay.png,patches.png}\n";
}

}  // namespace

bool run_spot(const Device& device, const SpotRequest& request) {
  // Before any file is read, so that a bad option is reported once.
  foveal_spec spec;
  check(foveal_spot_query(one_pixel(2), &request.options, FOVEAL_OUTPUT_COUNT, &spec));
  return for_each_file(device, request.files,
                       [&](const std::string& path) { spot_one(device, request, path); });
}

}  // namespace command
