// What every way of selecting shares: integer keys in the order of the values, the ranks that a
// quantile lies between, and the step from those two elements to the result.
#pragma once

#include <Halide.h>

#include <functional>
#include <stdexcept>

#include "foveal/foveal.h"
#include "generators/common/float_bits.h"
#include "generators/quantile/constants.h"
#include "generators/quantile/wide_values.h"

namespace foveal {

class Ranks {
 public:
  using Expr = Halide::Expr;

  struct Request {
    std::function<Expr(const Expr& share)> q;
    Expr method, nan_policy;
    Expr offset;       // 32768 if 16 bits are signed, the kind of WideValues, or else 0.
    Expr opaque_zero;  // A uint64 0 that the compiler cannot see.
  };

  // `rows` is (element, row, batch).
  Ranks(const Halide::ImageParam& rows, const Request& request) : rows_(rows), request_(request) {}

  Expr length() const { return rows_.dim(0).extent(); }
  Expr row_count() const { return rows_.dim(1).extent(); }
  bool is_float() const { return rows_.type().is_float(); }
  bool is_wide() const { return key_bits() == 64; }
  Expr omits_nan() const { return request_.nan_policy == FOVEAL_NAN_OMIT; }

  // Keys take this many bits, counted from the lowest key.
  int key_bits() const { return rows_.type().bits(); }
  Halide::Type key_type() const { return Halide::Int(is_wide() ? 64 : 32); }
  Expr lowest_key() const { return is_float() ? key_type().min() : 0; }
  // Above every float's. NaN has it, unless it counts as zero.
  Expr top_key() const { return key_type().max(); }
  // Where `is_float`. Otherwise the top key is the largest 64-bit integer's.
  Expr top_key_is_nan() const { return is_wide() ? wide().are_floats() : Halide::cast<bool>(1); }

  Expr key_at(const Expr& element, const Expr& row, const Expr& batch) const {
    const Expr value = rows_(element, row, batch);
    if (value.type() == Halide::UInt(8)) return Halide::cast<int32_t>(value);
    if (value.type() == Halide::UInt(16)) return Halide::cast<int32_t>(value) ^ request_.offset;
    if (value.type() == Halide::Float(64)) return wide().key_of(value);
    if (value.type() != Halide::Float(32)) {
      throw std::invalid_argument("the element must be uint8, uint16, float32 or float64");
    }
    const Expr bits = bits_of(value);
    return Halide::select(is_nan_bits(bits), Halide::select(sanitizes(), 0, top_key()),
                          order_key(bits));
  }

  // Of the lower (side 0) or upper (1) element that quantile number `share` lies between.
  Expr rank(const Expr& share, const Expr& side, const Expr& nan_count) const {
    const Expr at = position(share, nan_count);
    const Expr method = request_.method;
    return Halide::cast<int>(Halide::select(
        method == FOVEAL_METHOD_NEAREST, Halide::round(at),
        method == FOVEAL_METHOD_HIGHER || (side == 1 && method != FOVEAL_METHOD_LOWER),
        Halide::ceil(at), Halide::floor(at)));
  }

  // Unless NaN is omitted, `nan_count` need only tell whether there is any.
  Expr result(const Expr& share, const Expr& low_key, const Expr& high_key,
              const Expr& nan_count) const {
    using Halide::cast;
    using Halide::select;
    const Expr method = request_.method;
    const Expr at = position(share, nan_count);
    const Expr t = select(method == FOVEAL_METHOD_MIDPOINT, real(0.5), at - Halide::floor(at));
    const Expr undefined = nan_count == length() || (nan_count > 0 && !omits_nan());
    if (is_wide()) {
      const Expr picks = method != FOVEAL_METHOD_LINEAR && method != FOVEAL_METHOD_MIDPOINT;
      return Halide::reinterpret<double>(wide().result(low_key, high_key, t, picks, undefined));
    }
    const Expr low = bits_for(low_key);
    const Expr high = bits_for(high_key);
    const Expr between = bits_of(cast<float>(interpolated(
        cast<double>(float_of(low)), cast<double>(float_of(high)), t, request_.opaque_zero)));
    if (!is_float()) return float_of(select(low == high, low, between));
    return float_of(select(undefined, kNanBits,                                      //
                           low == high, low,                                         //
                           !is_finite_bits(low) && !is_finite_bits(high), kNanBits,  //
                           !is_finite_bits(low), low,                                //
                           !is_finite_bits(high), high, between));
  }

 private:
  Expr sanitizes() const { return request_.nan_policy == FOVEAL_NAN_SANITIZE; }
  WideValues wide() const { return {request_.offset, sanitizes(), request_.opaque_zero}; }

  // Clamping keeps the order, so it can wait until the elements are found.
  Expr bits_for(const Expr& key) const {
    if (!is_float()) return bits_of(Halide::cast<float>(key - request_.offset));
    const Expr largest = Halide::select(sanitizes(), kInfinityBits - 1, kInfinityBits);
    return order_key(Halide::clamp(key, -1 - largest, largest));
  }

  Expr position(const Expr& share, const Expr& nan_count) const {
    const Expr last = Halide::cast<double>(Halide::max(length() - nan_count - 1, 0));
    return rounded(request_.q(share) * last, request_.opaque_zero);
  }

  Halide::ImageParam rows_;
  Request request_;
};

// The axes of every family's output.
struct Selection {
  Halide::Var row{"row"}, batch{"batch"}, share{"share"};
  Halide::Func output{"quantile"};
};

}  // namespace foveal
