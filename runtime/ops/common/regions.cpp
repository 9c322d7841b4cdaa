// watershed and select share this struct, and a static program may link either alone.
#include "runtime/core/structs.h"
#include "runtime/ops/common/options.h"

foveal_status foveal_regions_outputs_init(foveal_regions_outputs* outputs, size_t size) {
  return foveal::init_struct(__func__, outputs, size);
}
