// spot's first step.
#pragma once

#include <optional>

#include "runtime/core/call.h"
#include "runtime/ops/background/background.h"
#include "runtime/ops/common/images.h"
#include "runtime/ops/gaussian/gaussian.h"

namespace foveal {

// Images are (n, c, y, x), and volumes (n, z, y, x).
class Scoring {
 public:
  // Checks the options. `size` is one image's or volume's. Without `arguments` it checks only the
  // tensors' shapes, and cannot run.
  Scoring(const foveal_spot_options& options, const ImageAxes& axes, const Dims& size,
          Arguments* arguments);

  Type type_to_read(const View& images) const;
  // Whether the score is their one channel, or its negative.
  bool keeps_values_of(const View& images) const;
  // Whether it is that channel as it stands, and dense. Floats are not, as they may be infinite.
  bool is_identity_on(const View& images) const;
  // Between two pixels of the score whose noise is independent.
  int64_t noise_step() const;

  // `images` have the type to read. `score` is dense, and of their real type. If
  // asked, it gives the intensity: dense, and of their type or the score's.
  Held run(Call& call, const View& images, const View& score, bool gives_intensity) const;

 private:
  void read_weights(const foveal_spot_options& options, const ImageAxes& axes,
                    Arguments* arguments);
  // The mix, less its background: one channel, or else a volume.
  Held intensity_of(Call& call, const View& images, const std::optional<View>& weights) const;
  void filter(Call& call, const View& weight, const View& images, const View& score) const;

  bool is_volume_, has_alpha_;
  float sign_;
  Sigmas sigmas_;
  std::optional<Sigmas> background_sigmas_;
  std::optional<CellGrid> background_grid_;
  std::optional<View> channel_weights_, weight_;
};

}  // namespace foveal
