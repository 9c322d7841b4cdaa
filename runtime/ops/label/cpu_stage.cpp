// The union-find extern stage of generators/label/label.h, on the CPU.
#include <algorithm>
#include <cstring>
#include <numeric>

#include "runtime/ops/label/cpu/labeller.h"
#include "runtime/ops/label/stage.h"

namespace foveal {
namespace {

// Below this many pixels a task is not worth waking a thread for.
constexpr int64_t kSmallestStrip = 1 << 15;

void choose_largest(const ComponentJob& job, const Table& all, int32_t count) {
  const Scratch<int32_t> order = make_scratch<int32_t>(*job.call, count);
  std::iota(order.get(), order.get() + count, 0);
  const int64_t taken = std::min<int64_t>(count, job.chosen.rows);
  std::partial_sort(order.get(), order.get() + taken, order.get() + count,
                    [&](int32_t a, int32_t b) {
                      return all.area[a] != all.area[b] ? all.area[a] > all.area[b] : a < b;
                    });
  for (int64_t place = 0; place < job.chosen.rows; ++place) {
    const int32_t row = place < taken ? order[place] : -1;
    job.chosen.copy_row(place, all, row);
    if (job.chosen_labels != nullptr) job.chosen_labels[place] = row + 1;
  }
}

// Copies the rows that were made elsewhere, and clears those that are left, which may be most.
void finish_table(const ComponentJob& job, const Table& all, int32_t count) {
  constexpr int64_t kTaskRows = 4096;
  const int64_t first = job.chooses() ? 0 : std::min<int64_t>(count, job.table.rows);
  const auto tasks = static_cast<int>(divide_up(job.table.rows - first, kTaskRows));
  job.call->parallel_for(tasks, [&](int task) {
    const int64_t start = first + task * kTaskRows,
                  end = std::min<int64_t>(start + kTaskRows, job.table.rows);
    for (int64_t row = start; row < end; ++row)
      job.table.copy_row(row, all, row < count ? row : -1);
  });
}

void unpack_mask(const ComponentJob& job, const cpu::Word* mask) {
  const int32_t width = job.size.width;
  for (int64_t row = 0; row < job.size.rows(); ++row) {
    const uint8_t* bits = reinterpret_cast<const uint8_t*>(mask) + row * job.mask_row_bytes();
    uint8_t* out = job.cleaned.image.data + row * width;
    int32_t x = 0;
    for (; x + 8 <= width; x += 8) {
      const uint64_t flags = bytes_of_bits(bits[x / 8]);
      std::memcpy(out + x, &flags, sizeof flags);
    }
    for (; x < width; ++x) out[x] = bits[x / 8] >> x % 8 & 1;
  }
}

// `job` points at this image's outputs.
int32_t label_image(const ComponentJob& job, const cpu::Masks& masks, int strips) {
  if (job.only_unpacks()) {
    unpack_mask(job, masks.foreground);
    return 0;
  }
  cpu::Labeller labeller(job, masks, strips);
  const int32_t count = labeller.count();
  const WorkingTable working(job, 1, count);
  if (working.table().wanted()) labeller.measure(working.table());
  if (job.shades() && job.intensity.is_common()) {
    labeller.shade(working.table().area);
  } else if (job.shades()) {
    labeller.shade_exactly(working.table().area);
  }
  if (job.chooses()) choose_largest(job, working.table(), count);
  if (job.table.wanted()) finish_table(job, working.table(), count);
  if (job.labels != nullptr || job.cleaned.image.data != nullptr) labeller.paint();
  return count;
}

void label_images(const ComponentJob& job, const cpu::Masks& masks, int images, int32_t* counts) {
  const int threads = job.call->workers();
  const int64_t pixels = job.size.pixels();
  const auto label_one = [&](int image, int strips) {
    const int64_t start = image * (job.mask_row_bytes() / 8) * job.size.rows();
    const cpu::Masks own{masks.foreground + start, advanced(masks.left, start),
                         advanced(masks.above, start), advanced(masks.behind, start)};
    counts[image] = label_image(job.from_image(image), own, strips);
  };
  const auto strips = static_cast<int>(std::min<int64_t>(4L * threads, pixels / kSmallestStrip));
  if (threads == 1 || images >= strips) {
    job.call->parallel_for(images, [&](int image) { label_one(image, 1); });
  } else {
    for (int image = 0; image < images; ++image) label_one(image, strips);
  }
}

// The buffers are those of cpu::Masks, in its order.
template <typename... Buffers>
int run_stage(const ComponentJob& job, halide_buffer_t* count, Buffers*... masks) {
  if ((answer_bounds_query(job, masks, count, job.size.rows()) && ...)) return 0;
  return job.call->capture([&] {
    label_images(job, {reinterpret_cast<const cpu::Word*>(masks->host)...}, count->dim[0].extent,
                 reinterpret_cast<int32_t*>(count->host));
  });
}

}  // namespace
}  // namespace foveal

extern "C" int fvl_components_cpu(const foveal::ComponentJob* job, halide_buffer_t* mask,
                                  halide_buffer_t* count) noexcept {
  return foveal::run_stage(*job, count, mask);
}

extern "C" int fvl_value_components_cpu(const foveal::ComponentJob* job, halide_buffer_t* mask,
                                        halide_buffer_t* left, halide_buffer_t* above,
                                        halide_buffer_t* behind, halide_buffer_t* count) noexcept {
  return foveal::run_stage(*job, count, mask, left, above, behind);
}
