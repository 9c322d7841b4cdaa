#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <utility>
#include <vector>

#ifdef __x86_64__
#include <cpuid.h>
#endif

#include "runtime/core/device.h"
#include "runtime/core/error.h"

namespace foveal {
namespace {

std::string processor_name() {
  std::string name;
#ifdef __x86_64__
  std::array<unsigned, 13> words{};  // The last stays zero and ends the string.
  for (unsigned leaf = 0; leaf < 3; ++leaf) {
    unsigned* part = words.data() + size_t{4} * leaf;
    __get_cpuid(0x80000002U + leaf, part, part + 1, part + 2, part + 3);
  }
  name = reinterpret_cast<const char*>(words.data());
  name.erase(0, name.find_first_not_of(' '));
  name.erase(name.find_last_not_of(' ') + 1);
#endif
  return name.empty() ? "CPU" : name;
}

// Keeps scratch between calls: fresh pages cost more to fault in than most kernels take to run.
class CpuDevice final : public Device {
 public:
  const std::string& name() const override { return name_; }

  void leave() noexcept override {
    // Allocations and copies between two operations must not age their scratch.
    if (!std::exchange(took_scratch_, false)) return;
    ++calls_;
    const auto stale = [&](const Block& block) { return calls_ - block.last_call > kCallsKept; };
    blocks_.erase(std::remove_if(blocks_.begin(), blocks_.end(), stale), blocks_.end());
  }

  void* take_scratch(size_t bytes, void* /*stream*/) override {
    took_scratch_ = true;
    Block* best = nullptr;
    for (Block& block : blocks_) {
      const bool fits = !block.taken && block.bytes >= bytes && block.bytes / 2 <= bytes;
      if (fits && (best == nullptr || block.bytes < best->bytes)) best = &block;
    }
    if (best == nullptr) best = &blocks_.emplace_back(Block{Memory(allocate(bytes)), bytes});
    best->taken = true;
    best->last_call = calls_;
    return best->memory.get();
  }

  void return_scratch(void* memory, void* /*stream*/) noexcept override {
    for (Block& block : blocks_) {
      if (block.memory.get() == memory) block.taken = false;
    }
  }

  void zero(void* memory, size_t bytes, void* /*stream*/) override {
    std::memset(memory, 0, bytes);
  }

  void fill(float* memory, float value, size_t count, void* /*stream*/) override {
    std::fill_n(memory, count, value);
  }

  void* allocate(size_t bytes) override {
    void* memory = nullptr;
    // Huge pages spare an image's passes most of their TLB misses. They are only a hint.
    constexpr size_t kHugePage = size_t{2} << 20;
    const bool huge = bytes >= 2 * kHugePage;
    if (posix_memalign(&memory, huge ? kHugePage : kAlignment, bytes) != 0) {
      fail(FOVEAL_OUT_OF_MEMORY, "could not allocate ", bytes, " bytes of host memory");
    }
    if (huge) madvise(memory, bytes, MADV_HUGEPAGE);
    return memory;
  }

  void free(void* memory) override { std::free(memory); }

  void copy_and_wait(void* destination, const void* source, size_t bytes,
                     void* /*stream*/) override {
    std::memmove(destination, source, bytes);
  }

  void wait(void* /*stream*/) override {}

 private:
  static constexpr uint64_t kCallsKept = 8;  // A block that this many calls pass over is freed.

  struct Free {
    void operator()(void* memory) const { std::free(memory); }
  };
  using Memory = std::unique_ptr<void, Free>;
  struct Block {
    Memory memory;
    size_t bytes;
    uint64_t last_call = 0;
    bool taken = false;
  };

  // Not a static, which a call made while the process exits would find destroyed.
  const std::string name_ = processor_name();
  std::vector<Block> blocks_;
  uint64_t calls_ = 0;
  bool took_scratch_ = false;
};

}  // namespace

std::unique_ptr<Device> open_cpu() { return std::make_unique<CpuDevice>(); }

}  // namespace foveal
