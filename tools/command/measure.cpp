// foveal measure.
#include <algorithm>
#include <cmath>
#include <map>

#include "tools/command/io/files.h"
#include "tools/command/operation.h"
#include "tools/command/planes.h"
#include "tools/command/properties.h"

namespace command {
namespace {

constexpr const char* kMeasureSuffix = ".measure.csv";

// Other tools save labels as floats, or with ids that are far apart.
struct Renumbered {
  Raster labels;  // int32, from 1.
  Raster names;   // uint64: the labels that these stand for, in rising order.
};

template <typename Label>
uint64_t name_of_label(Label label) {
  bool is_valid = true;
  if constexpr (std::is_signed_v<Label>) is_valid = label >= 0;
  if constexpr (std::is_floating_point_v<Label>)
    is_valid &= label == std::floor(label) && label < 0x1p64;
  if (is_valid) return static_cast<uint64_t>(label);
  throw std::runtime_error("it holds " + number_text(static_cast<double>(label)) +
                           ", but labels must be whole numbers, and 0 for the background");
}

Renumbered renumber(const Raster& image) {
  std::map<uint64_t, int32_t> numbers{{0, 0}};
  Raster labels(foveal::dtype_of<int32_t>(), image.shape);
  image.with_elements([&](const auto* pixels) {
    const auto starts_run = [&](size_t i) { return i == 0 || pixels[i] != pixels[i - 1]; };
    for (size_t i = 0; i < image.size(); ++i) {
      if (starts_run(i)) numbers.try_emplace(name_of_label(pixels[i]));
    }
    int32_t next = 0;
    for (auto& entry : numbers) entry.second = next++;
    auto* out = labels.as<int32_t>();
    for (size_t i = 0; i < image.size(); ++i)
      out[i] = starts_run(i) ? numbers[name_of_label(pixels[i])] : out[i - 1];
  });
  Raster names(foveal::dtype_of<uint64_t>(), {static_cast<int64_t>(numbers.size()) - 1});
  std::transform(std::next(numbers.begin()), numbers.end(), names.as<uint64_t>(),
                 [](const auto& entry) { return entry.first; });
  return {std::move(labels), std::move(names)};
}

class Measure : public Operation {
 public:
  void add_options(Options& options) override {
    options.set_examples({"foveal measure masks.tif -o found --intensity coins.png",
                          "foveal measure stack.tif -o found --ndim 3 --spacing 2x0.5x0.5"});
    intensity_.add_options(options);
    properties_.add_options(options, "all");
    options.add("--ndim", "2|3",
                "2 for an image or a batch, 3 for a volume (default for an image: 2)",
                [this](const std::string& text) { ndim_ = parse_number<int32_t>(text); });
  }

  void prepare(Context& context, Inputs& inputs) override {
    options_.ndim = ndim_.value_or(2);
    require_within("--ndim", options_.ndim, 2, 3);
    intensity_.read(inputs);
    properties_.write_spacing(options_.spacing, options_.ndim);
    columns_ = properties_.columns(intensity_.is_given(), options_.ndim, true);
    const Raster pixel(io::kUint8, std::vector<int64_t>(options_.ndim, 1));
    const Tensor any = lend(context, pixel);
    foveal::MeasureOptions options = options_;
    options.max_label = 0;
    options.intensity = intensity_.is_given() ? any.get() : nullptr;
    for (const int32_t column : all_columns())
      check_result(foveal_measure_query, any.get(), &options, column);
  }

  bool wants_classes() const override { return true; }

  Result process(Context& context, Input& input, OutputFiles& outputs) const override {
    if (!ndim_ && input.may_be_volume()) {
      throw std::runtime_error("it is a stack, of shape " + io::shape_text(input.shape()) +
                               "; pass --ndim 3 for a volume, or --ndim 2 for a batch");
    }
    Raster labels = one_channel(input.arrange(options_.ndim, FOVEAL_GREY), "--channel");
    Raster intensity;
    if (intensity_.is_given())
      intensity = intensity_.values_for(input, options_.ndim, labels.shape.size());
    if (intensity_.is_given() && intensity.shape != labels.shape) {
      throw std::runtime_error("its shape is " + io::shape_text(labels.shape) +
                               ", but the intensity's is " + io::shape_text(intensity.shape));
    }
    outputs.claim("measure", {kMeasureSuffix});

    const auto space = labels.shape.end() - options_.ndim;
    const bool is_batch = space != labels.shape.begin();
    std::vector<int64_t> shape{io::element_count({labels.shape.begin(), space})};
    shape.insert(shape.end(), space, labels.shape.end());
    labels.shape = shape;
    if (intensity_.is_given()) intensity.shape = shape;

    std::string table;
    Result result;
    int64_t total = 0;
    for (int64_t index = 0; index < shape[0]; ++index) {
      const Objects objects = measure_one(
          context, labels.slice(index), intensity_.is_given() ? intensity.slice(index) : Raster());
      if (index == 0) table = table_header(objects, is_batch);
      table += table_rows(objects, is_batch ? std::optional(index) : std::nullopt);
      total += objects.total();
      result.fields.push_back({"/images/-/count", objects.total()});
    }
    outputs.add(kMeasureSuffix, io::write_text, table);
    result.fields.insert(result.fields.begin(), {"/count", total});
    result.text = counted(total, "object", "objects") +
                  (is_batch ? " in " + counted(shape[0], "image", "images") : "");
    return result;
  }

 private:
  foveal::Outputs all_columns() const {
    foveal::Outputs all = columns_;
    all.insert(all.end(), {FOVEAL_OUTPUT_AREA, FOVEAL_OUTPUT_CENTROID, FOVEAL_OUTPUT_BBOX});
    return all;
  }

  Objects measure_one(Context& context, const Raster& image, const Raster& intensity) const {
    Renumbered dense = renumber(image);
    const Tensor light = intensity_.is_given() ? lend(context, intensity) : Tensor();
    foveal::MeasureOptions options = options_;
    options.max_label = dense.names.shape[0];
    options.intensity = light.get();
    const foveal::Properties found =
        foveal::measure(context, lend(context, dense.labels), options, all_columns());
    Raster count(foveal::dtype_of<int32_t>(), {});
    *count.as<int32_t>() = static_cast<int32_t>(options.max_label);
    return {std::move(count),
            download(context, found.area),
            download(context, found.centroid),
            download(context, found.bbox),
            std::move(dense.names),
            download_columns(context, found, columns_)};
  }

  foveal::MeasureOptions options_;
  std::optional<int32_t> ndim_;
  IntensityFile intensity_;
  PropertyOptions properties_;
  foveal::Outputs columns_;
};

}  // namespace

std::unique_ptr<Operation> make_measure() { return std::make_unique<Measure>(); }

}  // namespace command
