// Reads TIFF pages that nothing describes, as a viewer shows them.
#include "tools/command/io/formats.h"
#include "tools/command/io/samples.h"
#include "tools/command/io/tiff_read.h"

namespace io {
namespace {

std::vector<int> samples_without_alpha(const Tiff& tiff, const Page& page) {
  uint16_t count = 0;
  uint16_t* extras = nullptr;
  TIFFGetField(tiff.get(), TIFFTAG_EXTRASAMPLES, &count, &extras);
  std::vector<int> kept{0};
  for (int sample = 1; sample < page.samples; ++sample) {
    const int extra = sample - (page.samples - count);
    if (extra < 0 || extras[extra] == EXTRASAMPLE_UNSPECIFIED) kept.push_back(sample);
  }
  return kept;
}

std::vector<int> colour_samples(const Tiff& tiff, const Page& page) {
  const bool is_unsigned = page.type().code == FOVEAL_UINT;
  std::vector<int> kept = samples_without_alpha(tiff, page);
  const auto require = [&](size_t count) {
    if (kept.size() < count) throw std::runtime_error("corrupt TIFF: too few samples per pixel");
  };
  switch (page.photometric) {
    case PHOTOMETRIC_MINISBLACK:
      return kept;
    case PHOTOMETRIC_MINISWHITE:
      if (!is_unsigned) refuse_tiff_with("white-is-zero samples that are signed or float");
      return kept;
    case PHOTOMETRIC_PALETTE:
      if (!is_unsigned || page.bits > 16) refuse_tiff_with("a palette for such samples");
      return {0};
    case PHOTOMETRIC_YCBCR:
    case PHOTOMETRIC_RGB:
      require(3);
      return kept;
    case PHOTOMETRIC_SEPARATED:
      if (!is_unsigned || page.bits != 8) refuse_tiff_with("CMYK of other than 8 bits");
      require(4);
      return {0, 1, 2, 3};
    default:
      refuse_tiff_with("a colour space other than grey, RGB, CMYK or a palette (photometric " +
                       std::to_string(page.photometric) + ")");
  }
}

Palette colour_map(const Tiff& tiff, const Page& page) {
  uint16_t* red = nullptr;
  uint16_t* green = nullptr;
  uint16_t* blue = nullptr;
  tiff.check(TIFFGetField(tiff.get(), TIFFTAG_COLORMAP, &red, &green, &blue) == 1);
  std::vector<Palette::Colour> colours(size_t{1} << page.bits);
  // Entries have 16 bits, but some programs write 8.
  int shift = 0;
  for (size_t i = 0; i < colours.size(); ++i) {
    if ((red[i] | green[i] | blue[i]) > UINT8_MAX) shift = 8;
  }
  const auto byte = [&](uint16_t entry) { return static_cast<uint8_t>(entry >> shift); };
  for (size_t i = 0; i < colours.size(); ++i)
    colours[i] = {byte(red[i]), byte(green[i]), byte(blue[i])};
  return Palette(std::move(colours));
}

bool is_plain_grey(const Page& page) {
  return page.samples == 1 && page.photometric == PHOTOMETRIC_MINISBLACK &&
         page.orientation == kUpright;
}

// The current page.
class Picture {
 public:
  Picture(const Tiff& tiff, std::optional<Marker> no_data, const ReadOptions& options)
      : page_(tiff), wanted_{colour_samples(tiff, page_), false, no_data} {
    if (no_data) return;  // It speaks of the stored values, so those are data.
    if (page_.photometric == PHOTOMETRIC_PALETTE) {
      // Only a label image has more than 256 entries.
      if (page_.bits <= 8 && !options.wants_classes) palette_ = colour_map(tiff, page_);
      return;
    }
    is_cmyk_ = page_.photometric == PHOTOMETRIC_SEPARATED;
    is_inverted_ = page_.photometric == PHOTOMETRIC_MINISWHITE;
    is_stretched_ = page_.bits < 8;
  }

