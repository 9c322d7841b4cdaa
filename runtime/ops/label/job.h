// What the union-find stage is asked for, beside the mask and the counts that Halide passes it.
// The same on the CPU and the GPU. A null pointer is an output that nobody wants.
//
// A volume is its slices' rows one after another, and an image is a volume of one slice.
#pragma once

#include <cstdint>

#include "runtime/cuda/any_device.h"

namespace foveal {

class Call;

constexpr int kMostChosen = 4096;  // The GPU sorts them in shared memory.

template <typename Element>
FOVEAL_ANY_DEVICE Element* advanced(Element* optional, int64_t count) {
  return optional != nullptr ? optional + count : nullptr;
}

// The low eight bits, each as a byte of 0 or 1.
FOVEAL_ANY_DEVICE inline uint64_t bytes_of_bits(uint32_t bits) {
  constexpr uint64_t kOnes = 0x0101010101010101;
  return (((bits & 0xff) * kOnes & 0x8040201008040201) + 0x7f * kOnes) >> 7 & kOnes;
}

struct Size {
  int32_t depth = 1, height = 0, width = 0;

  FOVEAL_ANY_DEVICE int32_t rows() const { return depth * height; }
  FOVEAL_ANY_DEVICE int32_t pixels() const { return rows() * width; }
};

// Columns of `rows` entries per image. A centroid's slots hold integer sums until the end.
struct Table {
  int64_t rows = 0;
  int32_t* area = nullptr;
  int32_t* bbox = nullptr;
  double* centroid = nullptr;
  int32_t* first = nullptr;
  int32_t axes = 2;

  FOVEAL_ANY_DEVICE bool wanted() const {
    return rows > 0 &&
           (area != nullptr || bbox != nullptr || centroid != nullptr || first != nullptr);
  }

  FOVEAL_ANY_DEVICE Table of_image(int64_t image) const {
    const int64_t row = image * rows;
    return {rows,
            advanced(area, row),
            advanced(bbox, 2 * axes * row),
            advanced(centroid, axes * row),
            advanced(first, row),
            axes};
  }

  // A negative `from` clears the row. `source` has at least this table's columns.
  FOVEAL_ANY_DEVICE void copy_row(int64_t to, const Table& source, int64_t from) const {
    // All are read first, since a GPU would wait for each in turn.
    int32_t areas[1]{}, box[6]{}, firsts[1]{};
    double centre[3]{};
    const auto each = [&](auto move) {
      move(area, source.area, areas, 1);
      move(bbox, source.bbox, box, 2 * axes);
      move(centroid, source.centroid, centre, axes);
      move(first, source.first, firsts, 1);
    };
    each([&](const auto* target, const auto* column, auto& held, int width) {
      FOVEAL_UNROLL
      for (int i = 0; i < int{sizeof held / sizeof held[0]}; ++i) {
        if (target != nullptr && from >= 0 && i < width) held[i] = column[width * from + i];
      }
    });
    each([&](auto* target, const auto* /*column*/, const auto& held, int width) {
      FOVEAL_UNROLL
      for (int i = 0; i < int{sizeof held / sizeof held[0]}; ++i) {
        if (target != nullptr && i < width) target[width * to + i] = held[i];
      }
    });
  }
};

// Elements of 1, 2, 4 or 8 bytes, seen as their bits.
template <typename Byte>
struct Elements {
  Byte* data = nullptr;
  int32_t size = 0;

  FOVEAL_ANY_DEVICE Elements from(int64_t index) const {
    return {advanced(data, index * size), size};
  }

  // `Bits` is no narrower than the elements.
  template <typename Bits>
  FOVEAL_ANY_DEVICE Bits get(int64_t index) const {
    // NOLINTBEGIN(clang-analyzer-core.NullDereference): no kernel that reads runs without data.
    if (size == 1) return data[index];
    if (size == 2) return reinterpret_cast<const uint16_t*>(data)[index];
    if (size == 4) return reinterpret_cast<const uint32_t*>(data)[index];
    return reinterpret_cast<const Bits*>(data)[index];
    // NOLINTEND(clang-analyzer-core.NullDereference)
  }

  FOVEAL_ANY_DEVICE void set(int64_t index, uint64_t bits) const {
    if (size == 1) {
      data[index] = static_cast<uint8_t>(bits);
    } else if (size == 2) {
      reinterpret_cast<uint16_t*>(data)[index] = static_cast<uint16_t>(bits);
    } else if (size == 4) {
      reinterpret_cast<uint32_t*>(data)[index] = static_cast<uint32_t>(bits);
    } else {
      reinterpret_cast<uint64_t*>(data)[index] = bits;
    }
  }
};

// An input whose rows are dense.
struct Source {
  Elements<const uint8_t> elements;
  int64_t row_stride = 0, image_stride = 0;

  FOVEAL_ANY_DEVICE bool present() const { return elements.data != nullptr; }
  FOVEAL_ANY_DEVICE Source of_image(int64_t image) const {
    return {elements.from(image * image_stride), row_stride, image_stride};
  }
  template <typename Bits = uint64_t>
  FOVEAL_ANY_DEVICE Bits at(int32_t row, int32_t x) const {
    return elements.get<Bits>(row * row_stride + x);
  }

