// Relaxed atomics on integers of 32 or 64 bits, for code that runs on either device.
#pragma once

#include <type_traits>

#include "runtime/ops/label/job.h"

namespace foveal::atomic {

#ifdef __CUDA_ARCH__

template <typename Value>
__device__ auto* native(Value& slot) {
  // NOLINTNEXTLINE(google-runtime-int): the type of CUDA's 64-bit atomics.
  using Bits = std::conditional_t<sizeof(Value) == 8, unsigned long long, unsigned>;
  return reinterpret_cast<std::conditional_t<std::is_same_v<Value, int32_t>, int32_t, Bits>*>(
      &slot);
}

// It may be as old as the last barrier.
template <typename Value>
__device__ Value load(const Value& slot) {
  return slot;
}
template <typename Value>
__device__ void store(Value& slot, Value value) {
  slot = value;
}
template <typename Value>
__device__ Value add(Value& slot, Value value) {
  return atomicAdd(native(slot), value);
}
template <typename Value>
__device__ Value replace(Value& slot, Value expected, Value value) {
  return atomicCAS(native(slot), expected, value);
}
template <typename Value>
__device__ void lower(Value& slot, Value value) {
  atomicMin(native(slot), value);
}
template <typename Value>
__device__ void raise(Value& slot, Value value) {
  atomicMax(native(slot), value);
}

#else

template <typename Value>
Value load(const Value& slot) {
  return __atomic_load_n(&slot, __ATOMIC_RELAXED);
}
template <typename Value>
void store(Value& slot, Value value) {
  __atomic_store_n(&slot, value, __ATOMIC_RELAXED);
}

// These two give what the slot held.
template <typename Value>
Value add(Value& slot, Value value) {
  return __atomic_fetch_add(&slot, value, __ATOMIC_RELAXED);
}
template <typename Value>
Value replace(Value& slot, Value expected, Value value) {
  __atomic_compare_exchange_n(&slot, &expected, value, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED);
  return expected;
}

template <typename Value>
void lower(Value& slot, Value value) {
  for (Value held = load(slot); value < held;) held = replace(slot, held, value);
}
template <typename Value>
void raise(Value& slot, Value value) {
  for (Value held = load(slot); value > held;) held = replace(slot, held, value);
}

#endif

}  // namespace foveal::atomic
