#include "generators/spot/aim.h"

namespace foveal {

// A few rows per image are not worth a thread.
void schedule_cpu(Aim& p, const Knobs& /*knobs*/) { p.output.unroll(p.field); }

}  // namespace foveal
