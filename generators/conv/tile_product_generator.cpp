#include "generators/common/kernel_generator.h"
#include "generators/conv/tile_product.h"

namespace foveal {
namespace {

void constrain_spectrum(Halide::OutputImageParam spectrum, int side) {
  spectrum.dim(0).set_extent(Fourier::kLanes).dim(1).set_extent(2);
  spectrum.dim(2).set_extent(side).dim(3).set_extent(side / Fourier::kLanes);
  int stride = 1;
  for (const auto& [axis, extent] :
       {std::pair(0, Fourier::kLanes), {1, 2}, {2, side}, {3, side / Fourier::kLanes}, {4, 0}}) {
    spectrum.dim(axis).set_min(0).set_stride(stride);
    stride *= extent;
  }
}

}  // namespace

// The form is the tiles' side: "side256" or "side512".
class SpectrumGenerator : public KernelGenerator<SpectrumGenerator> {
 public:
  Input<Buffer<double, 2>> weights{"weights"};
  Output<Buffer<double, 5>> output{"output"};

  void generate() {
    Spectrum spectrum(weights, has_form("side256") ? 256 : 512);
    output = spectrum.output;
    make_dense(weights);
    constrain_spectrum(output, spectrum.side);
    schedule_for_cpu(spectrum);
  }
};

// Forms as above. The input's rows are dense, and the output's sides are multiples of 4.
class TileProductGenerator : public KernelGenerator<TileProductGenerator> {
 public:
  Input<Buffer<void, 6>> input{"input"};
  Input<int> first_tile{"first_tile"};
  Input<int> tiles_across{"tiles_across"};
  Input<int> tiles_down{"tiles_down"};
  Input<int> step_x{"step_x"};
  Input<int> step_y{"step_y"};
  Input<int> padding_x{"padding_x"};
  Input<int> padding_y{"padding_y"};
  Input<int> padding_mode{"padding_mode"};
  Input<Buffer<double, 5>> spectrum{"spectrum"};
  Input<double> norm{"norm"};
  Input<double> least{"least"};
  Input<double> bias{"bias"};
  Input<int> activation{"activation"};
  Input<bool> is_whole{"is_whole"};
  Output<Buffer<void, 4>> output{"output"};

  void configure() {
    input.set_type(element);
    output.set_type(element);
  }

  void generate() {
    TileProduct product(
        input,
        {first_tile, tiles_across, tiles_down, step_x, step_y, padding_x, padding_y, padding_mode},
        {spectrum, norm, least, bias, activation, is_whole}, has_form("side256") ? 256 : 512);
    output = product.output;
    make_strided(input);
    input.dim(0).set_stride(1);
    constrain_spectrum(spectrum, product.side);
    make_strided(output);
    output.dim(0).set_stride(1).dim(2).set_extent(2);
    for (const int axis : {0, 1})
      output.dim(axis).set_extent(output.dim(axis).extent() / Fourier::kLanes * Fourier::kLanes);
    schedule_for_cpu(product);
  }
};

}  // namespace foveal

HALIDE_REGISTER_GENERATOR(foveal::SpectrumGenerator, spectrum)
HALIDE_REGISTER_GENERATOR(foveal::TileProductGenerator, tile_product)
