#include "generators/common/kernel_generator.h"
#include "generators/gaussian/coarse.h"
#include "generators/gaussian/score.h"
#include "generators/gaussian/spread.h"

namespace foveal {

// Forms: "planar" (dense rows), "grey" (also one channel), "rgb" and "strided". The tag "three"
// fixes the channels. "5" and "uptoN" fix both radii, with zeros for the taps past a shorter one.
// Only "gated" reads the gate. The output may be `base` itself, so no schedule may compute a pixel
// twice.
class ScoreGenerator : public KernelGenerator<ScoreGenerator> {
 public:
  Input<Buffer<void, 4>> image{"image"};
  Input<int> radius_x{"radius_x", 0, 0, kLongestScore};
  Input<double[kLongestScore]> taps_x{"taps_x"};
  Input<int> radius_y{"radius_y", 0, 0, kLongestScore};
  Input<double[kLongestScore]> taps_y{"taps_y"};
  Input<float> sign{"sign"};
  Input<Buffer<void, 1>> weights{"weights"};
  Input<bool> has_weights{"has_weights"};
  Input<Buffer<void, 3>> base{"base"};
  Input<bool> has_base{"has_base"};
  Input<Buffer<int, 0>> gate{kGateName};
  Output<Buffer<void, 3>> output{"output"};

  void configure() {
    image.set_type(element);
    weights.set_type(real_type(element));
    base.set_type(real_type(element));
    output.set_type(real_type(element));
  }

  void generate() {
    int channels = 0;
    if (has_form("grey")) channels = 1;
    if (has_form("rgb") || has_form("three")) channels = 3;
    constrain_image(image);
    if (channels == 1) Layout(image, 2).make_planar();
    make_strided(weights);
    make_dense(base);
    std::vector<int> radius = parsed_knobs().numbers_in("uptoN");
    if (has_form("5")) radius = {5};
    const auto axis = [&](const Expr& given, const auto& taps) {
      return Score::Axis{radius.empty() ? given : radius[0], {taps.begin(), taps.end()}};
    };
    Score score({image,
                 channels,
                 {axis(radius_x, taps_x), axis(radius_y, taps_y)},
                 sign,
                 weights,
                 has_weights,
                 base,
                 has_base,
                 has_form("gated") ? gate() : Expr(),
                 on_gpu()});
    output = score.output;
    make_dense(output);
    schedule_for_target(score);
    add_gate_pass(get_pipeline());
  }
};

// Form: "rows", for dense rows.
class ShrinkGenerator : public KernelGenerator<ShrinkGenerator> {
 public:
  Input<Buffer<void, 3>> image{"image"};
  Output<Buffer<float, 3>> output{"output"};

  void configure() { image.set_type(element); }

  void generate() {
    make_strided(image);
    image.dim(0).set_stride(1);
    Shrink shrink(image);
    output = shrink.output;
    make_dense(output);
    schedule_for_target(shrink);
  }
};

// Form: "dense".
class EnlargeGenerator : public KernelGenerator<EnlargeGenerator> {
 public:
  Input<Buffer<float, 3>> coarse{"coarse"};
  Output<Buffer<float, 3>> output{"output"};

  void generate() {
    make_dense(coarse);
    Enlarge enlarge(coarse);
    output = enlarge.output;
    make_dense(output);
    schedule_for_target(enlarge);
  }
};

// What spread and mend take first. Rows are dense. Only a GPU reads the gate.
template <typename Derived>
class PassGenerator : public KernelGenerator<Derived> {
 public:
  template <typename Value>
  using In = Halide::GeneratorInput<Value>;

  In<Halide::Buffer<void, 3>> values{"values"}, weights{"weights"};
  In<bool> has_weights{"has_weights"};
  In<double[kLongestSpread + 1]> taps{"taps"};
  In<int> count{"count", 1, 1, 2 * kLongestSpread + 1};
  In<int> step{"step", 1, 1, kCoarseStep}, shift{"shift"}, spacing{"spacing", 1, 1, kCoarseStep},
      origin{"origin"};
  In<Halide::Buffer<int, 0>> gate{kGateName};

 protected:
  static void make_rows(Halide::OutputImageParam buffer) {
    make_strided(buffer);
    buffer.dim(0).set_stride(1);
  }

  Spread::Request request(bool along_x, bool resamples) {
    make_rows(values);
    make_rows(weights);
    const Halide::Expr radius = count / 2;
    return {values,
            weights,
            has_weights,
            along_x,
            {taps.begin(), taps.end()},
            count,
            resamples ? Halide::Expr(step) : 1,
            resamples ? Halide::Expr(shift) : -radius,
            resamples ? Halide::Expr(spacing) : 1,
            resamples ? Halide::Expr(origin) : 0,
            this->on_gpu() ? gate() : Halide::Expr()};
  }

  void finish(Spread& pass) {
    this->schedule_for_target(pass);
    add_gate_pass(this->get_pipeline());
  }
};

// Forms: "y" or "x", the axis. With "level" the pass neither shrinks nor enlarges.
class SpreadGenerator : public PassGenerator<SpreadGenerator> {
 public:
  Output<Func> output{"output", 3};

  void configure() {
    values.set_type(element);
    weights.set_type(element);
    output.set_type({element, element});
  }

  void generate() {
    Spread pass = Spread::with_weights(request(has_form("x"), !has_form("level")));
    output = pass.output;
    make_dense(pass.output.output_buffers()[0]);
    finish(pass);
  }
};

// The last pass. Form: "y". The output may be `known` itself.
class MendGenerator : public PassGenerator<MendGenerator> {
 public:
  Input<Buffer<void, 3>> image{"image"}, base{"base"}, known_values{"known"};
  Input<bool> has_base{"has_base"}, has_known{"has_known"};
  Input<float> sign{"sign"}, least_weight{"least_weight"};
  Output<Buffer<void, 3>> output{"output"};

  void configure() {
    for (auto* buffer : {&values, &weights, &image, &base, &known_values})
      buffer->set_type(element);
    output.set_type(element);
  }

  void generate() {
    make_rows(image);
    make_dense(base);
    make_dense(known_values);
    Spread pass = Spread::to_result(
        request(false, true), {image, base, known_values, has_base, has_known, sign, least_weight});
    output = pass.output;
    make_dense(output);
    finish(pass);
  }
};

// Form: "dense".
class GapsGenerator : public KernelGenerator<GapsGenerator> {
 public:
  Input<Buffer<void, 4>> images{"images"};
  Input<int[3]> radius{"radius"};
  Output<Buffer<int, 0>> output{"output"};

  void configure() { images.set_type(element); }

  void generate() {
    make_dense(images);
    Gaps gaps(images, {radius.begin(), radius.end()});
    output = gaps.output;
    schedule_for_target(gaps);
  }
};

}  // namespace foveal

HALIDE_REGISTER_GENERATOR(foveal::ScoreGenerator, score)
HALIDE_REGISTER_GENERATOR(foveal::ShrinkGenerator, shrink)
HALIDE_REGISTER_GENERATOR(foveal::EnlargeGenerator, enlarge)
HALIDE_REGISTER_GENERATOR(foveal::SpreadGenerator, spread)
HALIDE_REGISTER_GENERATOR(foveal::MendGenerator, mend)
HALIDE_REGISTER_GENERATOR(foveal::GapsGenerator, gaps)
