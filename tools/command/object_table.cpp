#include "tools/command/object_table.h"

#include <limits>
#include <numeric>
#include <sstream>

namespace command {
namespace {

// With the digits that bring the same value back.
void write_cells(std::ostream& text, const Raster& column, int64_t row, int64_t width,
                 const char* before = ",") {
  column.with_elements([&](const auto* values) {
    text.precision(std::numeric_limits<std::decay_t<decltype(*values)>>::max_digits10);
    for (int64_t i = 0; i < width; ++i) text << before << +values[row * width + i];
  });
}

int64_t width_of(const Objects& objects, const Raster& column) {
  return column.shape.size() > objects.area.shape.size() ? column.shape.back() : 1;
}

}  // namespace

int64_t Objects::total() const {
  return std::accumulate(count.as<int32_t>(), count.as<int32_t>() + count.size(), int64_t{0});
}

std::pair<int32_t, int32_t> count_range(const Raster& count) {
  const auto [fewest, most] =
      std::minmax_element(count.as<int32_t>(), count.as<int32_t>() + count.size());
  return {*fewest, *most};
}

std::string table_header(const Objects& objects, bool is_batch) {
  const bool is_volume = objects.centroid.shape.back() == 3;
  std::string text = is_batch ? "image,label,area," : "label,area,";
  text += is_volume ? "z,y,x,front,top,left,back,bottom,right" : "y,x,top,left,bottom,right";
  for (const auto& [name, values] : objects.more) {
    const int64_t width = width_of(objects, values);
    if (width == 1) text += "," + name;
    for (int64_t axis = 3 - width; width > 1 && axis < 3; ++axis)
      text += "," + name + "_" + "zyx"[axis];
  }
  return text + '\n';
}

std::string table_rows(const Objects& objects, std::optional<int64_t> first_image) {
  std::ostringstream text;
  for (size_t image = 0; image < objects.count.size(); ++image) {
    for (int32_t index = 0; index < objects.count.as<int32_t>()[image]; ++index) {
      const int64_t row = static_cast<int64_t>(image) * objects.area.shape.back() + index;
      const auto write = [&](const Raster& column) {
        write_cells(text, column, row, width_of(objects, column));
      };
      if (first_image) text << *first_image + image << ',';
      if (objects.names.bytes.empty()) {
        text << index + 1;
      } else {
        write_cells(text, objects.names, row, 1, "");
      }
      for (const Raster* column : {&objects.area, &objects.centroid, &objects.bbox}) write(*column);
      for (const Column& column : objects.more) write(column.values);
      text << '\n';
    }
  }
  return text.str();
}

std::string object_table(const Objects& objects) {
  const bool is_batch = !objects.count.shape.empty();
  return table_header(objects, is_batch) +
         table_rows(objects, is_batch ? std::optional<int64_t>(0) : std::nullopt);
}

}  // namespace command
