#include "generators/common/kernel_generator.h"
#include "generators/threshold/noise.h"
#include "generators/threshold/otsu.h"
#include "generators/threshold/wide_otsu.h"

namespace foveal {

// Forms: "dense", where `has_bytes` says that the values are those of an 8-bit integer type, and
// "wide", for those of any other integer type.
class OtsuGenerator : public KernelGenerator<OtsuGenerator> {
 public:
  Input<Buffer<void, 2>> rows{"rows"};
  Input<bool> has_bytes{"has_bytes"};
  Output<Buffer<void, 1>> output{"output"};

  void configure() {
    rows.set_type(element);
    output.set_type(real_type(element));
  }

  void generate() {
    make_dense(rows);
    if (has_form("wide")) {
      finish(WideOtsu(rows));
    } else {
      finish(Otsu(rows, has_bytes,
                  on_gpu() ? gpu_partition(parsed_knobs()) : cpu_partition(parsed_knobs())));
    }
  }

 private:
  template <typename Algorithm>
  void finish(Algorithm otsu) {
    output = otsu.output;
    make_dense(output);
    schedule_for_target(otsu);
  }
};

// Form: "dense".
class SampleGenerator : public KernelGenerator<SampleGenerator> {
 public:
  Input<Buffer<void, 2>> pixels{"pixels"};
  Input<int> step{"step"}, stride{"stride"}, extent{"extent"};
  Input<Buffer<void, 1>> ceilings{"ceilings"};
  Input<bool> has_ceilings{"has_ceilings"};
  Output<Buffer<void, 3>> output{"output"};

  void configure() {
    pixels.set_type(element);
    ceilings.set_type(real_type(element));
    output.set_type(real_type(element));
  }

  void generate() {
    make_dense(pixels);
    make_dense(ceilings);
    Sample sample({pixels, step, stride, extent, ceilings, has_ceilings});
    output = sample.output;
    output.dim(2).set_extent(3);
    make_dense(output);
    schedule_for_target(sample);
  }
};

// Form: "dense". The output may be `otsu` itself.
class NoiseCutGenerator : public KernelGenerator<NoiseCutGenerator> {
 public:
  Input<Buffer<void, 2>> values{"values"};
  Input<Buffer<void, 3>> quantiles{"quantiles"};
  Input<double> snr{"snr"};
  Input<Buffer<void, 1>> otsu{"otsu"};
  Input<bool> has_otsu{"has_otsu"};
  Output<Buffer<void, 1>> output{"output"};

  void configure() {
    values.set_type(element);
    quantiles.set_type(element);
    otsu.set_type(element);
    output.set_type(element);
  }

  void generate() {
    make_dense(values);
    NoiseCut cut(values, quantiles, snr, otsu, has_otsu);
    output = cut.output;
    schedule_for_target(cut);
  }
};

}  // namespace foveal

HALIDE_REGISTER_GENERATOR(foveal::OtsuGenerator, otsu)
HALIDE_REGISTER_GENERATOR(foveal::SampleGenerator, sample)
HALIDE_REGISTER_GENERATOR(foveal::NoiseCutGenerator, noise_cut)
