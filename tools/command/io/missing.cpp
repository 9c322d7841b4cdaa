#include "tools/command/io/missing.h"

#include <cfloat>

namespace io {
namespace {

template <typename Element>
void replace_marker(Raster& values, Element marker, const ReadOptions& options) {
  auto* begin = values.as<Element>();
  auto* end = begin + values.size();
  if constexpr (std::is_floating_point_v<Element>) {
    std::replace(begin, end, marker, Element{NAN});
    // Some programs print the largest float32 with only six digits.
    if (std::abs(std::abs(marker) / FLT_MAX - 1) < 2e-6)
      std::replace(begin, end, std::copysign(Element{FLT_MAX}, marker), Element{NAN});
  } else if (options.wants_classes) {
    std::replace(begin, end, marker, Element{0});
  } else if (std::find(begin, end, marker) != end) {
    using Real = std::conditional_t<sizeof(Element) <= 2, float, double>;
    Raster reals(foveal::dtype_of<Real>(), values.shape);
    std::transform(begin, end, reals.as<Real>(),
                   [&](Element value) { return value == marker ? NAN : static_cast<Real>(value); });
    values = std::move(reals);
  }
}

}  // namespace

Raster without_marker(Raster values, Marker marker, const ReadOptions& options) {
  values.with_elements([&](const auto* first) {
    if (const auto element = as_element<std::decay_t<decltype(*first)>>(marker))
      replace_marker(values, *element, options);
  });
  return values;
}

Raster as_reals(Raster values) {
  if (values.dtype.code == FOVEAL_FLOAT) return values;
  if (values.dtype.bits <= 16) return as_floats(values);
  return values.mapped<double>([](auto value) { return static_cast<double>(value); });
}

}  // namespace io
