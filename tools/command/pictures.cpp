#include "tools/command/pictures.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace command {
namespace {

using Colour = std::array<unsigned char, 3>;

constexpr Colour kOutline{0, 220, 255};
constexpr Colour kBox{255, 200, 0};
constexpr unsigned char kGutterGrey = 64;
constexpr int64_t kGutter = 2;

// Three channels or more show as RGB, and fewer as the grey of the first.
Colour colour_at(const Raster& source, int64_t pixel, int64_t channels) {
  Colour colour{};
  for (int c = 0; c < 3; ++c) colour[c] = source.bytes[pixel * channels + (channels >= 3 ? c : 0)];
  return colour;
}

void put(Raster& picture, int64_t y, int64_t x, const Colour& colour) {
  if (y < 0 || y >= picture.shape[0] || x < 0 || x >= picture.shape[1]) return;
  std::copy(colour.begin(), colour.end(), picture.row(y) + 3 * x);
}

// A little outside the box, to leave the outline visible.
void draw_box(Raster& picture, const int32_t* box) {
  constexpr int64_t kMargin = 4;
  const int64_t top = box[0] - kMargin;
  const int64_t left = box[1] - kMargin;
  const int64_t bottom = box[2] + kMargin - 1;
  const int64_t right = box[3] + kMargin - 1;
  for (int64_t x = left; x <= right; ++x) {
    put(picture, top, x, kBox);
    put(picture, bottom, x, kBox);
  }
  for (int64_t y = top; y <= bottom; ++y) {
    put(picture, y, left, kBox);
    put(picture, y, right, kBox);
  }
}

}  // namespace

Shading::Shading(const Raster& image) {
  if (image.has_type(io::kUint8)) return;
  double lowest = INFINITY;
  double highest = -INFINITY;
  image.with_elements([&](const auto* values) {
    std::for_each_n(values, image.size(), [&](double value) {
      if (!std::isfinite(value)) return;
      lowest = std::min(lowest, value);
      highest = std::max(highest, value);
    });
  });
  if (!(highest > lowest)) return;
  const int exponent = std::max(std::ilogb(std::max(-lowest, highest)), -1000);
  unit_ = std::ldexp(1.0, -exponent);
  lowest_ = lowest * unit_;
  const auto range = static_cast<float>(highest * unit_ - lowest_);
  scale_ = 255 / range;
  is_finer_than_float32_ = range < 0x1p-14 || std::abs(exponent) > 100;
}

Raster Shading::operator()(const Raster& values) const {
  return values.mapped<uint8_t>([&](double value) -> uint8_t {
    const float shade = level(value);
    return shade > 0 ? std::lround(std::min(shade, 255.0F)) : 0;
  });
}

Raster draw_overlay(const Raster& image, const Raster& labels, const Raster& chosen_boxes) {
  const int64_t height = labels.shape[0];
  const int64_t width = labels.shape[1];
  const int64_t channels = image.shape[2];
  const auto* label = labels.as<int32_t>();
  const auto at = [&](int64_t y, int64_t x) {
    return y >= 0 && y < height && x >= 0 && x < width ? label[y * width + x] : 0;
  };
  Raster picture(io::kUint8, {height, width, 3});
  for (int64_t y = 0; y < height; ++y) {
    for (int64_t x = 0; x < width; ++x) {
      // On the background beside an object, so that small ones are not painted over, and on one
      // side of a cut.
      const bool beside =
          std::max({at(y - 1, x), at(y + 1, x), at(y, x - 1), at(y, x + 1)}) > at(y, x);
      put(picture, y, x, beside ? kOutline : colour_at(image, y * width + x, channels));
    }
  }
  for (int64_t k = 0; k < chosen_boxes.shape[0]; ++k) {
    const int32_t* box = chosen_boxes.as<int32_t>() + 4 * k;
    if (box[2] > box[0]) draw_box(picture, box);
  }
  return picture;
}

Raster projection_of(const Raster& volume, bool takes_least) {
  Raster plane = volume.slice(0);
  volume.with_elements([&](const auto* value) {
    auto* const first = plane.as<std::decay_t<decltype(*value)>>();
    for (int64_t z = 0; z < volume.shape[0]; ++z) {
      for (auto* kept = first; kept != first + plane.size(); ++kept, ++value) {
        const bool is_beyond = takes_least ? *value < *kept : *value > *kept;
        if (std::isfinite(*value) && (is_beyond || !std::isfinite(*kept))) *kept = *value;
      }
    }
  });
  return plane;
}

Raster projected_boxes(const Raster& boxes) {
  Raster flat = boxes.strided({boxes.shape[0], 2, 2}, {6, 3, 1}, 1);
  flat.shape = {boxes.shape[0], 4};
  return flat;
}

Raster draw_patches(const Raster& patches) {
  const int64_t count = patches.shape[0];
  const int64_t height = patches.shape[1];
  const int64_t width = patches.shape[2];
  const auto columns = std::max<int64_t>(std::lround(std::ceil(std::sqrt(count))), 1);
  const int64_t rows = (count + columns - 1) / columns;
  const int64_t down = height + kGutter;
  const int64_t across = width + kGutter;
  Raster sheet(io::kUint8, {rows * down + kGutter, columns * across + kGutter, 3});
  std::fill(sheet.bytes.begin(), sheet.bytes.end(), kGutterGrey);
  for (int64_t pixel = 0; pixel < count * height * width; ++pixel) {
    const int64_t k = pixel / (height * width);
    put(sheet, k / columns * down + kGutter + pixel / width % height,
        k % columns * across + kGutter + pixel % width,
        colour_at(patches, pixel, patches.shape[3]));
  }
  return sheet;
}

}  // namespace command
