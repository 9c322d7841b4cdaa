// Labelling: decide which pixels are foreground, pack them eight to a byte, and hand that mask to
// the union-find, an extern stage (runtime/ops/label/).
#pragma once

#include <Halide.h>

#include <functional>
#include <string>
#include <vector>

#include "generators/common/knobs.h"
#include "generators/label/foreground.h"

namespace foveal {

struct LabelMask : ForegroundTest {
  Halide::Var byte{"byte"}, x{"x"}, y{"y"};
  Halide::Func mask{"mask"}, count{"count"};

  // The stage writes the label image and the table through `job`, where each is optional.
  void define_components(const std::string& stage, Halide::DeviceAPI device,
                         const Halide::Expr& job) {
    count.define_extern(stage, {job, mask}, Halide::Int(32), {n}, Halide::NameMangling::C, device);
  }

 protected:
  // Folds eight flags of 0 or 1 into the eight bits of a byte of mask.
  Halide::Expr folded(const std::function<Halide::Expr(int bit)>& flag,
                      const Halide::Expr& inverted, const Halide::Expr& width) const {
    using Halide::Expr;
    std::vector<Expr> flags(8);
    for (int i = 0; i < 8; ++i) flags[i] = flag(i);
    Expr bits = Halide::concat_bits(flags);
    for (const int shift : {28, 14, 7}) bits = bits | (bits >> shift);
    const Expr inside = (1 << Halide::cast<uint32_t>(Halide::clamp(width - 8 * byte, 0, 8))) - 1;
    return Halide::cast<uint8_t>((Halide::cast<int>(bits) ^ Halide::select(inverted, 0xff, 0)) &
                                 inside);
  }
};

// Reads the eight pixels of each byte on their own.
struct Label : LabelMask {
  Halide::Func pixel{"pixel"}, flag{"flag"};

  // With values, each row of foreground is followed by one that marks where the value changes.
  Label(const Halide::ImageParam& image, const Rule& rule, bool has_values) {
    using Halide::Expr;
    const Expr width = image.dim(0).extent();
    const Expr column = Halide::min(Halide::likely(x), width - 1);
    const Expr row = Halide::min(has_values ? y / 2 : Expr(y), image.dim(1).extent() - 1);
    pixel(x, y, n) = image(column, row, n);
    const Expr value = pixel(x, y, n);
    Test test{{}, rule.invert};
    if (has_values) {
      const Expr left = image(Halide::clamp(Halide::likely(x - 1), 0, width - 1), row, n);
      test.passes = value != Halide::select(y % 2 == 0, Halide::cast(value.type(), 0), left);
    } else {
      test = test_of(value, rule);
    }
    flag(x, y, n) = Halide::cast<uint8_t>(test.passes);
    mask(byte, y, n) =
        folded([&](int bit) -> Expr { return flag(8 * byte + bit, y, n); }, test.inverted, width);
  }
};

// Reads a word's 64 pixels together, from a window that moves inwards at the ends of a row. With
// values the mask is a Tuple: the foreground, and the pixels that differ from their neighbour to
// the left, above and behind.
struct WordLabel : LabelMask {
  static constexpr int kWordBits = 64;

  Halide::Var word{"word"}, place{"place"};
  Halide::Expr width, rows;
  int pixel_bytes;
  Halide::RDom whole;  // The window, where a row is wider than it.
  std::vector<Halide::Func> windows;

  // `slice_rows` is a slice's height, or 0 for an image.
  WordLabel(const Halide::ImageParam& image, const Rule& rule, bool has_values,
            const Halide::Expr& slice_rows)
      : width(image.dim(0).extent()),
        rows(image.dim(1).extent()),
        pixel_bytes(image.type().bytes()),
        whole(0, kWordBits, "whole") {
    using Halide::Expr;
    whole.where(width > kWordBits);
    const auto at = [&](const Expr& column, const Expr& row) -> Expr {
      return image(Halide::unsafe_promise_clamped(column, 0, width - 1),
                   Halide::clamp(row, 0, rows - 1), n);
    };
    if (!has_values) {
      mask(byte, y, n) = packed(0, [&](const Expr& own) { return test_of(at(own, y), rule); });
      return;
    }
    const auto differs = [&](int left, const Expr& rows_before) {
      return packed(left, [&](const Expr& own) {
        return Test{at(own, y) != at(own - left, y - rows_before), false};
      });
    };
    const Expr is_set =
        packed(0, [&](const Expr& own) { return Test{at(own, y) != 0, rule.invert}; });
    mask(byte, y, n) = {is_set, differs(1, 0), differs(0, 1), differs(0, slice_rows)};
  }

 private:
  // Pixels left of `first` are not tested, and their bits are 0.
  Halide::Expr packed(int first, const std::function<Test(const Halide::Expr& column)>& test) {
    using Halide::Expr;
    const auto start = [&](const Expr& of) {
      return Halide::max(Halide::min(of * kWordBits, width - kWordBits), first);
    };
    const Halide::RDom narrow(0, Halide::select(width > kWordBits, 0, width - first), "narrow");
    Halide::Func window("window_" + std::to_string(windows.size()));
    window(place, word, y, n) = Halide::cast<uint8_t>(0);
    const Test of_whole = test(start(word) + whole);
    window(whole, word, y, n) = Halide::cast<uint8_t>(of_whole.passes);
    window(Halide::unsafe_promise_clamped(narrow, 0, kWordBits - 1), word, y, n) =
        Halide::cast<uint8_t>(test(first + narrow).passes);
    windows.push_back(window);

    const Expr own = byte / 8;
    const Expr shift =
        Halide::unsafe_promise_clamped(own * kWordBits - start(own), -first, kWordBits - 1);
    return folded([&](int bit) -> Expr { return window(byte % 8 * 8 + bit + shift, own, y, n); },
                  of_whole.inverted, width);
  }
};

void schedule_cpu(WordLabel& p, const Knobs& knobs);
void schedule_gpu(Label& p, const Knobs& knobs);

}  // namespace foveal
