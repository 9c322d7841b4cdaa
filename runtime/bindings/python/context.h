// A C context, whose calls release the GIL.
#pragma once

#include <array>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "loan.h"
#include "tensor.h"

namespace binding {

struct Slot;

// An operation with its arguments.
struct Job {
  foveal_status (*invoke)(const std::byte* bytes, const Slot* parameters);
  const std::byte* bytes;
  const Slot* parameters;
  nb::handle framework;
  const std::vector<nb::object>& arguments;  // What the pointers among the bytes lead to.
};

class Context {
 public:
  // With `borrows`, an operation's scratch comes from its framework.
  Context(int32_t device_type, int32_t device_id, bool borrows);
  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;
  ~Context();

  foveal_context* get() const { return context_; }
  foveal_device device() const { return {gpu_ ? FOVEAL_CUDA : FOVEAL_CPU, device_id_}; }
  std::optional<int> gpu() const { return gpu_ ? std::optional(device_id_) : std::nullopt; }

  // Calls a function of the C interface on this context.
  template <typename Function, typename... Arguments>
  void call(Function function, Arguments... arguments) const {
    require_idle();
    check(without_gil(function, context_, arguments...));
  }

  void run(const Job& job) {
    if (gpu_) return run_on_gpu(*gpu_, job);
    check(without_gil(job.invoke, job.bytes, job.parameters));
  }

  void set_stream(uintptr_t stream);

  // The elements in row-major order. Waits for the stream.
  nb::bytes read(const Tensor& source) const;

  // Of dense int32 counts, or 0 if there are none. Waits for the stream.
  int32_t largest(const foveal_tensor& counts) const;

  // Queues the copies. None is empty.
  void gather(const std::vector<Runs>& all) const;

  // The rows that the last table had, of the calls with this hash.
  int32_t& last_rows(uint64_t key) {
    auto& [known, rows] = last_rows_[key % last_rows_.size()];
    if (std::exchange(known, key) != key) rows = 0;
    return rows;
  }

 private:
  template <typename Function, typename... Arguments>
  static foveal_status without_gil(Function function, Arguments... arguments) {
    PyThreadState* thread = PyEval_SaveThread();
    const foveal_status status = function(arguments...);
    or_wait_for_exit([&] { PyEval_RestoreThread(thread); });
    return status;
  }

  void require_idle() const;
  void run_on_gpu(const Gpu& gpu, const Job& job);
  foveal_status run_on_loan(const Job& job, const Capture& capture, Loan& loan);

  foveal_context* context_ = nullptr;
  int32_t device_id_;
  bool borrows_;
  void* stream_ = nullptr;
  std::optional<Gpu> gpu_;
  Loan* loan_ = nullptr;  // During an operation.

  // The scratch that recent calls needed, by a hash of their operation and shapes.
  struct Need {
    uint64_t key = 0;
    size_t bytes = 0;
  };
  std::array<Need, 256> needs_;
  std::array<std::pair<uint64_t, int32_t>, 31> last_rows_{};

  // The calls that one stream adds to one graph follow each other, and so share an arena.
  struct {
    uint64_t capture = 0;
    void* stream = nullptr;
    Loan::Memory arena;
  } captured_;
};

}  // namespace binding
