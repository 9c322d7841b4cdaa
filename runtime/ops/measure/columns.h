// From what was gathered of an object to its row of the table.
#pragma once

#include <cmath>

#include "runtime/ops/measure/light.h"
#include "runtime/ops/measure/shape.h"

namespace foveal {

// Readies the other parts, once the box is whole.
FOVEAL_ANY_DEVICE inline void clear_row(const MeasureJob& job, int64_t row) {
  if (job.boxes[row].is_speck()) return;
  if (job.moments != nullptr) job.moments[row] = {};
  if (job.outlines != nullptr) job.outlines[row] = {};
  if (job.extremes != nullptr) job.extremes[row] = {};
  if (job.sums != nullptr) job.sums[row] = {};
}

class RowWriter {
 public:
  FOVEAL_ANY_DEVICE RowWriter(const MeasureJob& job, int64_t row)
      : job_(job), row_(row), tally_(job.boxes[row].tally), is_absent_(tally_.area == 0) {}

  FOVEAL_ANY_DEVICE void write() const {
    const bool is_speck = job_.boxes[row_].is_speck();
    const auto image = static_cast<int32_t>(job_.images > 1 ? row_ / job_.rows : 0);
    const int32_t z = is_absent_ ? 0 : tally_.low[0], y = is_absent_ ? 0 : tally_.low[1];
    const LabelRun run{image,
                       static_cast<int32_t>(row_ - job_.row_of(image, 0)),
                       z * job_.size.height + y,
                       z,
                       y,
                       tally_.high[2] - tally_.area,
                       tally_.high[2]};
    const auto whole = [&](auto* totals) {
      return is_speck ? std::remove_pointer_t<decltype(totals)>::of(job_, run) : totals[row_];
    };
    write_size();
    if (job_.moments != nullptr && job_.axes == 2) write_ellipse(whole(job_.moments));
    if (job_.moments != nullptr && job_.axes == 3) write_ellipsoid(whole(job_.moments));
    if (job_.outlines != nullptr) write_outline(whole(job_.outlines));
    if (job_.extremes == nullptr) return;
    const Extremes extremes = whole(job_.extremes);
    write_extremes(extremes);
    if (job_.sums != nullptr)
      write_sums(extremes, is_speck ? Sums::of(job_, run, extremes) : job_.sums[row_]);
  }

 private:
  static constexpr double kPi = 3.14159265358979323846;

  template <typename Value>
  FOVEAL_ANY_DEVICE void put(int32_t column, Value value, int entry = 0, int entries = 1) const {
    if (job_.wants(column))
      static_cast<Value*>(job_.columns[column])[row_ * entries + entry] = is_absent_ ? 0 : value;
  }

  // visit(the axis among z, y and x, its entry in a column)
  template <typename Visit>
  FOVEAL_ANY_DEVICE void for_each_axis(Visit visit) const {
    Tally::for_each_axis({0, nullptr, nullptr, nullptr, nullptr, job_.axes}, visit);
  }

  FOVEAL_ANY_DEVICE void write_size() const {
    const double pixels = is_absent_ ? 1 : tally_.area;
    double area = pixels;
    double box = 1;
    for_each_axis([&](int axis, int entry) {
      area *= job_.spacing[axis];
      box *= tally_.high[axis] - tally_.low[axis];
      put(FOVEAL_OUTPUT_BBOX, tally_.low[axis], entry, 2 * job_.axes);
      put(FOVEAL_OUTPUT_BBOX, tally_.high[axis], job_.axes + entry, 2 * job_.axes);
      put(FOVEAL_OUTPUT_CENTROID,
          static_cast<double>(tally_.sum[axis]) / pixels * job_.spacing[axis], entry, job_.axes);
    });
    if (job_.has_spacing) {
      put(FOVEAL_OUTPUT_AREA, area);
    } else {
      put(FOVEAL_OUTPUT_AREA, tally_.area);
    }
    put(FOVEAL_OUTPUT_EXTENT, pixels / box);
    if (job_.wants(FOVEAL_OUTPUT_EQUIVALENT_DIAMETER_AREA))
      put(FOVEAL_OUTPUT_EQUIVALENT_DIAMETER_AREA,
          job_.axes == 2 ? sqrt(4 * area / kPi) : cbrt(6 * area / kPi));
  }

