// The generated kernels. Each signature follows the inputs and outputs of its generator, and the
// tables that the build writes are compiled against it.
#pragma once

#include <HalideRuntime.h>

#include "runtime/core/variant.h"

namespace foveal::kernels {

using Raw = halide_buffer_t*;

using Aim = int(const void* call, Raw bbox, Raw centroid, double extent, Raw output);
using Conv = int(const void* call, Raw input, Raw weights,        //
                 int kernel_x, int kernel_y, int kernel_z,        //
                 int stride_x, int stride_y, int stride_z,        //
                 int dilation_x, int dilation_y, int dilation_z,  //
                 int padding_x, int padding_y, int padding_z,     //
                 int size_x, int size_y, int size_z,              //
                 int padding_mode, int activation, int workers, Raw output);
using Detail = int(const void* call, Raw fine, Raw coarse, Raw output);
using Foveate = int(const void* call, Raw image, Raw, Raw, Raw, Raw, Raw, Raw, Raw level_7,
                    int level_count, bool laplacian, Raw gazes, int patch_width, int patch_height,
                    bool blank_unused, Raw output);
using Im2col = int(const void* call, Raw input,                     //
                   int kernel_x, int kernel_y, int kernel_z,        //
                   int stride_x, int stride_y, int stride_z,        //
                   int dilation_x, int dilation_y, int dilation_z,  //
                   int padding_x, int padding_y, int padding_z, int padding_mode, Raw output);
using Label = int(const void* call, Raw image, bool use_threshold, bool per_image, double threshold,
                  Raw thresholds, bool invert, void* job, Raw count);
using Otsu = int(const void* call, Raw rows, Raw output);
using PackWeights = int(const void* call, Raw weight, Raw bias, bool has_bias, Raw output);
using Pyramid = int(const void* call, Raw image, Raw output);
using Quantile = int(const void* call, Raw rows, double q_0, double, double, double, double, double,
                     double, double q_7, int method, int nan_policy, int offset,
                     uint64_t opaque_zero, int workers, Raw output);
using Repack = int(const void* call, Raw input, Raw output);
using Score = int(const void* call, Raw image, double sigma, int radius, float sign, Raw weights,
                  bool has_weights, Raw base, bool has_base, Raw output);

extern const Kernel<Aim> kAim;
extern const Kernel<Conv> kConv;
extern const Kernel<Detail> kDetail;
extern const Kernel<Foveate> kFoveate;
extern const Kernel<Im2col> kIm2col;
extern const Kernel<Label> kLabel;
extern const Kernel<Otsu> kOtsu;
extern const Kernel<PackWeights> kPackWeights;
extern const Kernel<Pyramid> kPyramid;
extern const Kernel<Quantile> kQuantile;
extern const Kernel<Repack> kRepack;
extern const Kernel<Score> kScore;

}  // namespace foveal::kernels
