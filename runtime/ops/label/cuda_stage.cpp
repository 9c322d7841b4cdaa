// The union-find extern stage of generators/label/label.h, on the GPU: sizes scratch and queues
// kernels.
#include <algorithm>
#include <cmath>
#include <string>

#include "runtime/cuda/embed.h"
#include "runtime/ops/label/cuda/plan.h"
#include "runtime/ops/label/stage.h"

FOVEAL_EMBEDDED(fvl_label_stage)

namespace foveal::cuda {
namespace {

Module module{fvl_label_stage_fatbin};

template <typename Element>
Element* device_pointer(const halide_buffer_t& buffer) {
  return reinterpret_cast<Element*>(buffer.device);  // NOLINT(performance-no-int-to-ptr)
}

int bit_width(int64_t value) { return 64 - __builtin_clzll(value | 1); }

Plan make_plan(const ComponentJob& job, const halide_buffer_t& count) {
  const Size& size = job.size;
  Plan plan{};
  plan.job = job;
  plan.words_x = Divisor(divide_up(size.width, kWordBits));
  plan.tiles_x = Divisor(divide_up(size.width, kTileWidth));
  plan.tiles_y = Divisor(divide_up(size.height, kTileRows));
  plan.height = Divisor(size.height);
  plan.words = plan.words_x.value * size.rows();
  plan.padded_words = divide_up(plan.words, kCountedWords) * kCountedWords;
  plan.tiles = plan.tiles_x.value * plan.tiles_y.value * size.depth;
  plan.chunks = divide_up(plan.words, kChunkWords);
  const int pixels_per_run = job.values.present() ? 1 : 2;
  const int line_runs = divide_up(std::min(kTileWidth, size.width), pixels_per_run);
  plan.tile_runs = divide_up(line_runs * std::min(kTileRows, size.height), 4) * 4;
  plan.row_links = Divisor(divide_up(size.width, pixels_per_run));
  plan.link_bits = bit_width(int64_t{plan.row_links.value} * size.rows());
  // Ranking reads every component's area from its link.
  plan.all_open = size.depth > 1 || job.rules.ranks();
  if (job.ranks_wide_values()) {
    const int64_t values =
        std::min(size.pixels(), job.values.elements.size == 2 ? 1 << 16 : INT32_MAX);
    plan.bar_count = values + values / 4 + 1;  // Probes stay short even if all of them occur.
  }
  plan.count = device_pointer<int32_t>(count);
  return plan;
}

// The host cannot know the count without waiting.
int64_t most_components(const ComponentJob& job) {
  const Size& size = job.size;
  const int64_t apart = job.rules.diagonals() ? int64_t{size.depth} * divide_up(size.height, 2) *
                                                    divide_up(size.width, 2)
                                              : divide_up(size.pixels(), 2);
  return std::min<int64_t>(job.values.present() ? size.pixels() : apart,
                           size.pixels() / job.rules.min_area);
}

class Sequence {
 public:
  // The plan has a mask or a cut.
  Sequence(const Plan& plan, int64_t images)
      : plan_(plan),
        job_(plan_.job),
        images_(images),
        working_(job_, images, most_components(job_)) {
    plan_.working = working_.table();
    arrays_ = make_scratch<std::byte>(*job_.call, lay_out(nullptr));
    lay_out(arrays_.get());
  }

  void queue() {
    if (job_.only_unpacks()) {
      if (plan_.cut.image.present()) launch_blocks("pack_mask", plan_.tiles);
      return launch_threads("unpack_mask",
                            int64_t{job_.size.rows()} * divide_up(job_.size.width, 8));
    }
    join();
    if (job_.rules.filters()) filter();
    const bool cleans = job_.cleaned.image.data != nullptr;
    if (cleans || (job_.labels != nullptr && !job_.rules.compact)) per_tile("paint_raw_tiles");
    if (cleans) return;
    launch_blocks("count_roots", plan_.chunks);
    if (plan_.working.wanted()) {
      if (plan_.working.rows > plan_.few_rows()) launch_threads("start_rows", scanning_threads());
      per_tile("measure_tiles");
      // A table that holds all components is mostly far from full.
      launch_threads("finish_rows",
                     job_.chooses() ? plan_.padded_words / kCountedWords : job_.table.rows);
    } else if (job_.labels != nullptr && job_.rules.compact) {
      per_tile("paint_tiles");
    }
    if (job_.shades() && job_.intensity.is_common()) {
      shade();
    } else if (job_.shades()) {
      shade_exactly();
    }
    if (!job_.chooses()) return;
    const int64_t exported = job_.table.wanted() ? job_.table.rows : 0;
    launch_blocks("choose_and_export", 1 + divide_up<int64_t>(exported, kChooseThreads),
                  kChooseThreads);
  }