  // The covariance of two axes in pixels, times the area's square. Only its conversion rounds.
  FOVEAL_ANY_DEVICE double scatter(const Moments& moments, int a, int b) const {
    return static_cast<double>(moments.sums[Moments::index_of(a, b)] * tally_.area -
                               Int128{tally_.sum[a]} * tally_.sum[b]);
  }
  FOVEAL_ANY_DEVICE double spaced(const Moments& moments, int a, int b) const {
    return scatter(moments, a, b) * (job_.spacing[a] * job_.spacing[b]);
  }
  FOVEAL_ANY_DEVICE double axis_length(double factor, double eigenvalue) const {
    return eigenvalue > 0 ? sqrt(factor * eigenvalue) / tally_.area : 0;
  }

  FOVEAL_ANY_DEVICE void write_ellipse(const Moments& moments) const {
    const double yy = spaced(moments, 1, 1), yx = spaced(moments, 1, 2), xx = spaced(moments, 2, 2);
    const double gap = sqrt((yy - xx) * (yy - xx) + 4 * yx * yx);
    const double major = (yy + xx + gap) / 2;
    // By the determinant, which is exactly 0 for a straight line.
    const double pixel = job_.spacing[1] * job_.spacing[2];
    const double product = (scatter(moments, 1, 1) * scatter(moments, 2, 2) -
                            scatter(moments, 1, 2) * scatter(moments, 1, 2)) *
                           (pixel * pixel);
    put(FOVEAL_OUTPUT_AXIS_MAJOR_LENGTH, axis_length(16, major));
    put(FOVEAL_OUTPUT_AXIS_MINOR_LENGTH,
        major > 0 ? axis_length(16, fmin(product / major, major)) : 0);
    put(FOVEAL_OUTPUT_ECCENTRICITY, major > 0 ? fmin(sqrt(gap / major), 1.0) : 0);
    if (!job_.wants(FOVEAL_OUTPUT_ORIENTATION)) return;
    put(FOVEAL_OUTPUT_ORIENTATION,
        yy != xx ? atan2(2 * yx, yy - xx) / 2 : (yx > 0 ? kPi : -kPi) / 4);
  }

  // One of Jacobi's rotations: `ab` becomes 0, and `ac` and `bc` turn with it.
  FOVEAL_ANY_DEVICE static void rotate(double& aa, double& bb, double& ab, double& ac, double& bc) {
    if (ab == 0) return;
    const double ratio = (bb - aa) / (2 * ab);
    const double tangent = copysign(1.0, ratio) / (fabs(ratio) + sqrt(ratio * ratio + 1));
    const double cosine = 1 / sqrt(tangent * tangent + 1);
    const double turned = cosine * (ac - tangent * bc);
    bc = cosine * (bc + tangent * ac);
    ac = turned;
    aa -= tangent * ab;
    bb += tangent * ab;
    ab = 0;
  }

  FOVEAL_ANY_DEVICE void write_ellipsoid(const Moments& moments) const {
    constexpr int kSweeps = 6;  // Each doubles the digits, at least.
    double zz = spaced(moments, 0, 0), yy = spaced(moments, 1, 1), xx = spaced(moments, 2, 2);
    double zy = spaced(moments, 0, 1), zx = spaced(moments, 0, 2), yx = spaced(moments, 1, 2);
    for (int sweep = 0; sweep < kSweeps; ++sweep) {
      rotate(zz, yy, zy, zx, yx);
      rotate(zz, xx, zx, zy, yx);
      rotate(yy, xx, yx, zy, zx);
    }
    put(FOVEAL_OUTPUT_AXIS_MAJOR_LENGTH, axis_length(20, fmax(zz, fmax(yy, xx))));
    put(FOVEAL_OUTPUT_AXIS_MINOR_LENGTH, axis_length(20, fmin(zz, fmin(yy, xx))));
  }

