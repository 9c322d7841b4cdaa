// One object's columns, from its pixels and in long double.
#pragma once

#include <gtest/gtest.h>

#include <map>
#include <set>

#include "tests/support/numbers.h"

namespace reference {

using Reals = std::vector<long double>;

struct Column {
  int32_t constant;
  const foveal_tensor* foveal_measure_outputs::* field;
};

#define COLUMN(name, constant) \
  Column { FOVEAL_OUTPUT_##constant, &foveal_measure_outputs::name }
inline constexpr std::array kColumns{
    COLUMN(area, AREA),
    COLUMN(bbox, BBOX),
    COLUMN(centroid, CENTROID),
    COLUMN(intensity_min, INTENSITY_MIN),
    COLUMN(intensity_max, INTENSITY_MAX),
    COLUMN(intensity_mean, INTENSITY_MEAN),
    COLUMN(intensity_std, INTENSITY_STD),
    COLUMN(intensity_sum, INTENSITY_SUM),
    COLUMN(centroid_weighted, CENTROID_WEIGHTED),
    COLUMN(axis_major_length, AXIS_MAJOR_LENGTH),
    COLUMN(axis_minor_length, AXIS_MINOR_LENGTH),
    COLUMN(equivalent_diameter_area, EQUIVALENT_DIAMETER_AREA),
    COLUMN(extent, EXTENT),
    COLUMN(eccentricity, ECCENTRICITY),
    COLUMN(orientation, ORIENTATION),
    COLUMN(perimeter_crofton, PERIMETER_CROFTON),
    COLUMN(euler_number, EULER_NUMBER),
};
#undef COLUMN

class Object {
 public:
  struct Expected {
    Reals values;
    long double tolerance = 0;
  };

  // By FOVEAL_OUTPUT_*. It is empty for an object without pixels.
  std::map<int32_t, Expected> columns;

  // `pixels` are flat indices into `shape`, and into an intensity that may be empty.
  Object(const std::vector<int64_t>& pixels, const Shape& shape, const Exact& intensity,
         const std::vector<double>& spacing)
      : spacing_(spacing), axes_(shape.size()), count_(pixels.size()) {
    if (pixels.empty()) return;
    for (int64_t flat : pixels) {
      Shape& place = places_.emplace_back(axes_);
      for (size_t axis = axes_; axis-- > 0; flat /= shape[axis]) place[axis] = flat % shape[axis];
    }
    add_size();
    add_axes();
    if (axes_ == 2) add_outline();
    if (!intensity.values.empty()) add_light(pixels, intensity);
  }

 private:
  static constexpr long double kPi = 3.141592653589793238462643383279502884L;

  void add(int32_t column, long double value, long double scale) {
    columns[column] = {{value}, 1e-12L * std::abs(scale)};
  }

  void add_size() {
    Reals box(2 * axes_), centre(axes_);
    long double area = count_, box_area = 1;
    for (size_t axis = 0; axis < axes_; ++axis) {
      box[axis] = INFINITY;
      for (const Shape& place : places_) {
        box[axis] = std::min<long double>(box[axis], place[axis]);
        box[axes_ + axis] = std::max<long double>(box[axes_ + axis], place[axis] + 1);
        centre[axis] += place[axis];
      }
      centre[axis] *= spacing_[axis] / count_;
      area *= spacing_[axis];
      box_area *= box[axes_ + axis] - box[axis];
      reach_ = std::max(reach_, box[axes_ + axis] * spacing_[axis]);
    }
    add(FOVEAL_OUTPUT_AREA, area, area);
    columns[FOVEAL_OUTPUT_BBOX] = {box};
    columns[FOVEAL_OUTPUT_CENTROID] = {centre, 1e-15L * reach_};
    add(FOVEAL_OUTPUT_EXTENT, count_ / box_area, 1);
    const long double diameter = std::pow(2 * axes_ * area / kPi, 1.0L / axes_);
    add(FOVEAL_OUTPUT_EQUIVALENT_DIAMETER_AREA, diameter, diameter);
  }

  // The sums are whole numbers, and so exact.
  long double covariance(size_t a, size_t b) const {
    long double both = 0, one = 0, other = 0;
    for (const Shape& place : places_) {
      const int64_t along_a = place[a] - places_[0][a], along_b = place[b] - places_[0][b];
      both += along_a * along_b;
      one += along_a;
      other += along_b;
    }
    return (both * count_ - one * other) / count_ / count_ * spacing_[a] * spacing_[b];
  }

  // The least x at which x times the identity, less the matrix, is positive definite.
  static long double top_eigenvalue(const std::array<Reals, 3>& matrix, size_t axes,
                                    long double bound) {
    long double low = -bound, high = bound;
    for (int step = 0; step < 80; ++step) {
      const long double middle = (low + high) / 2;
      std::array<Reals, 3> rest = matrix;
      for (size_t i = 0; i < axes; ++i) rest.at(i)[i] -= middle;
      bool is_above = true;
      for (size_t i = 0; i < axes; ++i) {
        is_above = rest.at(i)[i] < 0;
        if (!is_above) break;
        for (size_t j = i + 1; j < axes; ++j) {
          for (size_t k = i + 1; k < axes; ++k)
            rest.at(j)[k] -= rest.at(j)[i] * rest.at(i)[k] / rest.at(i)[i];
        }
      }
      (is_above ? high : low) = middle;
    }
    return high;
  }

  void add_axes() {
    std::array<Reals, 3> matrix, negated;
    long double trace = 0;
    for (size_t a = 0; a < axes_; ++a) {
      for (size_t b = 0; b < axes_; ++b)
        negated.at(a).push_back(-matrix.at(a).emplace_back(covariance(a, b)));
      trace += matrix.at(a)[a];
    }
    const long double major = top_eigenvalue(matrix, axes_, trace),
                      minor = std::max(-top_eigenvalue(negated, axes_, trace), 0.0L);
    const auto length = [&](long double eigenvalue) {
      return std::sqrt((axes_ == 2 ? 16 : 20) * eigenvalue);
    };
    // A root makes more of an eigenvalue's rounding, the nearer that is to 0.
    const long double rounding = 1e-14L * trace;
    add(FOVEAL_OUTPUT_AXIS_MAJOR_LENGTH, length(major), length(major));
    columns[FOVEAL_OUTPUT_AXIS_MINOR_LENGTH] = {{length(minor)},
                                                length(minor + rounding) - length(minor)};
    if (axes_ == 3) return;
    const long double flatness = major > 0 ? std::max(1 - minor / major, 0.0L) : 0;
    columns[FOVEAL_OUTPUT_ECCENTRICITY] = {{std::sqrt(flatness)},
                                           std::sqrt(flatness + 1e-14L) - std::sqrt(flatness)};
    const long double lean = matrix[0][1],
                      taller = std::abs(matrix[0][0] - matrix[1][1]) > 1e-17L * trace
                                   ? matrix[0][0] - matrix[1][1]
                                   : 0;
    add(FOVEAL_OUTPUT_ORIENTATION,
        taller != 0 ? std::atan2(2 * lean, taller) / 2 : (lean > 0 ? kPi : -kPi) / 4, 100);
  }

  void add_outline() {
    const std::set<Shape> own(places_.begin(), places_.end());
    const auto lacks = [&](const Shape& place, int dy, int dx) {
      return own.count({place[0] + dy, place[1] + dx}) == 0;
    };
    long double straight = 0, diagonal = 0, windows = 0;
    for (const Shape& place : places_) {
      for (const auto& [dy, dx] : {std::pair{-1, -1}, {-1, 1}, {1, 1}, {1, -1}}) {
        const bool down = lacks(place, dy, 0), across = lacks(place, 0, dx),
                   corner = lacks(place, dy, dx);
        straight += (static_cast<int>(down) + static_cast<int>(across)) / 2.0L;
        diagonal += static_cast<int>(corner);
        // A window of 2 by 2 counts 1 with one pixel, -1 with three and -2 with a diagonal pair,
        // and each of its pixels comes here.
        const int pixels =
            4 - static_cast<int>(down) - static_cast<int>(across) - static_cast<int>(corner);
        windows += pixels == 1 ? 1 : pixels == 3 ? -1 / 3.0L : pixels == 2 && !corner ? -1 : 0;
      }
    }
    const long double perimeter = kPi / 8 * (straight + diagonal / std::sqrt(2.0L)) * spacing_[0];
    add(FOVEAL_OUTPUT_PERIMETER_CROFTON, perimeter, perimeter);
    add(FOVEAL_OUTPUT_EULER_NUMBER, std::round(windows / 4), 0);
  }

  void add_light(const std::vector<int64_t>& pixels, const Exact& intensity) {
    long double lowest = NAN, highest = NAN, sum = 0, present = 0, rises = 0, squares = 0;
    Reals centre(axes_);
    const auto for_each_value = [&](auto visit) {
      for (size_t i = 0; i < pixels.size(); ++i) {
        if (std::isfinite(intensity.values[pixels[i]]))
          visit(intensity.values[pixels[i]], places_[i]);
      }
    };
    for_each_value([&](long double value, const Shape& place) {
      lowest = std::fmin(lowest, value);
      highest = std::fmax(highest, value);
      sum += value;
      ++present;
      for (size_t axis = 0; axis < axes_; ++axis)
        centre[axis] += value * place[axis] * spacing_[axis];
    });
    for_each_value([&](long double value, const Shape& /*place*/) { rises += value - lowest; });
    for_each_value([&](long double value, const Shape& /*place*/) {
      squares += std::pow(value - lowest - rises / present, 2);
    });
    const long double largest = present > 0 ? std::max(-lowest, highest) : 0;
    for (long double& entry : centre) entry = sum != 0 ? entry / sum : NAN;
    add(FOVEAL_OUTPUT_INTENSITY_MIN, lowest, 0);
    add(FOVEAL_OUTPUT_INTENSITY_MAX, highest, 0);
    add(FOVEAL_OUTPUT_INTENSITY_SUM, sum, 1e-3L * largest * present);
    add(FOVEAL_OUTPUT_INTENSITY_MEAN, sum / present, 1e-3L * largest);
    add(FOVEAL_OUTPUT_INTENSITY_STD, std::sqrt(squares / present), highest - lowest);
    // The more of the sum cancels, the less it says of the place.
    const long double gain = sum != 0 ? largest * present / std::abs(sum) : 1;
    columns[FOVEAL_OUTPUT_CENTROID_WEIGHTED] = {
        centre, gain < 1e12 ? 1e-15L * reach_ * gain * gain : INFINITY};
  }

  std::vector<double> spacing_;
  size_t axes_;
  long double count_, reach_ = 0;
  std::vector<Shape> places_;
};

// The rows of one image's table.
inline std::vector<Object> measure(const Exact& labels, const Exact& intensity, int64_t rows,
                                   const std::vector<double>& spacing) {
  std::vector<std::vector<int64_t>> pixels(rows);
  for (int64_t i = 0; i < size_of(labels.shape); ++i) {
    if (labels.values[i] >= 1 && labels.values[i] <= rows)
      pixels[static_cast<size_t>(labels.values[i]) - 1].push_back(i);
  }
  std::vector<Object> objects;
  objects.reserve(rows);
  for (const auto& own : pixels) objects.emplace_back(own, labels.shape, intensity, spacing);
  return objects;
}

inline testing::AssertionResult column_matches(const Exact& actual, int32_t column,
                                               const std::vector<Object>& objects) {
  for (size_t row = 0; row < objects.size(); ++row) {
    const size_t width = actual.values.size() / objects.size();
    const auto [values, tolerance] = objects[row].columns.empty() ? Object::Expected{Reals(width)}
                                                                  : objects[row].columns.at(column);
    for (size_t i = 0; i < values.size(); ++i) {
      const long double found = actual.values.at(row * width + i);
      if (found == values[i] || std::abs(found - values[i]) <= tolerance || std::isinf(tolerance) ||
          (std::isnan(found) && std::isnan(values[i])))
        continue;
      return testing::AssertionFailure() << "column " << column << " of label " << row + 1 << " is "
                                         << found << ", expected " << values[i];
    }
  }
  return testing::AssertionSuccess();
}

}  // namespace reference
