#include "runtime/core/variant.h"

#include <algorithm>
#include <cstring>

#include "runtime/core/context.h"
#include "runtime/core/error.h"

namespace foveal {

bool Choice::accepts(const Variant& variant, int32_t device) const {
  const auto* end = forms_.begin() + count_;
  return variant.device == device && variant.type == type_ &&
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
  for (size_t rank = 0; rank < count_; ++rank) {
    for (size_t index = 0; index < list.count; ++index) {
      const Variant& variant = list.variants[index];
      if (accepts(variant, device) && forms_[rank] == variant.form) return index;
    }
  }
  fail(FOVEAL_INTERNAL_ERROR, "this build has no variant beside ", list.variants[0].name,
       " for type ", type_);
}

}  // namespace foveal
