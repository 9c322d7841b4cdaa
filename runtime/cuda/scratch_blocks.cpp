#include "runtime/cuda/scratch_blocks.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <memory>
#include <mutex>

#include "runtime/cuda/driver.h"

namespace foveal::cuda {

struct Block {
  CUdeviceptr memory = 0;
  size_t bytes = 0;
  CUevent returned = nullptr;  // Follows its last use outside a graph.
  CUstream stream = nullptr;   // Of its last use.
  cuuint64_t capture = 0;
  std::atomic<bool> is_in_graph{false};
  Block* next = nullptr;
};

namespace {

struct Capture {
  CUgraph graph = nullptr;  // Null if there is none.
  cuuint64_t id = 0;
};

// Plain pointers, since a graph can outlive static objects.
struct Shelf {
  Block* first = nullptr;  // Of those that no call has taken.
  int shares = 0;
};

std::mutex shelf_mutex;
std::array<Shelf, 256> shelves;

Capture capture_of(CUstream stream) {
  CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
  Capture capture;
  check(driver().cuStreamGetCaptureInfo_v2(stream, &status, &capture.id, &capture.graph, nullptr,
                                           nullptr),
        "ask whether the stream is being captured");
  return status == CU_STREAM_CAPTURE_STATUS_ACTIVE ? capture : Capture{};
}

template <typename Wanted>
Block* unshelve(int ordinal, Wanted wanted) {
  const std::scoped_lock lock(shelf_mutex);
  Block** link = &shelves[ordinal].first;
  while (*link != nullptr && !wanted(**link)) link = &(*link)->next;
  Block* block = *link;
  if (block != nullptr) *link = block->next;
  return block;
}

void shelve(int ordinal, Block* block) {
  const std::scoped_lock lock(shelf_mutex);
  block->next = shelves[ordinal].first;
  shelves[ordinal].first = block;
}

// One stream is not to wait for another's scratch, and a graph may be launched on any.
bool is_ready(const Block& block, CUstream stream, const Capture& capture) {
  const bool is_captured = capture.graph != nullptr;
  if (block.is_in_graph)
    return is_captured && block.capture == capture.id && block.stream == stream;
  return (!is_captured && block.stream == stream) ||
         driver().cuEventQuery(block.returned) == CUDA_SUCCESS;
}

void destroy(Block* block) {
  if (block->memory != 0) driver().cuMemFree(block->memory);
  if (block->returned != nullptr) driver().cuEventDestroy(block->returned);
  delete block;
}

// Four sizes to each doubling, so that inputs of many shapes leave few blocks.
size_t block_size_for(size_t bytes) {
  size_t step = 256;
  while (step <= bytes / 8) step *= 2;
  return (bytes + step - 1) / step * step;
}

Block* create(int ordinal, size_t bytes) {
  std::unique_ptr<Block, decltype(&destroy)> block(new Block, destroy);
  block->bytes = bytes;
  check(driver().cuEventCreate(&block->returned, CU_EVENT_DISABLE_TIMING), "create a GPU event");
  CUresult result = driver().cuMemAlloc(&block->memory, block->bytes);
  if (result == CUDA_ERROR_OUT_OF_MEMORY && ScratchBlocks::free_idle(ordinal)) {
    result = driver().cuMemAlloc(&block->memory, block->bytes);
  }
  check(result, "allocate GPU scratch");
  return block.release();
}

void give_to_graph(Block& block, const Capture& capture) {
  const char* action = "give scratch to a graph";
  const auto on_end = [](void* owned) { static_cast<Block*>(owned)->is_in_graph = false; };
  CUuserObject owner = nullptr;
  check(driver().cuUserObjectCreate(&owner, &block, on_end, 1, CU_USER_OBJECT_NO_DESTRUCTOR_SYNC),
        action);
  block.is_in_graph = true;
  const CUresult result = driver().cuGraphRetainUserObject(capture.graph, owner, 1, 0);
  driver().cuUserObjectRelease(owner, 1);
  block.capture = result == CUDA_SUCCESS ? capture.id : 0;
  check(result, action);
}

}  // namespace

ScratchBlocks::ScratchBlocks(int ordinal) : ordinal_(ordinal) {
  const std::scoped_lock lock(shelf_mutex);
  ++shelves.at(ordinal).shares;
}

ScratchBlocks::~ScratchBlocks() {
  {
    const std::scoped_lock lock(shelf_mutex);
    if (--shelves[ordinal_].shares > 0) return;
  }
  free_idle(ordinal_);
}

CUdeviceptr ScratchBlocks::take(size_t bytes, CUstream stream) {
  const Capture capture = capture_of(stream);
  taken_.reserve(taken_.size() + 1);
  // A larger block may be one that the call needs later, and a repeat would then allocate again.
  const size_t size = block_size_for(bytes);
  Block* block = unshelve(ordinal_, [&](const Block& one) {
    return one.bytes == size && is_ready(one, stream, capture);
  });
  if (block == nullptr) block = create(ordinal_, size);
  try {
    if (capture.graph == nullptr) {
      // One handle can stand for two streams: each thread's default one, or one made anew.
      check(driver().cuStreamWaitEvent(stream, block->returned, 0), "order GPU scratch");
    } else if (!block->is_in_graph) {
      give_to_graph(*block, capture);
    }
  } catch (...) {
    shelve(ordinal_, block);
    throw;
  }
  block->stream = stream;
  taken_.push_back(block);
  return block->memory;
}

bool ScratchBlocks::give_back(CUdeviceptr memory, CUstream stream) noexcept {
  const auto found = std::find_if(taken_.begin(), taken_.end(),
                                  [&](const Block* block) { return block->memory == memory; });
  if (found == taken_.end()) return false;
  Block* block = *found;
  taken_.erase(found);
  if (block->is_in_graph || driver().cuEventRecord(block->returned, stream) == CUDA_SUCCESS) {
    shelve(ordinal_, block);
  } else {
    destroy(block);
  }
  return true;
}

bool ScratchBlocks::free_idle(int ordinal) noexcept {
  bool has_freed = false;
  while (Block* block = unshelve(ordinal, [](const Block& one) { return !one.is_in_graph; })) {
    destroy(block);
    has_freed = true;
  }
  return has_freed;
}

}  // namespace foveal::cuda
