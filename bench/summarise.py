"""Sums up the benchmarks of label, conv and quantile as geometric means.

tools/bench --benchmark_filter=^label/2048 --benchmark_format=csv | python3 bench/summarise.py
"""

import csv
import sys
from collections import defaultdict
from statistics import geometric_mean

Times = dict[tuple[str, ...], float]  # In µs, by the parts of a benchmark's name.

_LOWER_PRECISION = ("cudnn_tf32", "cudnn_float16")


def _label(times: Times) -> None:
    groups: dict[str, list[float]] = defaultdict(list)
    for (size, connectivity, outputs, _, device, library), time in times.items():
        groups[f"{size} {connectivity} {outputs} {device} {library}"].append(time)
    for name, own in sorted(groups.items()):
        print(f"{name}: {geometric_mean(own):.1f} µs over {len(own)} masks")


def _conv(times: Times) -> None:
    layers: dict[tuple[str, ...], dict[str, float]] = defaultdict(dict)
    for (group, layer, layout, device, library), time in times.items():
        layers[device, group, layer][layout if library == "foveal" else library.split(":")[1]] = (
            time
        )
    ratios: dict[str, list[float]] = defaultdict(list)
    for (device, group, layer), own in sorted(layers.items(), key=lambda item: item[0][0]):
        print(device, group, layer, *(f"{name}={time:.1f}" for name, time in own.items()))
        better, other = sorted((own.pop("first"), own.pop("last")))
        peer = min(time for name, time in own.items() if name not in _LOWER_PRECISION)
        ratios[f"{device} {group}: speed-up"].append(peer / better)
        ratios[f"{device} {'odd' if group == 'odd' else 'tuned'}: the other layout"].append(
            other / better
        )
    _print_ratios(ratios)


def _quantile(times: Times) -> None:
    ratios: dict[str, list[float]] = defaultdict(list)
    for (group, shape, data, device, library), time in times.items():
        print(device, group, shape, data, f"{library}={time:.1f}")
        if library != "foveal":
            ratios[f"{device}: speed-up"].append(time / times[group, shape, data, device, "foveal"])
        elif group == "data" and (
            normal := times.get(("standard", shape, "normal", device, library))
        ):
            ratios[f"{device}: other data over normal"].append(time / normal)
    _print_ratios(ratios)


def _print_ratios(ratios: dict[str, list[float]]) -> None:
    for name, own in sorted(ratios.items()):
        spread = f"from {min(own):.2f} to {max(own):.2f} over {len(own)}"
        print(f"{name} {geometric_mean(own):.2f}, {spread}")


def main() -> None:
    """Reads Google Benchmark's CSV."""
    summaries = {"label": _label, "conv": _conv, "quantile": _quantile}
    times: dict[str, Times] = defaultdict(dict)
    for row in filter(None, csv.reader(sys.stdin)):
        operation, *parts = row[0].split("/")
        if operation not in summaries:
            continue
        if not row[2]:
            sys.exit(f"{row[0]} failed: {row[-1]}")
        # With --benchmark_repetitions, the median comes after the runs and takes their place.
        if parts[-1] in ("manual_time", "manual_time_median"):
            times[operation][tuple(parts[:-1])] = float(row[2])
    for operation, own in times.items():
        summaries[operation](own)


if __name__ == "__main__":
    main()
