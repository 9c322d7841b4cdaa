#include "tools/command/findings.h"

#include <cmath>
#include <numeric>
#include <sstream>

#include "tools/command/text.h"

namespace command {
namespace {

std::string percentage(int64_t part, int64_t whole) {
  std::ostringstream text;
  text.precision(3);
  text << 100.0 * static_cast<double>(part) / static_cast<double>(whole) << '%';
  return text.str();
}

bool cuts_at_quantile(const foveal_spot_options& options) {
  return options.threshold_mode == FOVEAL_THRESHOLD_AUTO && options.q != FOVEAL_UNSET;
}

const char* other_polarity(const foveal_spot_options& options) {
  return options.dark != 0 ? "for bright objects leave out --dark" : "for dark objects try --dark";
}

// Why nothing was found in one image.
template <typename Real>
std::string explain_none(const Raster& score, Real threshold, const foveal_spot_options& options) {
  const auto* begin = score.as<Real>();
  const auto* end = begin + score.size();
  const auto numbers = std::count_if(begin, end, [](Real value) { return !std::isnan(value); });
  if (numbers == 0) return "the whole score is NaN";
  Real highest = -INFINITY;
  for (const Real* value = begin; value != end; ++value) highest = std::fmax(highest, *value);
  if (highest > threshold) {
    return std::string("the area and border options removed them all; lower --min-area") +
           (options.max_area != INT64_MAX ? ", raise --max-area" : "") +
           (options.clear_border != 0 ? ", leave out --clear-border" : "");
  }

  const auto at_highest = std::count(begin, end, highest);
  std::string top = "the highest score is " + number_text(highest);
  if (options.threshold_mode == FOVEAL_THRESHOLD_FIXED) return top + "; lower --threshold";
  if (at_highest == numbers) {
    return "the score is " + number_text(highest) +
           " everywhere; if the objects are in a channel, try --channel";
  }
  if (options.threshold_mode == FOVEAL_THRESHOLD_NOISE) return top + "; lower --snr";
  if (options.threshold_mode == FOVEAL_THRESHOLD_OTSU) return top + "; " + other_polarity(options);
  if (!cuts_at_quantile(options)) {
    return std::string(
               "nothing stands out from the noise; for faint objects try --threshold noise, and ") +
           other_polarity(options);
  }
  if (options.q == 1 || at_highest == 1) return top + "; lower --q";
  return percentage(at_highest, numbers) +
         " of the image is saturated at the highest score; lower --q";
}

// Empty unless the objects cover about half of the image or more.
std::string explain_most(int64_t covered, int64_t pixels, const foveal_spot_options& options) {
  // A cut through a slope leaves half, or a little less.
  if (covered * 100 < pixels * 45) return "";
  const std::string share = "they cover " + percentage(covered, pixels) + " of the image; ";
  if (options.threshold_mode == FOVEAL_THRESHOLD_FIXED) return share + "raise --threshold";
  if (cuts_at_quantile(options)) return share + "raise --q";
  return share + other_polarity(options) + ", and for uneven light --background-size 64";
}

template <typename Real>
Result describe(const Findings& found, bool is_batch, const foveal_spot_options& options) {
  const int64_t images = found.count.shape[0];
  const auto* counts = found.count.as<int32_t>();
  const int64_t total = std::accumulate(counts, counts + images, int64_t{0});
  Result result{"", {{"/count", total}}};
  Real lowest = NAN;
  Real highest = NAN;
  for (int64_t index = 0; index < images; ++index) {
    const Real threshold = found.threshold.as<Real>()[index];
    lowest = std::fmin(lowest, threshold);
    highest = std::fmax(highest, threshold);
    const auto* area = found.area.as<int32_t>() + index * found.area.shape[1];
    const bool is_empty = counts[index] == 0;
    const std::string advice =
        is_empty ? explain_none(found.score.slice(index), threshold, options)
                 : explain_most(std::accumulate(area, area + counts[index], int64_t{0}),
                                found.pixels, options);
    Json image{{"/count", counts[index]}, {"/threshold", real_json(threshold)}};
    if (!advice.empty()) {
      image.push_back({is_empty ? "/why_none" : "/why_most", advice});
      const std::string place = (is_empty ? "none in image " : "in image ") + std::to_string(index);
      result.text.append(is_batch ? "\n  " + place + ": " : " (")
          .append(advice)
          .append(is_batch ? "" : ")");
    }
    nest(result.fields, "/images/" + std::to_string(index), image);
  }
  result.text = counted(total, "object", "objects") +
                (is_batch ? " in " + counted(images, "image", "images") + "," : "") + " above " +
                number_text(lowest) + (highest > lowest ? " to " + number_text(highest) : "") +
                result.text;
  return result;
}

}  // namespace

Result describe_findings(const Findings& found, bool is_batch, const foveal_spot_options& options) {
  return found.threshold.has_type(io::kFloat32) ? describe<float>(found, is_batch, options)
                                                : describe<double>(found, is_batch, options);
}

}  // namespace command
