// All of spot's outputs, for the tests that call it.
#pragma once

#include "tests/support/backend.h"

class SpotFixture : public BackendTest {
 protected:
  foveal_spot_options options = defaults(foveal_spot_options_init);

  struct Outputs {
    Tensor score, threshold, labels, count, area, bbox, centroid;
    Tensor chosen, chosen_area, chosen_bbox, gazes, patches;

    foveal_spot_outputs all() const {
      return {sizeof(foveal_spot_outputs),
              0,
              score,
              threshold,
              labels,
              count,
              area,
              bbox,
              centroid,
              chosen,
              chosen_area,
              chosen_bbox,
              gazes,
              patches,
              nullptr};
    }
  };

  // Noise with many objects in it, in which the default options find them.
  static Array<uint8_t> scene(int seed, const Shape& shape) {
    Random random(seed);
    Array<uint8_t> image = random.noise<uint8_t>(shape);
    const Array<uint8_t> set =
        random.mask({1, size_of(shape) / shape.back(), shape.back()}, 0.1, 6);
    for (size_t i = 0; i < set.values.size(); ++i)
      image.values[i] = image.values[i] / 8 + 200 * set.values[i];
    return image;
  }

  Outputs poisoned_outputs(const Tensor& images) const {
    const auto make = [&](int32_t output) {
      foveal_spec spec{};
      EXPECT_OK(foveal_spot_query(images, &options, output, &spec));
      return poisoned(spec);
    };
    return {make(FOVEAL_OUTPUT_SCORE),       make(FOVEAL_OUTPUT_THRESHOLD),
            make(FOVEAL_OUTPUT_LABELS),      make(FOVEAL_OUTPUT_COUNT),
            make(FOVEAL_OUTPUT_AREA),        make(FOVEAL_OUTPUT_BBOX),
            make(FOVEAL_OUTPUT_CENTROID),    make(FOVEAL_OUTPUT_CHOSEN),
            make(FOVEAL_OUTPUT_CHOSEN_AREA), make(FOVEAL_OUTPUT_CHOSEN_BBOX),
            make(FOVEAL_OUTPUT_GAZES),       make(FOVEAL_OUTPUT_PATCHES)};
  }

  foveal_status run(foveal_context* on, const Tensor& images, const Outputs& outputs) const {
    const foveal_spot_outputs all = outputs.all();
    return foveal_spot(on, images, &all, &options);
  }

  Outputs spot(const Tensor& images) const {
    Outputs outputs = poisoned_outputs(images);
    EXPECT_OK(run(context(), images, outputs));
    return outputs;
  }

  static void expect_same(const Outputs& actual, const Outputs& expected) {
    for (const auto field :
         {&Outputs::score, &Outputs::threshold, &Outputs::gazes, &Outputs::patches}) {
      EXPECT_TRUE(matches((actual.*field).read<float>(), (expected.*field).read<float>()));
    }
    for (const auto field : {&Outputs::labels, &Outputs::count, &Outputs::area, &Outputs::bbox,
                             &Outputs::chosen, &Outputs::chosen_area, &Outputs::chosen_bbox}) {
      EXPECT_TRUE(matches((actual.*field).read<int32_t>(), (expected.*field).read<int32_t>()));
    }
    EXPECT_TRUE(matches(actual.centroid.read<double>(), expected.centroid.read<double>()));
  }
};
