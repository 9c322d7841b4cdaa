// foveal foveate.
#include <cstring>

#include "runtime/ops/foveate/options.h"
#include "tools/command/images.h"
#include "tools/command/io/files.h"
#include "tools/command/operation.h"
#include "tools/command/pictures.h"

namespace command {
namespace {

constexpr int64_t kFields = 5;
constexpr double kDefaultSigma = 0.1;  // Of the shorter side.

using Gaze = std::array<float, kFields>;

template <typename Number>
void add_gaze_option(Options& options, const std::string& name, const std::string& value_name,
                     size_t most, std::vector<std::vector<Number>>& gazes,
                     const std::string& help) {
  options.add(name, value_name, help, [&gazes, most](const std::string& text) {
    const size_t given = gazes.emplace_back(parse_numbers<Number>(text)).size();
    if (given < 2 || given > most) {
      throw std::invalid_argument("\"" + text + "\" must be 2 to " + std::to_string(most) +
                                  " numbers, joined by commas");
    }
  });
  options.allow_repeats(name);
}

Gaze from_fractions(const std::vector<double>& given, int64_t height, int64_t width) {
  const double sigma = given.size() > 2 ? given[2] : kDefaultSigma;
  const double radius = given.size() > 3 ? given[3] : sigma;
  return foveal::gaze(height, width, given[0], given[1], sigma, radius);
}

// What is left out is as for the same gaze in fractions.
Gaze from_pixels(const std::vector<float>& given, int64_t height, int64_t width) {
  std::vector<double> fractions{0.5, 0.5};
  for (size_t i = 2; i < std::min<size_t>(given.size(), 4); ++i)
    fractions.push_back(given[i] / static_cast<double>(std::min(height, width)));
  Gaze gaze = from_fractions(fractions, height, width);
  std::copy(given.begin(), given.end(), gaze.begin());
  if (given.size() == 3) gaze[3] = gaze[2];
  return gaze;
}

// Where foveate looks: from pixels, fractions of the image, or a file.
class Gazes {
 public:
  void add_options(Options& options) {
    add_gaze_option(options, "--gaze", "X,Y[,SIGMA[,RADIUS[,LOD_SIGMA]]]", kFields, in_pixels_,
                    "In pixels; repeat it for more gazes (default: the centre)");
    add_gaze_option(options, "--gaze-fraction", "X,Y[,SIGMA[,RADIUS]]", kFields - 1, in_fractions_,
                    "Likewise, in fractions of the width, the height and the shorter side");
    options.add_text("--gaze-file", "FILE", path_,
                     "A .npy of [K, 5] in pixels, or for a batch [N, K, 5]");
    options.exclude("--gaze", {"--gaze-fraction", "--gaze-file"});
    options.exclude("--gaze-fraction", {"--gaze-file"});
  }

  void prepare(Inputs& inputs) {
    if (path_.empty()) {
      if (in_pixels_.empty() && in_fractions_.empty()) in_fractions_ = {{0.5, 0.5}};
      return;
    }
    from_file_ = as_floats(inputs.read_for_option(path_).values);
    const std::vector<int64_t>& shape = from_file_.shape;
    if (shape.empty() || shape.size() > 3 || shape.back() != kFields || from_file_.size() == 0) {
      throw std::runtime_error(path_ + ": its shape is " + io::shape_text(shape) +
                               ", but gazes are [5], [K, 5] or [N, K, 5], with at least one");
    }
  }

  // float32 [images, K, 5].
  Raster on(const Images& images) const {
    if (from_file_.shape.size() == 3) {
      if (from_file_.shape[0] == images.count()) return from_file_;
      throw std::runtime_error("it holds " + counted(images.count(), "image", "images") + ", but " +
                               path_ + " has gazes for " + std::to_string(from_file_.shape[0]));
    }
    const std::vector<float> numbers = of_one_image(images.height(), images.width());
    Raster gazes(io::kFloat32,
                 {images.count(), static_cast<int64_t>(numbers.size()) / kFields, kFields});
    for (int64_t index = 0; index < images.count(); ++index)
      std::memcpy(gazes.row(index), numbers.data(), gazes.row_bytes());
    return gazes;
  }

 private:
  std::vector<float> of_one_image(int64_t height, int64_t width) const {
    std::vector<float> numbers(from_file_.as<float>(), from_file_.as<float>() + from_file_.size());
    const auto add = [&](const Gaze& gaze) {
      numbers.insert(numbers.end(), gaze.begin(), gaze.end());
    };
    for (const auto& given : in_pixels_) add(from_pixels(given, height, width));
    for (const auto& given : in_fractions_) add(from_fractions(given, height, width));
    return numbers;
  }

