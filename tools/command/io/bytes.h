// Host memory for pixels.
#pragma once

#include <cstddef>
#include <utility>

namespace io {

// Starts as zeros. Unlike a vector's, those of a large one cost nothing until they are written.
class Bytes {
 public:
  Bytes() = default;
  explicit Bytes(size_t size);
  Bytes(const Bytes& other);
  Bytes(Bytes&& other) noexcept
      : data_(std::exchange(other.data_, nullptr)), size_(std::exchange(other.size_, 0)) {}
  Bytes& operator=(Bytes other) noexcept {
    std::swap(data_, other.data_);
    std::swap(size_, other.size_);
    return *this;
  }
  ~Bytes();

  size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  unsigned char* data() { return data_; }
  const unsigned char* data() const { return data_; }
  unsigned char* begin() { return data_; }
  const unsigned char* begin() const { return data_; }
  unsigned char* end() { return data_ + size_; }
  const unsigned char* end() const { return data_ + size_; }
  unsigned char& operator[](size_t index) { return data_[index]; }
  const unsigned char& operator[](size_t index) const { return data_[index]; }

 private:
  unsigned char* data_ = nullptr;
  size_t size_ = 0;
};

}  // namespace io
