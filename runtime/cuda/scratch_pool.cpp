#include "runtime/cuda/scratch_pool.h"

#include <array>
#include <limits>
#include <mutex>

#include "runtime/core/error.h"
#include "runtime/cuda/driver.h"

namespace foveal::cuda {
namespace {

// Never destroyed: doing so while frees are still queued makes driver 580 crash later.
struct Shared {
  CUmemoryPool pool = nullptr;
  int shares = 0;
};

std::mutex mutex;
std::array<Shared, 256> per_device;

CUmemoryPool create_pool(int ordinal) {
  CUmemPoolProps properties{};
  properties.allocType = CU_MEM_ALLOCATION_TYPE_PINNED;
  properties.location.type = CU_MEM_LOCATION_TYPE_DEVICE;
  properties.location.id = ordinal;
  CUmemoryPool pool = nullptr;
  check(driver().cuMemPoolCreate(&pool, &properties), "create a pool of GPU memory");
  return pool;
}

CUresult keep_up_to(CUmemoryPool pool, cuuint64_t bytes) {
  return driver().cuMemPoolSetAttribute(pool, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, &bytes);
}

}  // namespace

ScratchPool::ScratchPool(int ordinal) : ordinal_(ordinal) {
  const std::scoped_lock lock(mutex);
  Shared& shared = per_device.at(ordinal);
  if (shared.pool == nullptr) shared.pool = create_pool(ordinal);
  pool_ = shared.pool;
  if (shared.shares == 0) {
    const char* action = "set up a pool of GPU memory";
    int never = 0;  // One stream is not to wait for another's scratch.
    check(driver().cuMemPoolSetAttribute(pool_, CU_MEMPOOL_ATTR_REUSE_ALLOW_INTERNAL_DEPENDENCIES,
                                         &never),
          action);
    check(keep_up_to(pool_, std::numeric_limits<cuuint64_t>::max()), action);
  }
  ++shared.shares;
}

ScratchPool::~ScratchPool() {
  const std::scoped_lock lock(mutex);
  if (--per_device[ordinal_].shares > 0) return;
  keep_up_to(pool_, 0);  // What queued work still holds goes at the program's next wait.
  driver().cuMemPoolTrimTo(pool_, 0);
}

}  // namespace foveal::cuda
