// The union-find extern stage of generators/label.h, on the GPU: sizes scratch and queues kernels.
#include <algorithm>
#include <array>

#include "runtime/components/cuda/plan.h"
#include "runtime/components/stage.h"
#include "runtime/cuda/embed.h"

FOVEAL_EMBED(fvl_components)

namespace foveal::cuda {
namespace {

Module module{fvl_components_fatbin};

template <typename Element>
Element* device_pointer(const halide_buffer_t& buffer) {
  return reinterpret_cast<Element*>(buffer.device);  // NOLINT(performance-no-int-to-ptr)
}

Plan make_plan(const ComponentJob& job, const halide_buffer_t& mask, const halide_buffer_t& count) {
  Plan plan{};
  plan.height = job.height;
  plan.width = job.width;
  plan.rules = job.rules;
  plan.words_x = divide_up(job.width, kWordBits);
  plan.tiles_x = divide_up(plan.words_x, kTileWords);
  plan.tiles_y = divide_up(job.height, kTileRows);
  plan.tiles = plan.tiles_x * plan.tiles_y;
  plan.chunks = divide_up(plan.words_x * job.height, kChunkWords);
  plan.tile_words = std::min(kTileWords, plan.words_x);
  plan.tile_rows = std::min(kTileRows, job.height);
  const int runs_across = divide_up(std::min(kTileWidth, job.width), 2);
  plan.most_segments = std::min(kMostSegments, runs_across);
  plan.most_open = (plan.tiles_y > 1 ? 2 * runs_across : 0) +
                   (plan.tiles_x > 1 ? 2 * divide_up(plan.tile_rows, 2) : 0);
  plan.mask = device_pointer<uint32_t>(mask);
  plan.mask_row = mask.dim[1].stride / 4;
  plan.mask_image = mask.dim[2].stride / 4;
  plan.count = device_pointer<int32_t>(count);
  plan.labels = job.labels;
  plan.table = job.table;
  plan.chosen = job.chosen;
  plan.chosen_labels = job.chosen_labels;
  return plan;
}

// Points the plan's arrays into one allocation.
Scratch<std::byte> allocate_arrays(Call& call, Plan& plan, int64_t images) {
  const auto lay_out = [&](std::byte* base) {
    int64_t bytes = 0;
    const auto place = [&](auto*& array, int64_t per_image) {
      using Element = std::remove_reference_t<decltype(*array)>;
      if (base != nullptr) array = reinterpret_cast<Element*>(base + bytes);
      const auto size = static_cast<int64_t>(images * per_image * sizeof(Element));
      bytes += divide_up<int64_t>(size, kAlignment) * static_cast<int64_t>(kAlignment);
    };
    const int64_t tiles = plan.tiles;
    const int64_t words = int64_t{plan.chunks} * kChunkWords;
    place(plan.piece_of_segment, tiles * plan.most_segments * plan.tile_words * plan.tile_rows);
    place(plan.tile_counts, tiles);
    place(plan.nodes, tiles * plan.most_open);
    place(plan.roots, words);
    place(plan.roots_before, words);
    place(plan.chunk_before, plan.chunks);
    place(plan.chunks_done, 1);
    return bytes;
  };
  Scratch<std::byte> memory = make_scratch<std::byte>(call, lay_out(nullptr));
  lay_out(memory.get());
  return memory;
}

// The host cannot know the count without waiting.
int64_t most_components(const ComponentJob& job) {
  const int64_t pixels = int64_t{job.height} * job.width;
  const int64_t apart = job.rules.diagonals
                            ? int64_t{divide_up(job.height, 2)} * divide_up(job.width, 2)
                            : divide_up<int64_t>(pixels, 2);
  return std::min(apart, pixels / job.rules.min_area);
}

void label_images(const ComponentJob& job, const halide_buffer_t& mask,
                  const halide_buffer_t& count) {
  Call& call = *job.call;
  const int64_t images = mask.dim[2].extent;
  Plan plan = make_plan(job, mask, count);
  const Scratch<std::byte> arrays = allocate_arrays(call, plan, images);
  const WorkingTable working(job, images, most_components(job));
  plan.working = working.table();

  bool copy_table = job.chooses();
  std::array<void*, 2> arguments{&plan, &copy_table};
  const auto run = [&](const char* kernel, int64_t blocks, int threads = kBlockThreads) {
    launch(module, kernel, {{blocks, images, 1}, {threads, 1, 1}}, arguments.data(), call.stream());
  };
  // An image of one tile has no seams and no nodes, and a launch of no blocks is skipped.
  const int64_t seam_threads =
      int64_t{plan.tiles_y - 1} * plan.words_x + int64_t{plan.tiles_x - 1} * plan.height;
  const int64_t node_blocks = plan.tiles > 1 ? divide_up(plan.tiles, kTilesPerBlock) : 0;
  const bool measures = plan.working.wanted();

  run("label_tiles", plan.tiles, kTileThreads);
  run("join_seams", divide_up<int64_t>(seam_threads, kBlockThreads));
  if (job.rules.filters()) run("gather_areas", node_blocks);
  run("mark_roots", node_blocks);
  run("count_roots", plan.chunks);
  if (measures || job.labels != nullptr) {
    run("number_nodes", node_blocks);
    run(measures ? "paint_and_measure_tiles" : "paint_tiles", plan.tiles, kTileThreads);
  }
  if (measures && plan.working.centroid != nullptr) run("finish_centroids", node_blocks);
  if (job.table.wanted()) run("export_table", divide_up<int64_t>(job.table.rows, kBlockThreads));
  if (job.chooses()) run("choose_largest", 1, kChooseThreads);
}

}  // namespace
}  // namespace foveal::cuda

extern "C" int fvl_components_cuda(const foveal::ComponentJob* job, halide_buffer_t* mask,
                                   halide_buffer_t* count) noexcept {
  if (foveal::answer_bounds_query(*job, mask, count)) return 0;
  return job->call->capture([&] { foveal::cuda::label_images(*job, *mask, *count); });
}