  FOVEAL_ANY_DEVICE void write_outline(const Outline& outline) const {
    // A pixel has four sides and four corners, and each pair hides two.
    const auto crossings = [&](uint32_t pairs) { return 4.0 * tally_.area - 2.0 * pairs; };
    const double length =
        crossings(outline.straight_pairs) + crossings(outline.diagonal_pairs) / sqrt(2.0);
    put(FOVEAL_OUTPUT_PERIMETER_CROFTON, kPi / 8 * length * job_.spacing[2]);
    put(FOVEAL_OUTPUT_EULER_NUMBER, outline.euler_number);
  }

  FOVEAL_ANY_DEVICE void write_extremes(const Extremes& found) const {
    const NumberBits numbers(job_.intensity);
    const int32_t size = job_.intensity.image.elements.size;
    const auto put_key = [&](int32_t column, uint64_t key) {
      const uint64_t bits =
          is_absent_ ? 0 : numbers.bits_of(found.count > 0 ? key : NumberBits::kNanKey);
      if (job_.widens) return put(column, static_cast<float>(bits >> (64 - 8 * size)));
      if (job_.wants(column))
        Elements<uint8_t>{static_cast<uint8_t*>(job_.columns[column]), size}.set(
            row_, bits >> (64 - 8 * size));
    };
    put_key(FOVEAL_OUTPUT_INTENSITY_MIN, found.lowest);
    put_key(FOVEAL_OUTPUT_INTENSITY_MAX, found.highest);
  }

  // Rounded once: a last bit stands for all that the division drops.
  FOVEAL_ANY_DEVICE static double mean_of(Int128 sum, int32_t count, int unit) {
    const Int128 magnitude = sum < 0 ? -sum : sum;
    if (magnitude >> 53 == 0 && unit == 0)
      return static_cast<double>(static_cast<int64_t>(sum)) / count;
    const auto high = static_cast<uint64_t>(magnitude >> 64);
    const int up =
        126 - (high != 0 ? 64 + bit_width(high) : bit_width(static_cast<uint64_t>(magnitude)));
    const Int128 quotient = (magnitude << up) / count;
    const double mean = ldexp(
        static_cast<double>(quotient | (quotient * count != magnitude << up ? 1 : 0)), unit - up);
    return sum < 0 ? -mean : mean;
  }

  // About the whole part of the mean, the sum of squares is an exact integer.
  FOVEAL_ANY_DEVICE static double deviation_of(const Sums& sums, int32_t count, int unit) {
    if (sums.rises == 0) return 0;
    const Int128 whole = sums.rises / count, rest = sums.rises - whole * count;
    const auto squares = static_cast<double>(sums.squared_rises - whole * (sums.rises + rest));
    return ldexp(sqrt(fmax(squares - static_cast<double>(rest * rest) / count, 0.0) / count), unit);
  }

  FOVEAL_ANY_DEVICE void write_sums(const Extremes& found, const Sums& sums) const {
    double sum = 0, mean = NAN, deviation = NAN;
    if (found.count > 0) {
      const FixedPoint numbers(job_.intensity, found);
      sum = ldexp(static_cast<double>(sums.values), numbers.unit());
      if (job_.wants(FOVEAL_OUTPUT_INTENSITY_MEAN))
        mean = mean_of(sums.values, found.count, numbers.unit());
      if (job_.wants(FOVEAL_OUTPUT_INTENSITY_STD))
        deviation = deviation_of(sums, found.count, numbers.rise_unit());
    }
    put(FOVEAL_OUTPUT_INTENSITY_SUM, sum);
    put(FOVEAL_OUTPUT_INTENSITY_MEAN, mean);
    put(FOVEAL_OUTPUT_INTENSITY_STD, deviation);
    for_each_axis([&](int axis, int entry) {
      const double place = sums.values != 0
                               ? static_cast<double>(sums.weighted[axis]) /
                                     static_cast<double>(sums.values) * job_.spacing[axis]
                               : NAN;
      put(FOVEAL_OUTPUT_CENTROID_WEIGHTED, place, entry, job_.axes);
    });
  }

  const MeasureJob& job_;
  int64_t row_;
  Tally tally_;
  bool is_absent_;
};

}  // namespace foveal