  // Calls visit(bits) for pixels `left` to `right` - 1 of a row.
  template <typename Bits, typename Visit>
  FOVEAL_ANY_DEVICE void for_each(int32_t row, int32_t left, int32_t right, Visit visit) const {
#ifdef __CUDA_ARCH__
    // nvcc would unroll a plain loop once for each size, and add a remainder to each.
    constexpr int kInFlight = 4;
    const uint8_t* next = elements.data + (row * row_stride + left) * elements.size;
#pragma unroll 1
    for (int rest = right - left; rest > 0; rest -= kInFlight, next += kInFlight * elements.size) {
      Bits held[kInFlight]{};
      const auto load = [&](const auto* pixels) {
#pragma unroll
        for (int i = 0; i < kInFlight; ++i) {
          if (i < rest) held[i] = pixels[i];
        }
      };
      if (elements.size == sizeof(Bits)) {
        load(reinterpret_cast<const Bits*>(next));
      } else if (elements.size == 1) {
        load(next);
      } else if (elements.size == 2 || sizeof(Bits) == 4) {
        load(reinterpret_cast<const uint16_t*>(next));
      } else {
        load(reinterpret_cast<const uint32_t*>(next));
      }
#pragma unroll
      for (int i = 0; i < kInFlight; ++i) {
        if (i < rest) visit(held[i]);
      }
    }
#else
    for (int32_t x = left; x < right; ++x) visit(at<Bits>(row, x));
#endif
  }
};

// More columns of the table.
struct Intensity {
  Source image;
  Elements<uint8_t> lowest, highest;
  double* mean = nullptr;
  int8_t exponent_bits = 0;  // Of a float type.
  bool is_signed = false;    // Of an integer type.

  FOVEAL_ANY_DEVICE bool wanted() const {
    return lowest.data != nullptr || highest.data != nullptr || mean != nullptr;
  }
  FOVEAL_ANY_DEVICE Intensity of_image(int64_t index, int64_t rows) const {
    return {image.of_image(index),
            lowest.from(index * rows),
            highest.from(index * rows),
            advanced(mean, index * rows),
            exponent_bits,
            is_signed};
  }
  // True for float32 and small unsigned types, which shade.h reads. exact_shade.h reads the rest.
  bool is_common() const {
    return exponent_bits > 0 ? image.elements.size == 4 : !is_signed && image.elements.size <= 2;
  }
};

// Which pixels join, and which components stay.
struct Rules {
  // How many of their coordinates two neighbours may differ in: 1, 2 or 3.
  int32_t reach = 2;
  bool volume = false;
  bool compact = true;
  bool clear_border = false;
  int32_t min_area = 1;  // At least 1.
  int32_t max_area = INT32_MAX;
  int32_t keep_largest = INT32_MAX;  // For each value, if only equal values join.

  FOVEAL_ANY_DEVICE bool diagonals() const { return reach >= 2; }
  FOVEAL_ANY_DEVICE bool ranks() const { return keep_largest < INT32_MAX; }
  FOVEAL_ANY_DEVICE bool filters() const {
    return clear_border || min_area > 1 || max_area < INT32_MAX || ranks();
  }
  FOVEAL_ANY_DEVICE bool keeps(int32_t area) const { return area >= min_area && area <= max_area; }
};

// A clean-up's result, in place of labels.
struct Cleaned {
  Elements<uint8_t> image;
  bool fills = false;  // The components are of background, and those that stay are filled.
};

struct ComponentJob {
  Call* call = nullptr;
  Size size;
  Rules rules;
  Source values;  // If present, only equal ones join.
  int32_t* labels = nullptr;
  Cleaned cleaned;
  Table table;
  Intensity intensity;
  // The largest components, largest first, whether or not `table` has room for them.
  Table chosen;
  int32_t* chosen_labels = nullptr;

  FOVEAL_ANY_DEVICE bool chooses() const {
    return chosen.wanted() || (chosen.rows > 0 && chosen_labels != nullptr);
  }
  // Nothing is removed, so the cleaned image is the mask.
  bool only_unpacks() const {
    return cleaned.image.data != nullptr && !cleaned.fills && !values.present() && !rules.filters();
  }
  // Too many values are possible to keep a ranking for each.
  bool ranks_wide_values() const { return rules.ranks() && values.elements.size > 1; }
  bool shades() const { return table.rows > 0 && intensity.wanted(); }

  // The same job for the images from this one on.
  FOVEAL_ANY_DEVICE ComponentJob from_image(int64_t image) const {
    const int64_t pixel = image * size.pixels();
    return {call,
            size,
            rules,
            values.of_image(image),
            advanced(labels, pixel),
            {cleaned.image.from(pixel), cleaned.fills},
            table.of_image(image),
            intensity.of_image(image, table.rows),
            chosen.of_image(image),
            advanced(chosen_labels, image * chosen.rows)};
  }

  // A mask holds pixel x of a row in bit x % 8 of byte x / 8, padded with zeros to 8 bytes. With
  // `values`, each row on a GPU is followed by one that marks the pixels that differ from their
  // left one.
  int64_t mask_row_bytes() const { return (int64_t{size.width} + 63) / 64 * 8; }
  int64_t mask_rows() const { return int64_t{size.rows()} * (values.present() ? 2 : 1); }
};

}  // namespace foveal
