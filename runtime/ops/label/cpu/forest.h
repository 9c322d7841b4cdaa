// Union-find over an image's runs, numbered in raster order.
#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>

namespace foveal::cpu {

// An entry is an earlier run of the same component or, at a root, the complement of a value:
// first the component's area, later its label. A root is thus its component's first run.
class Forest {
 public:
  Forest() = default;
  explicit Forest(int32_t* entries) : entries_(entries) {}

  bool is_root(int32_t run) const { return entries_[run] < 0; }
  int32_t value(int32_t root) const { return ~entries_[root]; }
  void set_value(int32_t root, int32_t value) const { entries_[root] = ~value; }

  // The parent, or a root itself. After `flatten` that is the root.
  int32_t hop(int32_t run) const { return is_root(run) ? run : entries_[run]; }

  // Without a branch, since whether runs touch is unpredictable. `other` is read either way.
  void start(int32_t run, int32_t other, bool joined, int32_t value) const {
    const int32_t keep = -static_cast<int32_t>(joined);
    entries_[run] = (hop(other) & keep) | (~value & ~keep);
  }

  // Starts `count` runs, each joined to the next of as many earlier ones from `other` on.
  void start_in_step(int32_t run, int32_t other, int count) const {
    int32_t* __restrict own = entries_ + run;
    const int32_t* __restrict others = entries_ + other;
    for (int i = 0; i < count; ++i) own[i] = others[i] < 0 ? other + i : others[i];
  }

  bool has_equal_entries(int32_t first, int32_t other, int32_t count) const {
    return std::equal(entries_ + first, entries_ + first + count, entries_ + other);
  }

  bool has_root(int32_t first, int count) const {
    int32_t signs = 0;
    for (int i = 0; i < count; ++i) signs |= entries_[first + i];
    return signs < 0;
  }

  int32_t find(int32_t run) const {
    for (int32_t parent = hop(run); !is_root(parent); parent = hop(run)) {
      run = entries_[run] = entries_[parent];
    }
    return hop(run);
  }

  // Joins the trees of two runs. If they were apart, first calls on_merge(the root that stays, the
  // one that goes), while both have their values.
  template <typename OnMerge>
  void unite(int32_t a, int32_t b, OnMerge on_merge) const {
    a = find(a);
    b = find(b);
    if (a == b) return;
    if (b < a) std::swap(a, b);
    on_merge(a, b);
    entries_[b] = a;
  }

  void unite(int32_t a, int32_t b) const {
    unite(a, b, [](int32_t, int32_t) {});
  }

  // Points runs first to last - 1 at their roots, given that no parent lies before `first`.
  void flatten(int32_t first, int32_t last) const {
    for (int32_t run = first; run < last; ++run) {
      const int32_t entry = entries_[run];
      const int32_t root = hop(hop(run));
      entries_[run] = entry < 0 ? entry : root;
    }
  }

 private:
  int32_t* entries_ = nullptr;
};

}  // namespace foveal::cpu
