// One call of the C interface: its scratch, its threads and its kernels. Generated code receives
// it as Halide's user_context, so the runtime hooks need no global state.
#pragma once

#include <atomic>
#include <exception>
#include <memory>
#include <mutex>
#include <utility>

#include "runtime/core/context.h"
#include "runtime/core/error.h"
#include "runtime/core/variant.h"
#include "runtime/core/view.h"

namespace foveal {

template <typename Context>
Context& checked(Context* context) {
  require(context != nullptr, "context is null");
  return *context;
}

class Call {
 public:
  explicit Call(foveal_context* context);
  ~Call();
  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;

  const foveal_context& context() const { return context_; }
  foveal_device location() const { return context_.options.device; }
  bool on_gpu() const { return location().type == FOVEAL_CUDA; }
  // Whether a front may read its data and choose other kernels or axes than the usual. A GPU would
  // have to wait for that, and the tuner asks about the usual kernel.
  bool may_recast() const { return !on_gpu() && context_.substitute == nullptr; }
  Device& device() const { return *context_.device; }
  void* stream() const { return context_.options.stream; }
  int workers() const { return on_gpu() ? device().multiprocessors() : context_.options.threads; }
  cuda::Module& running_module() const { return *running_module_; }

  // Safe on any of the call's threads.
  void* take_scratch(size_t bytes);
  void return_scratch(void* memory) noexcept;

  void zero(const View& dense) const;
  // Those of an array of optional views that are there.
  template <typename Views>
  void zero_all(const Views& views) const {
    for (const std::optional<View>& view : views) {
      if (view) zero(*view);
    }
  }
  void fill(const View& dense_floats, float value) const;

  // Runs body(0) to body(count - 1) on the context's threads, and rethrows the first failure.
  template <typename Body>
  void parallel_for(int count, const Body& body) {
    struct Loop {
      Call& call;
      const Body& body;
    } loop{*this, body};
    const auto task = [](void* closure, int index) noexcept {
      const Loop& running = *static_cast<Loop*>(closure);
      if (!running.call.failed_) running.call.capture([&] { running.body(index); });
    };
    pool().run(count, task, &loop);
    rethrow_failure();
  }

  template <typename Function>
  struct Picked {
    const Variant* variant;
    Function* entry;
  };

  // For a type that only some forms are compiled for.
  bool has_variant(const VariantList& list, const Choice& choice) const {
    return (context_.substitute != nullptr && context_.substitute->serves(list.kernel, choice)) ||
           choice.accepts_any(list.variants, list.count, location().type);
  }

  // The variant of a kernel that suits `choice`.
  template <typename Function>
  Picked<Function> pick(const Kernel<Function>& kernel, const Choice& choice) const {
    if (context_.substitute != nullptr) {
      const auto [variant, entry] = context_.substitute->pick(kernel.list.kernel, choice);
      if (variant != nullptr) return {variant, reinterpret_cast<Function*>(entry)};
    }
    const size_t index = choice.pick(kernel.list, context_);
    return {&kernel.list.variants[index],
            kernel.entries[index][static_cast<size_t>(context_.instruction_set)]};
  }

  template <typename Function, typename... Arguments>
  void run(const Kernel<Function>& kernel, const Choice& choice, Arguments&&... arguments) {
    run(pick(kernel, choice), std::forward<Arguments>(arguments)...);
  }

  template <typename Function, typename... Arguments>
  void run(const Picked<Function>& picked, Arguments&&... arguments) {
    begin_variant(*picked.variant);
    const int code = picked.entry(this, std::forward<Arguments>(arguments)...);
    rethrow_failure();
    if (code != 0) fail(FOVEAL_INTERNAL_ERROR, picked.variant->name, " failed with code ", code);
  }

  // No exception may cross generated code. This keeps the first for `run`, and gives a Halide
  // error code.
  template <typename Body>
  int capture(Body body) noexcept {
    try {
      body();
      return 0;
    } catch (...) {
      keep_failure();
      return -1;
    }
  }

 private:
  ThreadPool& pool();
  void begin_variant(const Variant& variant);
  void keep_failure() noexcept;
  void rethrow_failure();

  foveal_context& context_;
  cuda::Module* running_module_ = nullptr;
  std::mutex mutex_;
  std::atomic<bool> failed_{false};
  std::exception_ptr failure_;
};

struct ReturnScratch {
  Call* call = nullptr;
  void operator()(void* memory) const { call->return_scratch(memory); }
};

// Uninitialised elements on the call's device.
template <typename Element>
using Scratch = std::unique_ptr<Element[], ReturnScratch>;

template <typename Element>
Scratch<Element> make_scratch(Call& call, int64_t count) {
  if (count == 0) return {};
  const auto bytes = static_cast<size_t>(Dims{count, sizeof(Element)}.product());
  return {static_cast<Element*>(call.take_scratch(bytes)), {&call}};
}

// A view, with its scratch if it lies in any.
struct Held {
  View view;
  Scratch<std::byte> memory;
};

Held make_tensor(Call& call, const Spec& spec);

// The caller's output if there is one, and otherwise scratch.
inline Held output_or_scratch(Call& call, const std::optional<View>& output, const Spec& spec) {
  return output ? Held{*output, {}} : make_tensor(call, spec);
}

}  // namespace foveal
