// Seeded convolutions with every option in play, shaped so that a given form can serve them.
#pragma once

#include <algorithm>
#include <regex>
#include <string>

#include "tests/support/backend.h"

struct ConvLayer {
  foveal_conv_options options;
  Shape x, weight;  // Channels first.
  int misalignment;
};

inline ConvLayer random_conv_for_form(int seed, const std::string& form) {
  Random random(seed);
  const auto has = [&](const std::string& tag) {
    return ("_" + form + "_").find("_" + tag + "_") != std::string::npos;
  };
  const auto in_fours = [&](const char* tag, int count) {
    return has(tag) ? (count + 3) / 4 * 4 : count;
  };
  ConvLayer layer{defaults(foveal_conv_options_init), {}, {}, 0};
  layer.misalignment = has("load4") || has("groups4") ? 0 : seed % 2;
  foveal_conv_options& options = layer.options;
  options.padding_mode = random.between(0, 2);
  options.activation = random.between(0, 2);

  const bool many_groups = has("groups") || (form.empty() && seed % 7 == 0);
  options.groups = many_groups ? in_fours("groups4", random.between(8, has("sparse") ? 20 : 70))
                               : std::max(1, random.between(-1, 3));
  const bool thin = many_groups || has("thin") || (form.empty() && seed % 4 == 0);
  int inputs = in_fours("load4", random.between(1, many_groups || has("shallow")     ? 4
                                                   : seed % 3 == 0 && !has("sparse") ? 40
                                                                                     : 9));
  int outputs = in_fours("store4", random.between(has("wide") ? 25 : 1, thin            ? 3
                                                                        : has("narrow") ? 24
                                                                        : seed % 3 == 1 ? 140
                                                                                        : 40));
  if (has("deep")) inputs += 32;
  if (has("tensor")) inputs += 16, outputs += 16;
  if (has("filter")) options.groups = outputs = 1;
  const bool is_packed = has("packed3") || has("packed4");
  if (is_packed) options.groups = has("packed3") ? 3 : 4;
  if (has("depthwise")) inputs = outputs = 1;
  layer.x = {random.between(1, 2), int64_t{inputs} * options.groups};
  layer.weight = {int64_t{outputs} * options.groups, inputs};

  std::smatch window;
  const bool is_fixed =
      std::regex_search(form, window, std::regex("(?:([0-9]+)x)?([0-9]+)x([0-9]+)(?:s([0-9]+))?"));
  const int axes = is_fixed                         ? 2 + static_cast<int>(window[1].matched)
                   : has("filter") || has("sparse") ? 2
                   : has("line") || has("taps")
                       ? 1
                       : random.between(has("step2") || has("alongy") ? 2 : 1, 3);
  const int line_axis = has("alongx") || has("taps") ? axes - 1 : has("alongy") ? axes - 2 : -1;
  const bool is_dense = has("step1") || has("step2") || line_axis >= 0;
  // The largest kernel of such a form takes the most shared memory.
  const bool is_largest = is_dense && axes < 3 && seed % 3 == 0;
  const int largest = has("upto15") ? 15 : 33;
  // The reference is slow, so only layers with few channels cross many tiles.
  const int room = std::clamp((is_largest ? 100 : 3000) / (inputs * outputs * options.groups), 8,
                              axes < 3 ? 150 : 40);
  for (int axis = 0; axis < axes; ++axis) {
    const int kernel = is_fixed         ? std::stoi(window[4 - axes + axis])
                       : line_axis >= 0 ? (axis == line_axis ? random.between(9, 70) : 1)
                       : is_largest
                           ? largest
                           : random.between(1, axes == 1 || (is_dense && axes == 2) ? 9 : 3);
    const int stride = window[4].matched ? std::stoi(window[4]) : has("step2") ? 2 : 1;
    options.stride[axis] = is_fixed || is_dense ? stride : std::max(1, random.between(0, 3));
    if (is_packed && axis == axes - 1) options.stride[axis] = 1;
    if (has("sparse")) options.stride[axis] = random.between(56, 60);
    options.dilation[axis] = is_fixed || is_dense ? 1 : random.between(1, 2);
    options.padding_before[axis] = random.between(0, 3);
    options.padding_after[axis] = random.between(0, 3);
    const int longest = has("sparse")      ? 3 + 3 * axis
                        : has("short")     ? 9
                        : axis == axes - 1 ? std::max(room, 80 / axes / axes)
                        : axis == axes - 2 ? room
                                           : 4;
    int size = random.between(2, longest);
    if (has("taps")) size = random.between(512, 5000);
    if (has("pixels4") && axis == axes - 1) size = (size + 3) / 4 * 4;
    // `size` is the output's; the input has what gives it, and is longer than any reflection.
    const auto input_for = [&](int output) {
      return (output - 1) * options.stride[axis] + (kernel - 1) * options.dilation[axis] + 1 -
             options.padding_before[axis] - options.padding_after[axis];
    };
    while (input_for(size) < 4 ||
           (is_packed && axis == axes - 1 && std::min(size, input_for(size)) < 16))
      size += 4;
    layer.weight.push_back(kernel);
    layer.x.push_back(input_for(size) + random.between(0, options.stride[axis] - 1));
  }
  return layer;
}
