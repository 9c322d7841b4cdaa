#include "tools/command/properties.h"

#include <algorithm>
#include <sstream>

#include "runtime/ops/measure/options.h"

namespace command {
namespace {

// visit(its FOVEAL_OUTPUT_* constant, its name)
template <typename Visit>
void for_each_column(Visit visit) {
  foveal::for_each_field<foveal_measure_outputs>([&](const auto& field) {
    if (field.output >= 0 && field.output != FOVEAL_OUTPUT_LARGEST) visit(field.output, field.name);
  });
}

}  // namespace

void PropertyOptions::add_options(Options& options, const std::string& usual) {
  options.add("--properties", "NAME,...|all",
              "More columns, such as eccentricity or intensity_sum (default: " + usual + ")",
              [this](const std::string& text) {
                std::istringstream list(text);
                for (std::string name; std::getline(list, name, ',');) names_.push_back(name);
              });
  options.allow_repeats("--properties");
  options.add_per_axis(
      "--spacing", spacing_,
      "A pixel's size, for the table and for distances: one number, or one per axis");
}

void PropertyOptions::write_spacing(double (&spacing)[3], size_t axes) const {
  if (spacing_.empty()) return;
  const std::vector<double> sizes = for_each_axis("--spacing", spacing_, axes);
  // The library would take it for none.
  if (sizes[0] == FOVEAL_UNSET) throw std::runtime_error("spacing is -1, but must be above 0");
  std::copy(sizes.begin(), sizes.end(), spacing);
}

foveal::Outputs PropertyOptions::columns(bool has_intensity, size_t axes,
                                         bool all_by_default) const {
  const bool is_square = spacing_.empty() || spacing_.front() == spacing_.back();
  const auto applies = [&](int32_t column) {
    return foveal::lack_of(column, has_intensity, axes == 3, is_square) == nullptr;
  };
  foveal::Outputs wanted;
  for (const std::string& given :
       names_.empty() && all_by_default ? std::vector<std::string>{"all"} : names_) {
    bool is_known = false;
    std::string valid;
    for_each_column([&](int32_t column, const std::string& name) {
      if (applies(column)) valid += (valid.empty() ? "" : ", ") + name;
      if (given != name && (given != "all" || !applies(column))) return;
      is_known = true;
      const bool is_new = std::count(wanted.begin(), wanted.end(), column) == 0;
      if (is_new && column > FOVEAL_OUTPUT_CENTROID) wanted.push_back(column);
    });
    if (!is_known)
      throw std::runtime_error(
          ("\"" + given + "\" is no column; the columns here are ").append(valid));
  }
  return wanted;
}

std::vector<Column> download_columns(Context& context, const foveal::Properties& found,
                                     const foveal::Outputs& columns) {
  std::vector<Column> all;
  for (const int32_t wanted : columns) {
    for_each_column([&](int32_t column, const char* name) {
      if (column == wanted) all.push_back({name, download(context, found[column])});
    });
  }
  return all;
}

}  // namespace command
