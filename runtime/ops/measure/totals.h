// How the parts of an object add up. A part's add_to(total, how) takes one of these two.
#pragma once

#include "runtime/ops/label/atomics.h"

namespace foveal {

__extension__ using Int128 = __int128;

struct Alone {
  template <typename Value>
  FOVEAL_ANY_DEVICE static void add(Value& slot, Value value) {
    slot += value;
  }
  template <typename Value>
  FOVEAL_ANY_DEVICE static void lower(Value& slot, Value value) {
    slot = value < slot ? value : slot;
  }
  template <typename Value>
  FOVEAL_ANY_DEVICE static void raise(Value& slot, Value value) {
    slot = value > slot ? value : slot;
  }
};

struct BesideOthers {
  template <typename Value>
  FOVEAL_ANY_DEVICE static void add(Value& slot, Value value) {
    if (value != 0) atomic::add(slot, value);
  }
  // Whoever makes the low half wrap adds the carry, so the total is right in the end.
  FOVEAL_ANY_DEVICE static void add(Int128& slot, Int128 value) {
    auto* halves = reinterpret_cast<uint64_t*>(&slot);
    const auto low = static_cast<uint64_t>(value);
    const bool wraps = low != 0 && atomic::add(halves[0], low) + low < low;
    add(halves[1], static_cast<uint64_t>(value >> 64) + (wraps ? 1 : 0));
  }
  template <typename Value>
  FOVEAL_ANY_DEVICE static void lower(Value& slot, Value value) {
    atomic::lower(slot, value);
  }
  template <typename Value>
  FOVEAL_ANY_DEVICE static void raise(Value& slot, Value value) {
    atomic::raise(slot, value);
  }
};

// The parts of the labels that a thread or a warp met last, which spare most atomics. A label of 0
// marks a free slot, and must be set at the start.
template <typename Part, int kSlots>
struct RecentParts {
  int32_t labels[kSlots];
  alignas(Part) unsigned char parts[kSlots][sizeof(Part)];  // Shared memory takes no constructor.

  FOVEAL_ANY_DEVICE static int slot_of(int32_t label) { return label % kSlots; }

  // `totals` starts with the row of label 1.
  FOVEAL_ANY_DEVICE void add(int32_t label, const Part& part, Part* totals) {
    const int slot = slot_of(label);
    if (labels[slot] == label) return part.add_to(at(slot), Alone());
    flush(slot, totals);
    labels[slot] = label;
    at(slot) = part;
  }

  FOVEAL_ANY_DEVICE void flush(int slot, Part* totals) {
    if (labels[slot] != 0) at(slot).add_to(totals[labels[slot] - 1], BesideOthers());
  }

 private:
  FOVEAL_ANY_DEVICE Part& at(int slot) { return *reinterpret_cast<Part*>(parts[slot]); }
};

}  // namespace foveal
