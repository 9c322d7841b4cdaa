#include "runtime/core/variant.h"

#include <algorithm>
#include <cstring>

#include "runtime/core/context.h"
#include "runtime/core/error.h"

namespace foveal {

Choice& Choice::shape(std::initializer_list<int64_t> numbers, size_t compared) {
  std::copy(numbers.begin(), numbers.end(), signature_.begin());
  compared_ = std::min(compared, numbers.size());
  return *this;
}

// Distance is the product of the ratios between two signatures. Past the limit a row says little
// about the call, and its tile may not even fit.
const Tuned* Choice::nearest(const VariantList& list, const foveal_context& context) const {
  constexpr double kFurthest = 16;
  const int32_t device = context.options.device.type;
  const Tuned* best = nullptr;
  double least = 0;
  for (const Tuned* row = list.tuned; row != list.tuned + list.tuned_count; ++row) {
    if ((device == FOVEAL_CPU && row->instruction_set != context.instruction_set) ||
        context.device->name() != row->device_name ||
        !accepts(list.variants[row->variant], device)) {
      continue;
    }
    double distance = 1;
    for (size_t i = 0; i < compared_; ++i) {
      const auto [low, high] = std::minmax(signature_[i], row->signature[i]);
      distance *= static_cast<double>(high) / low;
    }
    if (row->signature == signature_) return row;
    if (distance <= kFurthest && (best == nullptr || distance < least))
      best = row, least = distance;
  }
  return best;
}

bool Choice::accepts(const Variant& variant, int32_t device) const {
  const auto* end = forms_.begin() + count_;
  return variant.device == device && variant.type == type_ &&
         (variant.only_for == nullptr || *variant.only_for == signature_) &&
         std::find(forms_.begin(), end, variant.form) != end;
}

size_t Choice::pick(const VariantList& list, const foveal_context& context) const {
  const int32_t device = context.options.device.type;
  if (context.preferred_variant != nullptr) {
    for (size_t index = 0; index < list.count; ++index) {
      const Variant& variant = list.variants[index];
      if (std::strcmp(variant.name, context.preferred_variant) == 0 && accepts(variant, device)) {
        return index;
      }
    }
  }
  if (const Tuned* row = nearest(list, context)) return row->variant;
  for (size_t rank = 0; rank < count_; ++rank) {
    for (size_t index = 0; index < list.count; ++index) {
      const Variant& variant = list.variants[index];
      if (accepts(variant, device) && forms_[rank] == variant.form) return index;
    }
  }
  fail(FOVEAL_INTERNAL_ERROR, "this build has no variant of ", list.kernel, " for type ", type_);
}

}  // namespace foveal
