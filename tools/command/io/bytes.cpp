#include "tools/command/io/bytes.h"

#include <sys/mman.h>

#include <algorithm>
#include <new>

namespace io {
namespace {

constexpr size_t kLeastMapped = size_t{4} << 20;

}  // namespace

Bytes::Bytes(size_t size) : size_(size) {
  if (size < kLeastMapped) {
    data_ = new unsigned char[size]();
    return;
  }
  void* memory = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) throw std::bad_alloc();
  madvise(memory, size, MADV_HUGEPAGE);  // Faults on small pages take longer than reading a file.
  data_ = static_cast<unsigned char*>(memory);
}

Bytes::Bytes(const Bytes& other) : Bytes(other.size_) { std::copy_n(other.data_, size_, data_); }

Bytes::~Bytes() {
  if (size_ < kLeastMapped) {
    delete[] data_;
  } else {
    munmap(data_, size_);
  }
}

}  // namespace io
