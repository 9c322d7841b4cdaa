// Writes the label image, or a clean-up's result.
#include <cstring>

#include "runtime/ops/label/cpu/labeller.h"
#include "runtime/ops/label/cpu/paint_row.h"

namespace foveal::cpu {
namespace {

template <typename Bits>
void keep_values(const uint8_t* values, const int32_t* labels, int32_t width, uint8_t* out) {
  for (int32_t x = 0; x < width; ++x) {
    const Bits value = reinterpret_cast<const Bits*>(values)[x];
    reinterpret_cast<Bits*>(out)[x] = labels[x] != 0 ? value : 0;
  }
}

// `labels` is zero outside the components that stay.
void write_cleaned(const ComponentJob& job, int32_t row, MaskRow mask, const int32_t* labels) {
  const int32_t width = job.size.width;
  uint8_t* out = job.cleaned.image.from(int64_t{row} * width).data;
  if (job.values.present()) {
    const auto [values, size] = job.values.elements.from(row * job.values.row_stride);
    if (size == 1) keep_values<uint8_t>(values, labels, width, out);
    if (size == 2) keep_values<uint16_t>(values, labels, width, out);
    if (size == 4) keep_values<uint32_t>(values, labels, width, out);
    if (size == 8) keep_values<uint64_t>(values, labels, width, out);
    return;
  }
  if (!job.cleaned.fills) {
    for (int32_t x = 0; x < width; ++x) out[x] = labels[x] != 0 ? 1 : 0;
    return;
  }
  int32_t x = 0;
  for (; x + 8 <= width; x += 8) {
    const uint64_t kept = bytes_of_bits(~mask.words[x / kWordBits] >> x % kWordBits);
    std::memcpy(out + x, &kept, sizeof kept);
  }
  for (int32_t i = 0; i < x; ++i) out[i] |= labels[i] != 0 ? 1 : 0;
  for (; x < width; ++x) out[x] = labels[x] != 0 || !mask.is_set(x) ? 1 : 0;
}

}  // namespace

void Labeller::paint() {
  const int32_t width = job_.size.width;
  if (!job_.rules.compact) {
    strips_.in_parallel([&](const Strip& strip) {
      strips_.for_each_run(strip, [&](const Run& run) {
        if (forest_.value(run.index) > 0)
          forest_.set_value(run.index, run.row * width + run.left + 1);
      });
    });
  }
  for (const Merged& part : merged_) forest_.set_value(part.run, forest_.value(part.root));

  const bool large = job_.labels != nullptr && job_.size.pixels() >= 1 << 21;
  strips_.in_parallel([&](const Strip& strip) {
    const Forest forest = forest_;
    const int64_t entries = int64_t{1} + width + kPaintSlack;
    const Scratch<int32_t> run_labels = make_scratch<int32_t>(*job_.call, entries);
    const Scratch<int32_t> spare_row =
        make_scratch<int32_t>(*job_.call, job_.labels == nullptr ? width : 0);
    std::fill_n(run_labels.get(), entries, 0);
    for (int32_t row = strip.top, runs_above = 0; row < strip.bottom; ++row) {
      const int32_t first = strips_.first_run(row), runs = strips_.first_run(row + 1) - first;
      const bool repeats =
          runs >= 32 && runs == runs_above && forest.has_equal_entries(first, first - runs, runs);
      for (int32_t i = 0; !repeats && i < runs; ++i)
        run_labels[i + 1] = forest.value(forest.hop(first + i));
      runs_above = runs;
      const MaskRow mask = strips_.row(row);
      int32_t* labels = spare_row ? spare_row.get() : job_.labels + int64_t{row} * width;
      paint_row(strips_.uses_avx2(), large, mask, run_labels.get(), width, labels);
      if (spare_row) write_cleaned(job_, row, mask, labels);
    }
    finish_painting();
  });
}

}  // namespace foveal::cpu