 private:
  // Points the plan's arrays into one allocation, and gives its size.
  int64_t lay_out(std::byte* base) {
    int64_t bytes = 0;
    const auto place = [&](auto*& array, int64_t per_image) {
      using Element = std::remove_reference_t<decltype(*array)>;
      if (base != nullptr) array = reinterpret_cast<Element*>(base + bytes);
      const auto size = static_cast<int64_t>(images_ * per_image * sizeof(Element));
      bytes += divide_up<int64_t>(size, kAlignment) * static_cast<int64_t>(kAlignment);
    };
    if (plan_.cut.image.present()) place(plan_.mask, plan_.words);
    if (job_.only_unpacks()) return bytes;
    place(plan_.runs_through, plan_.padded_words);
    place(plan_.roots_of_runs, int64_t{plan_.tiles} * plan_.tile_runs);
    place(plan_.links,
          scanning_threads() > 0 ? int64_t{plan_.row_links.value} * job_.size.rows() : 0);
    place(plan_.staying, plan_.padded_words);
    if (job_.values.present()) place(plan_.open, plan_.padded_words);
    place(plan_.roots_before, plan_.padded_words);
    place(plan_.chunk_before, plan_.chunks);
    place(plan_.chunks_done, 1);
    place(plan_.rankings, job_.rules.ranks() && !job_.ranks_wide_values() ? ranked_values() : 0);
    place(plan_.bars, static_cast<int64_t>(plan_.bar_count));
    const bool exact = job_.shades() && !job_.intensity.is_common();
    place(plan_.shades, job_.shades() && !exact ? job_.table.rows : 0);
    place(plan_.exact_shades, exact ? job_.table.rows : 0);
    place(plan_.last_pass, exact ? 1 : 0);
    return bytes;
  }

  // Those that look for open roots. An image of one tile has none, and a launch of no blocks is
  // skipped.
  int64_t scanning_threads() const {
    return plan_.tiles > 1 || plan_.all_open ? plan_.padded_words / kScannedWords : 0;
  }
  int64_t ranked_values() const { return job_.values.present() ? 256 : 1; }
  int key_bits() const { return plan_.link_bits + bit_width(job_.size.pixels()); }
  std::string typed(const char* kernel) const {
    return kernel + std::string(job_.values.present() ? "_values" : "_binary");
  }

  void launch_blocks(const std::string& kernel, int64_t blocks, int threads = kBlockThreads) {
    void* argument = &plan_;
    launch(module, kernel.c_str(), {{blocks, images_, 1}, {threads, 1, 1}}, &argument,
           job_.call->stream());
  }
  void launch_threads(const std::string& kernel, int64_t threads) {
    launch_blocks(kernel, divide_up<int64_t>(threads, kBlockThreads));
  }
  void per_tile(const char* kernel) { launch_blocks(typed(kernel), plan_.tiles); }

  void join() {
    const Size& size = job_.size;
    per_tile("label_tiles");
    // Unions take long but little room, so it pays to have a block's of several tiles under way.
    constexpr int64_t kMostRounds = 3;
    const auto seam_blocks =
        divide_up<int64_t>(2 * int64_t{plan_.tiles} * kWarpThreads, kBlockThreads);
    const int64_t rounds = std::min<int64_t>(
        divide_up<int64_t>(seam_blocks * images_, kSeamBlocks * job_.call->workers()), kMostRounds);
    if (plan_.tiles > size.depth)
      launch_blocks(typed("join_seams"), divide_up(seam_blocks, rounds));
    launch_threads(typed("join_slices"), int64_t{size.rows() - size.height} * plan_.words_x.value);
  }

