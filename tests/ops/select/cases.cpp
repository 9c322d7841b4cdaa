#include "tests/ops/select/reference.h"
#include "tests/support/labels_case.h"

namespace {

class SelectCase : public LabelsCase {
 public:
  explicit SelectCase(const Origin& origin) : LabelsCase(origin) {
    const foveal_dtype dtype = integer_type();
    const int rows = random.among({0, side(40), side(300), side(3000)});
    labels_ = draw_labels(dtype, rows + 2);
    keep_ = patches_of(batch + Shape{rows}, {1}).as<long double>();
    tensor_ = input(labels_, dtype);
    flags_ = input(keep_, random.among({kBool, kUint8}));
    const auto query = [&](const foveal_tensor* labels, const int32_t* axes, int32_t which,
                           foveal_spec* spec) {
      return foveal_select_query(labels, flags_, *axes, which, spec);
    };
    outputs_.labels = optional_output(query, tensor_, ndim, FOVEAL_OUTPUT_LABELS, 0.8);
    outputs_.count = optional_output(query, tensor_, ndim, FOVEAL_OUTPUT_COUNT);
  }

  foveal_status run(foveal_context* context) override {
    return foveal_select(context, tensor_, flags_, ndim, &outputs_);
  }

 protected:
  void check_outputs() const override {
    for (int64_t n = 0; n < size_of(batch); ++n) {
      const auto [labels, count] = reference::select(entry(labels_, n), entry(keep_, n).values);
      if (outputs_.labels != nullptr) {
        EXPECT_TRUE(matches(entry(wanted.at(FOVEAL_OUTPUT_LABELS)->read_exact(), n), labels));
      }
      if (outputs_.count != nullptr) {
        EXPECT_EQ(wanted.at(FOVEAL_OUTPUT_COUNT)->read_exact().values[n], count);
      }
    }
  }

 private:
  foveal_regions_outputs outputs_ = defaults(foveal_regions_outputs_init);
  Exact labels_, keep_;
  const foveal_tensor *tensor_, *flags_;
};

}  // namespace

std::unique_ptr<Case> select_case(const Case::Origin& origin) {
  return std::make_unique<SelectCase>(origin);
}
