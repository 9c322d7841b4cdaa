#include "generators/common/kernel_generator.h"
#include "generators/select/select.h"

namespace foveal {

// Form: "dense".
class SelectGenerator : public KernelGenerator<SelectGenerator> {
 public:
  Input<Buffer<void, 2>> labels{"labels"};
  Input<Buffer<uint8_t, 2>> keep{"keep"};
  Input<int> largest{"largest"};
  Output<Buffer<int, 2>> output{"output"};
  Output<Buffer<int, 1>> count{"count"};

  void configure() { labels.set_type(element); }

  void generate() {
    make_dense(labels);
    make_dense(keep);
    Select select(labels, keep, largest, on_gpu());
    output = select.output;
    count = select.count;
    make_dense(output);
    make_dense(count);
    schedule_for_target(select);
  }
};

}  // namespace foveal

HALIDE_REGISTER_GENERATOR(foveal::SelectGenerator, select)