  void filter() {
    per_tile("weigh_tiles");
    if (job_.ranks_wide_values() && job_.rules.keep_largest > 0) {
      rank_wide_values();
      return;
    }
    if (job_.rules.ranks() && job_.rules.keep_largest > 0) {
      job_.call->device().zero(plan_.rankings, images_ * ranked_values() * sizeof(Ranking),
                               job_.call->stream());
      const int digits = divide_up(key_bits(), kRankDigitBits);
      for (int digit = digits - 1; digit >= 0; --digit) {
        plan_.rank_shift = digit * kRankDigitBits;
        launch_threads(typed("count_digits"), scanning_threads());
        launch_blocks("choose_digit", ranked_values());
      }
    }
    launch_threads(typed("filter_roots"), scanning_threads());
  }

  void rank_wide_values() {
    job_.call->device().zero(plan_.bars, images_ * plan_.bar_count * sizeof(Bar),
                             job_.call->stream());
    if (job_.rules.keep_largest == 1) {
      launch_threads("raise_bars_to_largest", scanning_threads());
    } else {
      for (plan_.rank_shift = key_bits() - 1; plan_.rank_shift >= 0; --plan_.rank_shift) {
        launch_threads("try_bit", scanning_threads());
        launch_threads("choose_bit", scanning_threads());
      }
    }
    launch_threads("drop_below_bars", scanning_threads());
  }

  void shade() {
    launch_threads("start_shades", job_.table.rows);
    per_tile("find_extremes");
    if (job_.intensity.mean != nullptr) per_tile("sum_intensities");
    launch_threads("export_shades", job_.table.rows);
  }

  void shade_exactly() {
    launch_threads("start_exact_shades", job_.table.rows);
    per_tile("find_exact_extremes");
    const bool sums = job_.intensity.mean != nullptr;
    const int passes = sums ? ExactShadeReader(job_.intensity).most_passes() : 1;
    for (plan_.pass = 0; plan_.pass < passes; ++plan_.pass) {
      if (sums) per_tile("sum_digits");
      launch_threads("settle_shades", job_.table.rows);
    }
  }

  Plan plan_;
  const ComponentJob& job_;
  const int64_t images_;
  const WorkingTable working_;
  Scratch<std::byte> arrays_;
};

}  // namespace
}  // namespace foveal::cuda

extern "C" int fvl_components_cuda(const foveal::ComponentJob* job, halide_buffer_t* mask,
                                   halide_buffer_t* count) noexcept {
  if (foveal::answer_bounds_query(*job, mask, count, job->mask_rows())) return 0;
  foveal::cuda::Plan plan = foveal::cuda::make_plan(*job, *count);
  plan.mask = foveal::cuda::device_pointer<uint32_t>(*mask);
  plan.mask_row = mask->dim[1].stride / 4;
  plan.mask_image = mask->dim[2].stride / 4;
  return job->call->capture([&] { foveal::cuda::Sequence(plan, count->dim[0].extent).queue(); });
}

// The same, from the arguments of the generator. `image` is (x, row, n).
extern "C" int fvl_stage_label(const foveal::ComponentJob* job, const halide_buffer_t* image,
                               int use_threshold, int per_image, double threshold,
                               const halide_buffer_t* thresholds, int invert,
                               const halide_buffer_t* count) noexcept {
  using namespace foveal::cuda;
  if (count->is_bounds_query()) return 0;
  const bool has_floats = image->type.code == halide_type_float;
  const auto stride = [&](int axis) {
    return image->dim[axis].extent > 1 ? image->dim[axis].stride : 0;
  };
  const int32_t row_stride = stride(1), image_stride = stride(2);
  const double above = use_threshold != 0 ? threshold : 0;
  Plan plan = make_plan(*job, *count);
  plan.cut = {{{device_pointer<uint8_t>(*image), image->type.bytes()}, row_stride, image_stride},
              static_cast<float>(has_floats ? above : std::floor(above)),
              use_threshold != 0 ? -INFINITY : 0,
              per_image != 0 ? device_pointer<float>(*thresholds) : nullptr,
              thresholds->dim[0].stride,
              invert != 0,
              (image->device | job->size.width | row_stride | image_stride) % 16 == 0};
  plan.mask_row = plan.words_x.value;
  plan.mask_image = plan.words;
  return job->call->capture([&] { Sequence(plan, count->dim[0].extent).queue(); });
}
