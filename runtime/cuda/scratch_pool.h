// A share in a device's pool of scratch. The pool is foveal's own, so that it can keep its memory
// between calls without changing the program's default one.
#pragma once

#include <cuda.h>

namespace foveal::cuda {

// Made and destroyed while the device's context is current. The last share to go empties the pool.
class ScratchPool {
 public:
  explicit ScratchPool(int ordinal);
  ~ScratchPool();
  ScratchPool(const ScratchPool&) = delete;
  ScratchPool& operator=(const ScratchPool&) = delete;

  CUmemoryPool get() const { return pool_; }

 private:
  int ordinal_;
  CUmemoryPool pool_ = nullptr;
};

}  // namespace foveal::cuda