  std::vector<std::vector<float>> in_pixels_;
  std::vector<std::vector<double>> in_fractions_;
  std::string path_;
  Raster from_file_{io::kFloat32, {0}};
};

void add_gazes(Json& fields, const std::string& pointer, const Raster& gazes) {
  for (int64_t i = 0; i < gazes.shape[0]; ++i) {
    const std::string entry = pointer + "/" + std::to_string(i);
    if (gazes.shape.size() == 1) {
      fields.push_back({entry, real_json(gazes.as<float>()[i])});
    } else {
      add_gazes(fields, entry, gazes.slice(i));
    }
  }
}

class Foveate : public Operation {
 public:
  void add_options(Options& options) override {
    options.set_examples(
        {"foveal foveate photo.png -o looks --gaze 170,115,40 --gaze 315,135,40",
         "foveal foveate photo.png -o looks --gaze-fraction 0.5,0.4,0.2 --patch-size 96x128"});
    gazes_.add_options(options);
    const auto side = field_of(&foveal_foveate_options::patch_height);
    options.add(
        "--patch-size", "N|HxW", "A patch's side, or its height and width",
        [this](const std::string& text) {
          const auto sides = parse_numbers<int32_t>(text, 'x');
          if (sides.size() > 2) throw std::invalid_argument("\"" + text + "\" has over two sides");
          options_.patch_height = sides.front();
          options_.patch_width = sides.back();
        },
        number_text(side.usual), side.lowest, side.highest);
    options.add_number("--levels", levels_, "Of the pyramid", 1, FOVEAL_MAX_LEVELS);
    options.add_fields(options_);
    add_layout_option(options, layout_, "Of an array with unnamed axes (default: by its shape)");
  }

  void prepare(Context& context, Inputs& inputs) override {
    require_within("--levels", levels_, 1, FOVEAL_MAX_LEVELS);
    gazes_.prepare(inputs);
    const Tensor pixel = context.allocate(io::kUint8, {1, 1});
    const Tensor gaze = context.allocate(io::kFloat32, {5});
    check_result(foveal_foveate_query, pixel.get(), 1, gaze.get(), &options_);
  }

  Result process(Context& context, Input& input, OutputFiles& outputs) const override {
    const Images images(input.arrange(2, layout_));
    std::vector<std::string> suffixes{".patches.npy"};
    images.add_picture_suffixes("patches", suffixes);
    outputs.claim("patches", suffixes);

    const Raster gazes = gazes_.on(images);
    Raster patches = sample(context, images, gazes);
    const std::optional<Images> stand_in = images.stand_in_for_patches();
    const Raster its_patches = stand_in ? sample(context, *stand_in, gazes) : Raster();
    for (int64_t index = 0; index < images.count(); ++index) {
      const Shading shade((stand_in ? *stand_in : images).pixels().slice(index));
      outputs.add(images.picture_suffix("patches", index), io::write_png,
                  draw_patches(shade(images.for_drawing(stand_in ? its_patches : patches, index))));
    }
    patches = images.with_axes_of_file(std::move(patches));
    outputs.add(".patches.npy", io::write_npy, patches);
    Result result = array_result(patches);
    add_gazes(result.fields, "/gazes", images.is_batch() ? gazes : gazes.slice(0));
    return result;
  }

 private:
  Raster sample(Context& context, const Images& images, const Raster& gazes) const {
    foveal_foveate_options options = options_;
    foveal::PyramidOptions building;
    building.layout = options.layout = images.layout();
    building.kind = options.kind;
    const Tensor pixels = lend(context, images.pixels());
    const foveal::Pyramid pyramid = foveal::pyramid(context, pixels, levels_, building);
    const Tensor points = upload(context, gazes);
    check_result(foveal_foveate_query, pyramid.levels[0].get(), 1, points.get(), &options);
    return download(context, foveal::foveate(context, pyramid, points, options));
  }

  foveal_foveate_options options_ = foveal::FoveateOptions();
  Gazes gazes_;
  int32_t levels_ = 6;
  int32_t layout_ = kLayoutByShape;
};

}  // namespace

std::unique_ptr<Operation> make_foveate() { return std::make_unique<Foveate>(); }

}  // namespace command
