// A further axis of a distance: for each place x of a line, the least of cost(c) + weight (x - c)².
//
// The first c to give it never falls as x grows. So one level finds it for samples of the line, and
// the next searches only between those results. A level thus reads each line about once, whatever
// the costs are.
#pragma once

#include <Halide.h>

#include <vector>

#include "generators/common/float_bits.h"
#include "generators/common/knobs.h"
#include "generators/common/layout.h"
#include "generators/common/limit.h"
#include "generators/distance/constants.h"

namespace foveal {

// Buffers are (inner, sample, outer). Sample k lies at min(k * stride, the line's last place).
struct Envelope {
  enum class Result : uint8_t {
    kPlace,  // The c, as int32.
    kCost,
    kWhole,  // The cost as int64, with INT64_MAX for none.
    kReal    // As float32: the cost in its unit, or the root of that.
  };

  struct Request {
    Halide::ImageParam costs, coarse;  // The latter holds the places of the level before.
    Halide::Expr has_coarse, stride, weight;
    Halide::Expr unit, takes_root, infinity_bits;
    Result result;
    bool on_gpu;  // Where each sample searches alone. Otherwise an interval's do so as a group.
  };

  Halide::Var inner{"inner"}, sample{"sample"}, outer{"outer"}, lane{"lane"}, group{"group"};
  Halide::Func range{"range"}, least{"least"}, output{"envelope"};
  Halide::RDom step;

  explicit Envelope(const Request& request)
      : step(0, request.costs.height(), "step"), request_(request) {
    using Halide::Expr;
    const Halide::Type type = request.costs.type();
    const Expr last = request.costs.height() - 1;
    const auto cost = [&](const Expr& place) {
      return request.costs(inner, Halide::unsafe_promise_clamped(place, 0, last), outer);
    };
    const auto coarse = [&](const Expr& index) {
      const Expr held = Halide::clamp(index, 0, request.coarse.height() - 1);
      return when(request.has_coarse, request.coarse(inner, held, outer));
    };
    const int lanes = request.on_gpu ? 1 : kSamplesPerInterval;
    const Expr interval = group / (kSamplesPerInterval / lanes);
    Expr lowest = coarse(interval);
    Expr highest = select(request.has_coarse, coarse(interval + 1), last);
    if (request.on_gpu) {
      // Any farther, and the way alone costs more than staying. The root is only approximate.
      const Expr own = place_of(group, last);
      const Expr ratio = Halide::cast<float>(cost(own)) / Halide::cast<float>(request.weight);
      const Expr reach = Halide::cast<int>(Halide::min(Halide::sqrt(ratio) * 1.001f, 0x1p30f));
      lowest = Halide::max(lowest, own - reach);
      highest = Halide::min(highest, own + reach);
    }
    range(group, inner, outer) = {lowest, highest - lowest + 1};
    const Expr first = range(group, inner, outer)[0];
    limit(step, step.x, range(group, inner, outer)[1]);
    const Expr place = place_of(group * lanes + lane, last);

    // The way's cost goes on by its differences, since vectors have no product of 64 bits.
    const Expr way = Halide::cast(type, first - place);
    std::vector<Expr> start{request.weight * (way * way), request.weight * (2 * way + 1), none()};
    const bool gives_place = request.result == Result::kPlace;
    if (gives_place) start.push_back(first);
    const auto best = [&] { return least(lane, group, inner, outer); };
    best() = Halide::Tuple(start);
    const Expr total = cost(first + step) + best()[0];
    std::vector<Expr> next{best()[0] + best()[1], best()[1] + 2 * request.weight,
                           Halide::min(total, best()[2])};
    if (gives_place) next.push_back(select(total < best()[2], first + step, best()[3]));
    best() = Halide::Tuple(next);

    const Halide::FuncRef found = least(sample % lanes, sample / lanes, inner, outer);
    output(inner, sample, outer) = gives_place ? Expr(found[3]) : finished(found[2]);
  }

 private:
  using Expr = Halide::Expr;

  Expr none() const {
    const Halide::Type type = request_.costs.type();
    return Halide::Internal::make_const(type, unreachable_cost(type.bits()));
  }

  // A vector of samples may pass the last, where the product could overflow.
  Expr place_of(const Expr& index, const Expr& last) const {
    if (request_.result != Result::kPlace) return Halide::min(index, last);
    return Halide::cast<int>(Halide::min(Halide::cast<int64_t>(index) * request_.stride, last));
  }

  Expr finished(const Expr& cost) const {
    using Halide::cast;
    using Halide::Internal::Call;
    if (request_.result == Result::kCost) return cost;
    if (request_.result == Result::kWhole)
      return select(cost < none(), cast<int64_t>(cost), Halide::Int(64).max());
    const Expr square = cast<double>(cost) * request_.unit;
    Expr value = cast<float>(select(request_.takes_root, Halide::sqrt(square), square));
    if (request_.on_gpu) {
      // The same bits, without the doubles that most GPUs are slow at.
      const Expr is_plain = request_.takes_root && request_.unit == real(1) && cost < 1 << 24;
      const Expr root =
          Call::make(value.type(), "__nv_fsqrt_rn", {cast<float>(cost)}, Call::PureExtern);
      value = Call::make(value.type(), Call::if_then_else, {is_plain, root, value},
                         Call::PureIntrinsic);
    }
    return float_of(select(cost < none(), bits_of(value), request_.infinity_bits));
  }

  Request request_;
};

void schedule_cpu(Envelope& p, const Knobs& knobs);
void schedule_gpu(Envelope& p, const Knobs& knobs);

}  // namespace foveal
