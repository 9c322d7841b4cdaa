// foveal foveate.
#include "tools/command/gazes.h"
#include "tools/command/images.h"
#include "tools/command/io/files.h"
#include "tools/command/operation.h"
#include "tools/command/pictures.h"
#include "tools/support/pyramid.h"

namespace command {
namespace {

Json gazes_json(const Raster& gazes) {
  Json entries = Json::array();
  for (int64_t i = 0; i < gazes.shape[0]; ++i)
    entries.push_back(gazes.shape.size() == 1 ? float_json(gazes.value(i))
                                              : gazes_json(gazes.slice(i)));
  return entries;
}

class Foveate : public Operation {
 public:
  Foveate() { check(foveal_foveate_options_init(&options_, sizeof options_)); }

  void add_options(Options& options) override {
    options.set_examples(
        {"foveal foveate photo.png -o looks --gaze 170,115,40 --gaze 315,135,40",
         "foveal foveate photo.png -o looks --gaze-fraction 0.5,0.4,0.2 --patch-size 96x128"});
    gazes_.add_options(options);
    options.add(
        "--patch-size", "N|HxW", "A patch's side, or its height and width",
        [this](const std::string& text) {
          const auto sides = parse_numbers<int32_t>(text, 'x');
          if (sides.size() > 2) throw std::invalid_argument("\"" + text + "\" has over two sides");
          options_.patch_height = sides.front();
          options_.patch_width = sides.back();
        },
        number_text(options_.patch_height));
    options.add_number("--levels", levels_, "Of the pyramid, 1 to 8");
    options.add_choice("--kind", options_.kind, {"gaussian", "laplacian"}, "Of the pyramid");
    options.add_choice("--mode", options_.mode, {"warped", "patched"},
                       "Compress towards the rim, or fade between crops of two levels");
    add_layout_option(options, layout_, "Of a .npy and its patches (default: by its shape)");
  }

  void prepare(const Device& device, Inputs& inputs) override {
    if (levels_ < 1 || levels_ > FOVEAL_MAX_LEVELS) {
      throw std::runtime_error("--levels is " + std::to_string(levels_) +
                               ", but must be from 1 to " + std::to_string(FOVEAL_MAX_LEVELS));
    }
    gazes_.prepare(inputs);
    const Tensor pixel(device, Raster(support::kUint8, {1, 1}));
    const Tensor gaze(device, Raster(support::kFloat32, {5}));
    foveal_spec spec;
    check(foveal_foveate_query(pixel.get(), 1, gaze.get(), &options_, &spec));
  }

  Result process(const Device& device, Raster contents, OutputFiles& outputs) const override {
    const Images images(std::move(contents), layout_);
    const Raster gazes = gazes_.on(images);
    Raster patches = sample(device, images, gazes);
    for (int64_t index = 0; index < images.count(); ++index) {
      const Shading shade(images.pixels().slice(index));
      outputs.add(images.picture_suffix("patches", index), io::write_png,
                  draw_patches(images.for_drawing(patches, index), shade));
    }
    patches = images.with_axes_of_file(std::move(patches));
    outputs.add(".patches.npy", io::write_npy, patches);
    Result result = array_result(patches);
    result.fields["gazes"] = gazes_json(images.is_batch() ? gazes : gazes.slice(0));
    return result;
  }

 private:
  Raster sample(const Device& device, const Images& images, const Raster& gazes) const {
    foveal_pyramid_options building;
    check(foveal_pyramid_options_init(&building, sizeof building));
    building.layout = images.layout();
    building.kind = options_.kind;
    const support::Pyramid pyramid(device, Tensor(device, images.pixels()), levels_, building);
    const Tensor points(device, gazes);
    foveal_foveate_options options = options_;
    options.layout = images.layout();
    foveal_spec spec;
    check(foveal_foveate_query(pyramid.levels(), levels_, points.get(), &options, &spec));
    const Tensor patches(device, spec);
    pyramid.build();
    check(foveal_foveate(device.context(), pyramid.levels(), levels_, points.get(), patches.get(),
                         &options));
    return patches.download();
  }

  foveal_foveate_options options_{};
  Gazes gazes_;
  int32_t levels_ = 6;
  int32_t layout_ = kLayoutByShape;
};

}  // namespace

std::unique_ptr<Operation> make_foveate() { return std::make_unique<Foveate>(); }

}  // namespace command
