#include "generators/background/background.h"
#include "generators/common/kernel_generator.h"

namespace foveal {

// Form: "strided".
class CellsGenerator : public KernelGenerator<CellsGenerator> {
 public:
  Input<Buffer<void, 7>> image{"image"};
  Output<Buffer<void, 7>> output{"output"};

  void configure() {
    image.set_type(element);
    output.set_type(element);
  }

  void generate() {
    make_strided(image);
    Cells cells(image);
    output = cells.output;
    make_dense(output);
    schedule_for_target(cells);
  }
};

// Form: "dense".
class NeighboursGenerator : public KernelGenerator<NeighboursGenerator> {
 public:
  Input<Buffer<void, 4>> grid{"grid"};
  Output<Buffer<void, 5>> output{"output"};

  void configure() {
    grid.set_type(element);
    output.set_type(element);
  }

  void generate() {
    make_dense(grid);
    Neighbours neighbours(grid);
    output = neighbours.output;
    make_dense(output);
    schedule_for_target(neighbours);
  }
};

// Form: "dense".
class SurfaceGenerator : public KernelGenerator<SurfaceGenerator> {
 public:
  Input<Buffer<void, 4>> grid{"grid"};
  Input<Buffer<void, 1>> fallback{"fallback"};
  Input<int[3]> first{"first"};
  Input<int[3]> pitch{"pitch"};
  Output<Buffer<void, 4>> output{"output"};

  void configure() {
    grid.set_type(element);
    fallback.set_type(element);
    output.set_type(element);
  }

  void generate() {
    make_dense(grid);
    make_dense(fallback);
    // Bounds inference needs to know the sign.
    const auto axis = [&](int i) { return Surface::Axis{first[i], max(pitch[i], 1)}; };
    Surface surface(grid, fallback, {axis(0), axis(1), axis(2)});
    output = surface.output;
    make_dense(output);
    schedule_for_target(surface);
  }
};

}  // namespace foveal

HALIDE_REGISTER_GENERATOR(foveal::CellsGenerator, cells)
HALIDE_REGISTER_GENERATOR(foveal::NeighboursGenerator, neighbours)
HALIDE_REGISTER_GENERATOR(foveal::SurfaceGenerator, surface)