  foveal_dtype type() const { return page_.type(); }
  bool is_turned() const { return page_.orientation >= 2 && page_.orientation <= 8; }
  bool is_transposed() const { return is_turned() && page_.orientation >= 5; }

  std::vector<int64_t> shape() const {
    std::vector<int64_t> shape{page_.height, page_.width};
    if (is_transposed()) std::swap(shape[0], shape[1]);
    const int64_t channels = palette_ ? palette_->channels() : is_cmyk_ ? 3 : stored_channels();
    if (channels > 1) shape.push_back(channels);
    return shape;
  }

  void read(const Tiff& tiff, const ReadOptions& options, unsigned char* target) const {
    if (!palette_ && !is_cmyk_ && !is_inverted_ && !is_stretched_ && !is_turned())
      return read_samples(tiff, wanted_, options, target);
    Raster samples = Raster::picture(type(), page_.height, page_.width, stored_channels());
    read_samples(tiff, wanted_, options, samples.bytes.data());
    const Raster shown = upright(colours_of(std::move(samples)), page_.orientation);
    std::copy(shown.bytes.begin(), shown.bytes.end(), target);
  }

 private:
  int64_t stored_channels() const { return static_cast<int64_t>(wanted_.samples.size()); }

  Raster colours_of(Raster samples) const {
    if (palette_) return palette_->apply(samples);
    if (is_cmyk_) return rgb_of_cmyk(samples);
    if (is_stretched_) {
      // To the whole range of a byte, as in PNG.
      for (unsigned char& value : samples.bytes) value = value * 255 / ((1 << page_.bits) - 1);
    } else if (is_inverted_ && page_.bits != samples.dtype.bits) {
      std::for_each_n(samples.as<uint16_t>(), samples.size(),
                      [&](uint16_t& value) { value ^= (1 << page_.bits) - 1; });
      return samples;
    }
    if (is_inverted_) invert(samples);
    return samples;
  }

  Page page_;
  Wanted wanted_;
  std::optional<Palette> palette_;
  bool is_cmyk_ = false, is_inverted_ = false, is_stretched_ = false;
};

}  // namespace

Image read_pictures(const Tiff& tiff, const std::vector<const Directory*>& pages,
                    const ReadOptions& options) {
  tiff.go_to(pages[0]->offset);
  const std::optional<Marker> no_data = no_data_of(tiff);
  const Picture first(tiff, no_data, options);
  std::vector<int64_t> shape = first.shape();
  Image image{{}, shape.size() == 2 ? "YX" : "YXC", "TIFF", calibration_of(tiff), false};
  if (first.is_transposed())
    std::swap(image.calibration.x_resolution, image.calibration.y_resolution);
  if (first.is_turned()) image.calibration.geo_numbers.clear();  // They place the stored rows.
  if (pages.size() > 1) {
    shape.insert(shape.begin(), static_cast<int64_t>(pages.size()));
    image.axes.insert(0, 1, kPages);
  }
  require_within_limit(shape, options);

  Raster stack(first.type(), shape);
  const size_t bytes = stack.bytes.size() / pages.size();
  for (size_t index = 0; index < pages.size(); ++index) {
    const Directory& directory = *pages[index];
    // Spares the pages of a long film a second reading of their directories.
    if (directory.run && is_plain_grey(directory.page) && is_plain_grey(pages[0]->page) &&
        directory.page.is_like(pages[0]->page)) {
      read_run(tiff, *directory.run, stack.dtype, &stack.bytes[bytes * index], bytes);
      continue;
    }
    tiff.go_to(directory.offset);
    const Picture picture(tiff, no_data, options);
    if (picture.shape() != first.shape() || !stack.has_type(picture.type())) refuse_page(index);
    picture.read(tiff, options, &stack.bytes[bytes * index]);
  }
  image.values = finished(std::move(stack), no_data, options);
  return image;
}

}  // namespace io
