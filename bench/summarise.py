"""Writes the tables of docs/performance.md from the JSON of tools/bench.

An operation's figures on a device are replaced together, in every table, or not at all.
"""

import argparse
import json
import math
import re
import sys
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path
from statistics import geometric_mean, median

PAGE = Path(__file__).parents[1] / "docs/performance.md"
X = "\N{MULTIPLICATION SIGN}"

Times = dict[str, float]  # In µs, by benchmark.


@dataclass(frozen=True)
class Figure:
    """A cell of a table."""

    needs: dict[str, int]  # Patterns like OPERATION/.../DEVICE/LIBRARY, and how many match each.
    write: Callable[..., str]  # Takes the Times of each pattern.


Row = list[str | Figure | None]  # None stays as the page has it.


def number(value: float, digits: int = 2) -> str:
    """To that many significant digits, but with all those before the point."""
    decimals = max(0, digits - 1 - math.floor(math.log10(float(f"{value:.{digits}g}"))))
    if digits > 2:
        decimals = min(decimals, 2)
    return f"{value:,.0f}" if value >= 10_000 else f"{value:.{decimals}f}"


def _mean(pattern: str, count: int = 1, unit: float = 1, digits: int = 2) -> Figure:
    return Figure({pattern: count}, lambda own: number(geometric_mean(own.values()) / unit, digits))


def _ratios(ratios: list[float], digits: int = 2, spread: bool = False) -> str:
    extremes = f" ({number(min(ratios), digits)} to {number(max(ratios), digits)})"
    return number(geometric_mean(ratios), digits) + X + extremes * spread


def _speed_up(name: str, peer: str, count: int = 1, spread: bool = False) -> Figure:
    def write(ours: Times, theirs: Times) -> str:
        pairs = zip(sorted(ours), sorted(theirs), strict=True)
        return _ratios([theirs[other] / ours[own] for own, other in pairs], spread=spread)

    return Figure({f"{name}/foveal": count, f"{name}/{peer}": count}, write)


def _times(
    title: str,
    name: str,
    gpu_peer: str = "",
    cpu_peer: str = "",
    *,
    count: int = 1,
    cpu: str = "cpu",
    gpu_unit: float = 1,
    digits: tuple[int, ...] = (2, 2, 2, 2),
) -> Row:
    """foveal and its peer on the GPU, then on the CPU in ms."""
    columns = [("cuda", "foveal"), ("cuda", gpu_peer), (cpu, "foveal"), (cpu, cpu_peer)]
    means = (
        _mean(f"{name}/{device}/{library}", count, gpu_unit if device == "cuda" else 1e3, own)
        if device and library
        else ""
        for (device, library), own in zip(columns, digits, strict=True)
    )
    return [title, *means]


def _hard(title: str, name: str) -> Row:
    return [title, _mean(f"{name}/cuda/foveal"), _mean(f"{name}/cpu/foveal", unit=1e3)]


# Each group's layers, and how many of them are filters of one channel.
_LAYERS = {
    "light": (9, 2),
    "single": (7, 0),
    "batched": (9, 0),
    "networks": (10, 0),
    "odd": (10, 1),
    "signal": (1, 0),
}
_DENSE = ("single", "batched", "networks")
_REDUCED = {"tf32": _DENSE, "float16": ("light", *_DENSE)}  # The groups that have each precision.


def _by_layer(*times: Times) -> list[list[float]]:
    layers = defaultdict(list)
    for name, time in sorted(item for own in times for item in own.items()):
        layers[tuple(name.split("/")[1:3])].append(time)
    return list(layers.values())


def _conv(
    group: str, device: str, peer: str, write: Callable[[list[float]], str], *, slower: bool = False
) -> Figure:
    """From each layer's speed-up, of foveal's better or slower layout over its fastest peer."""
    operation = peer.replace("cudnn", "conv") if peer.startswith("cudnn") else "conv"
    layers, filters = _LAYERS[group]
    peers = {
        "cudnn": {"cudnn": layers, "npp": filters},
        "onednn": {"onednn": layers - filters, "opencv": filters},
    }.get(peer, {peer: layers})
    needs = {f"{operation}/{group}/*/{device}/foveal": 2 * layers}
    needs |= {f"{operation}/{group}/*/{device}/conv:{name}:*": n for name, n in peers.items()}

    def compare(ours: Times, *theirs: Times) -> str:
        pairs = zip(_by_layer(ours), _by_layer(*theirs), strict=True)
        return write([min(other) / (max if slower else min)(own) for own, other in pairs])

    return Figure(needs, compare)


def _conv_speed_up(group: str, device: str, peer: str, digits: int = 3) -> Figure:
    return _conv(group, device, peer, lambda ratios: _ratios(ratios, digits, spread=True))


def _conv_summary(title: str, group: str, gpu_peer: str, cpu_peer: str = "") -> Row:
    cpu = _conv_speed_up(group, "cpu", "onednn") if cpu_peer else ""
    return [title, _conv_speed_up(group, "cuda", "cudnn"), gpu_peer, cpu, cpu_peer]


def _precisions(title: str, group: str) -> Row:
    def slower(peer: str) -> Figure:
        return _conv(group, "cuda", peer, lambda ratios: _ratios(ratios, 3), slower=True)

    reduced = (
        _conv_speed_up(group, "cuda", f"cudnn_{name}") if group in groups else ""
        for name, groups in _REDUCED.items()
    )
    return [title, slower("cudnn"), *reduced, slower("cudnn_float16")]


def _layer(title: str, layer: str, cpu_peer: str = "onednn") -> Row:
    def best(device: str, library: str) -> Figure:
        unit = 1 if device == "cuda" else 1e3
        needs = {f"conv/{layer}/*/{device}/{library}": 2 if library == "foveal" else 1}
        return Figure(needs, lambda own: number(min(own.values()) / unit, 3))

    gpu_peer = "npp" if cpu_peer == "opencv" else "cudnn"
    gpu = [best("cuda", "foveal"), best("cuda", f"conv:{gpu_peer}:*")]
    cpu = [best("cpu", "foveal"), best("cpu", f"conv:{cpu_peer}:*")] if cpu_peer else ["", ""]
    return [title, *gpu, *cpu]


def _other_layout(device: str, *groups: str) -> Figure:
    needs = {f"conv/{group}/*/{device}/foveal": 2 * _LAYERS[group][0] for group in groups}
    return Figure(needs, lambda *own: _ratios([max(t) / min(t) for t in _by_layer(*own)], 3))


def _losses(title: str, group: str) -> Row:
    def count(device: str, peer: str) -> Figure:
        return _conv(group, device, peer, lambda ratios: str(sum(ratio < 1 for ratio in ratios)))

    reduced = [count("cuda", f"cudnn_{p}") if group in own else "" for p, own in _REDUCED.items()]
    cpu = "" if group in ("batched", "networks") else count("cpu", "onednn")
    return [f"{title}, of {_LAYERS[group][0]}", count("cuda", "cudnn"), *reduced, cpu]


def _scale(title: str, device: str, unit: float) -> Row:
    means = (_mean(f"label_scale/{n}x{n}/d50g4/{device}/foveal", 1, unit * n * n) for n in _SIDES)
    return [title, *means]


_SIDES = (6000, 12000, 24000)
_MASKS, _VOLUMES = 18, 4
_PLANE, _STATS = "label/2048x2048/8/labels/*", "label/2048x2048/8/stats/*"
_VOLUME, _ROWS = "label/256x256x256/26/labels/*", "quantile/standard/*"
_CUPY, _OPENCV, _OPENCV_STATS = "label:cupy:*", "label:opencv:*", "label:opencv_stats:*"
_TORCH, _ONE_TABLE = "foveate_torch:*:per_gaze", "foveate_torch:*:shared"
_SKIMAGE = "skimage_objects:*"
_COLUMNS = "GPU, µs | Peer | CPU, ms | Peer"

# By marker: the header, and the rows.
# fmt: off
TABLES: dict[str, tuple[str, list[Row]]] = {
    "summary": ("Workload | GPU | GPU peer | CPU | CPU peer", [
        ["[`spot`](#spot): a 4K frame",
         _speed_up("spot/whole/cuda", "spot_torch"), "CuPy and PyTorch",
         _speed_up("spot/whole/cpu", "spot_opencv"), "OpenCV and NumPy"],
        ["[`gaussian`](#filters): sigma 1.5", "", "",
         _speed_up("gaussian/sky/1.5/cpu", "gaussian_opencv:*"), "OpenCV"],
        ["`gaussian`: sigma 30", "", "",
         _speed_up("gaussian/sky/30/cpu", "gaussian_opencv:*"), "OpenCV"],
        ["`background`: size 64", "", "",
         _speed_up("background/sky/64/cpu", "background_sep"), "SEP"],
        ["[`spot`, split and measured](#splitting-and-measuring)", "", "",
         _speed_up("split/nuclei/cpu", _SKIMAGE), "scikit-image"],
        ["`distance`", "", "", _speed_up("distance/nuclei/cpu", "distance_edt"), "edt"],
        ["`watershed`", "", "", _speed_up("watershed/nuclei/cpu", _SKIMAGE), "scikit-image"],
        ["`measure`: all columns", "", "",
         _speed_up("measure/nuclei/cpu", _SKIMAGE), "scikit-image"],
        ["[`label`](#label): 2048², 8-connected",
         _speed_up(f"{_PLANE}/cuda", _CUPY, _MASKS), "CuPy",
         _speed_up(f"{_PLANE}/cpu", _OPENCV, _MASKS), "OpenCV"],
        ["`label`: the same, with statistics", "", "",
         _speed_up(f"{_STATS}/cpu", _OPENCV_STATS, _MASKS), "OpenCV"],
        ["`label`: 256³",
         _speed_up(f"{_VOLUME}/cuda", _CUPY, _VOLUMES), "CuPy",
         _speed_up(f"{_VOLUME}/cpu1", "label:cc3d:*", _VOLUMES), "cc3d, one thread each"],
        ["[`quantile`](#quantile): rows of 8 to 2²⁶",
         _speed_up(f"{_ROWS}/cuda", "quantile:gpu", 7, spread=True), "PyTorch or CuPy",
         _speed_up(f"{_ROWS}/cpu", "quantile:numpy", 7, spread=True), "NumPy"],
        ["[`pyramid`](#pyramid-and-foveate): Gaussian, 4K", "", "",
         _speed_up("pyramid/standard/cpu", "pyramid_opencv"), "OpenCV"],
        [f"[`foveate`](#pyramid-and-foveate): 32 {X} 32 patches",
         _speed_up("foveate/standard/cuda", _TORCH), "PyTorch",
         _speed_up("foveate/standard/cpu", _TORCH), "PyTorch"],
        ["`foveate`: gazes that differ only in place",
         _speed_up("foveate/standard/cuda", _ONE_TABLE), "PyTorch, one table",
         _speed_up("foveate/standard/cpu", _ONE_TABLE), "PyTorch, one table"],
        _conv_summary("[`conv`](#conv): depthwise, grouped, filters", "light",
                      "cuDNN float32 or NPP", "oneDNN or OpenCV"),
        _conv_summary("`conv`: ResNet, one image", "single", "cuDNN float32", "oneDNN"),
        _conv_summary("`conv`: odd shapes", "odd",
                      "cuDNN float32 or NPP", "oneDNN or OpenCV"),
        _conv_summary("`conv`: dense batches", "batched", "cuDNN float32"),
        _conv_summary("`conv`: other networks", "networks", "cuDNN float32"),
        ["[`dask.label`](#dask): 512³", "", "", None, "dask-image"],
    ]),
    "spot": (f"Options | {_COLUMNS}", [
        _times("Defaults", "spot/whole", "spot_torch", "spot_opencv"),
        _times("Fixed threshold", "spot/fixed"),
        _times("`q=0.95`", "spot/quantile"),
        _times("`background_sigma=30`", "spot/background_30"),
        _times("`background_sigma=100`", "spot/background_100"),
        _times("The sky, defaults", "spot/sky"),
        _times("The sky, as for stars", "spot/stars"),
    ]),
    "filters": (f"Operation | {_COLUMNS}", [
        _times("`gaussian`, sigma 1.5", "gaussian/sky/1.5", "", "gaussian_opencv:*"),
        _times("Sigma 8", "gaussian/sky/8", "", "gaussian_opencv:*"),
        _times("Sigma 30", "gaussian/sky/30", "", "gaussian_opencv:*"),
        _times("Sigma 1000", "gaussian/sky/1000"),
        _times("Sigma 1.5, 1% missing", "gaussian/gappy/1.5"),
        _times("Sigma 8, 1% missing", "gaussian/gappy/8"),
        _times("Sigma 30, 1% missing", "gaussian/gappy/30"),
        _times("`background`, size 64", "background/sky/64", "", "background_sep"),
        _times("`threshold`", "threshold/sky/auto"),
    ]),
    "objects": (f"Operation | {_COLUMNS}", [
        _times("`distance`", "distance/nuclei", "", "distance_edt"),
        _times("Of 256³", "distance/volume", "", "distance_edt"),
        _times("The same, with an uneven spacing", "distance/spaced_volume"),
        _times("`expand` by 5", "distance/expand"),
        _times("`watershed`", "watershed/nuclei", "", _SKIMAGE),
        _times("`measure`, all columns", "measure/nuclei", "", _SKIMAGE),
        _times("`spot`, split by shape, with all columns", "split/nuclei", "", _SKIMAGE),
        _times("The same, split by peaks", "split/peaks"),
    ]),
    "hard": ("Input | GPU, µs | CPU, ms", [
        _hard("`distance`: one zero", "distance/hard/one_zero"),
        _hard("A spiral", "distance/hard/spiral"),
        _hard("No zero", "distance/hard/plateau"),
        _hard("White noise", "distance/hard/coin_flips"),
        _hard("`watershed`: the cone around one zero", "watershed/hard/cone"),
        _hard("A level spiral", "watershed/hard/spiral"),
        _hard("A sloping spiral", "watershed/hard/spiral_ramp"),
        _hard("One plateau", "watershed/hard/plateau"),
        _hard("Gaussian noise", "watershed/hard/white"),
        _hard("The same, to a depth of 3 deviations", "watershed/hard/white_deep"),
        _hard("The same, from two markers", "watershed/hard/white_marked"),
        _hard("`measure`: one label", "measure/hard/ones"),
        _hard("On a spiral", "measure/hard/spiral"),
        _hard("On half the pixels, at random", "measure/hard/coin_flips"),
        _hard("3 labels at random", "measure/hard/few_labels"),
        _hard("4096 labels at random", "measure/hard/many_labels"),
        _hard("A label for each pixel", "measure/hard/each_pixel"),
    ]),
    "label": (f"Size | {_COLUMNS}", [
        _times("2048²", _PLANE, _CUPY, _OPENCV, count=_MASKS),
        _times("2048², statistics", _STATS, "", _OPENCV_STATS, count=_MASKS, digits=(2, 2, 2, 3)),
        _times("8192²", "label/8192x8192/8/labels/*", _CUPY, count=_MASKS, cpu=""),
        _times("8192², statistics", "label/8192x8192/8/stats/*", count=_MASKS, cpu=""),
        _times("512³", "label/512x512x512/26/labels/*", count=_VOLUMES, cpu=""),
        _times("256³, one thread", _VOLUME, _CUPY, "label:cc3d:*", count=_VOLUMES, cpu="cpu1"),
    ]),
    "label_scale": ("Per pixel | " + " | ".join(f"{number(side)}²" for side in _SIDES), [
        _scale("GPU, ps", "cuda", 1e-6),
        _scale("CPU, ns", "cpu", 1e-3),
    ]),
    "quantile": (f"Rows{X}length | {_COLUMNS}", [
        _times(title, f"quantile/standard/{shape}/normal", "quantile:gpu", "quantile:numpy")
        for title, shape in [(f"4M{X}8", "4194304x8"), (f"65,536{X}256", "65536x256"),
                             (f"4096{X}4096", "4096x4096"), (f"1{X}64M", "1x67108864")]
    ]),
    "pyramid": (f"Pyramid | {_COLUMNS}", [
        _times("Gaussian", "pyramid/standard", "", "pyramid_opencv", digits=(2, 2, 3, 3)),
        _times("Laplacian", "pyramid/laplacian"),
    ]),
    "foveate": ("Patches | GPU, ms | Peer | CPU, ms | Peer", [
        _times("Warped", "foveate/standard", _TORCH, _TORCH, gpu_unit=1e3, digits=(3, 3, 3, 3)),
        _times("Patched", "foveate/patched", gpu_unit=1e3, digits=(3, 3, 3, 3)),
    ]),
    "conv": (f"Layer | {_COLUMNS}", [
        _layer(f"Depthwise 7{X}7, 56², 96", "light/depthwise7x7_56_96"),
        _layer(f"5{X}5, 4K, 1→1", "light/5x5_4K_1to1", "opencv"),
        _layer(f"3{X}3, 56², 64→64", "single/3x3_56_64to64"),
        _layer("The same, batched", "batched/3x3_56_64to64", ""),
        _layer("65 taps on 4M samples", "signal/65taps_4M_1to1", ""),
    ]),
    "precisions": ("Over cuDNN | float32, slower layout | TF32 | float16 | Slower layout", [
        _precisions("Depthwise, grouped, filters", "light"),
        _precisions("ResNet, one image", "single"),
        _precisions("Dense batches", "batched"),
        _precisions("Other networks", "networks"),
    ]),
    "layouts": ("The other layout's cost | GPU | CPU", [
        ["Layers of networks, and filters",
         _other_layout("cuda", "light", *_DENSE),
         _other_layout("cpu", "light", "single")],
        ["Odd shapes", _other_layout("cuda", "odd"), _other_layout("cpu", "odd")],
    ]),
    "losses": ("Layers that the peer wins | GPU, float32 | TF32 | float16 | CPU", [
        _losses("Depthwise, grouped, filters", "light"),
        _losses("ResNet", "single"),
        _losses("Dense batches", "batched"),
        _losses("Other networks", "networks"),
        _losses("Odd shapes", "odd"),
    ]),
}

# Benchmarks that no table shows.
_UNSHOWN = (
    "spot/to_*", "spot/otsu/*", "spot/square_*", "gaussian/*", "background/*", "threshold/*",
    "label/2048x2048/4/*", "label/8192x8192/*", "label/64x512x512/*",
    "label/256x256x256/*", "label/512x512x512/*", "label_scale/*/ones/*", "quantile/data/*",
    "quantile/between/*", "quantile/float64/*", "quantile/more/*", "pyramid/*channels_last/*",
    "foveate/channels_last/*", "conv/float64/*", "*/nuclei_x10/*", "measure/axes/*", "split/hard/*",
)
# fmt: on


def _group(name: str) -> str:
    """The operation and the device of a benchmark or a pattern."""
    parts = name.split("/")
    return f"{parts[0]} on {parts[-2]}"


def read_times(paths: Iterable[Path]) -> Times:
    """The median of each benchmark's runs. A run with one thread has the device cpu1."""
    runs = defaultdict(list)
    for path in paths:
        try:
            report = json.loads(path.read_text(encoding="utf-8"))
            one_thread, entries = report["context"].get("threads") == "1", report["benchmarks"]
        except (ValueError, KeyError, TypeError) as error:
            raise ValueError(f"{path} is not Google Benchmark's JSON: {error}") from error
        for entry in entries:
            name = entry["run_name"].removesuffix("/manual_time")
            if entry.get("error_occurred"):
                raise ValueError(f"{name} failed: {entry['error_message']}")
            if entry["time_unit"] != "us":
                raise ValueError(f"{name} is in {entry['time_unit']}, but must be in us")
            if entry["run_type"] == "iteration":
                name = name.replace("/cpu/", "/cpu1/") if one_thread else name
                runs[name].append(entry["real_time"])
    # On the CPU conv is close to its peers, so it takes the least: a shared machine only adds time.
    least = [name for name in runs if fnmatchcase(name, "conv/*/cpu/*")]
    return {name: min(own) if name in least else median(own) for name, own in runs.items()}


def _cells(line: str) -> list[str]:
    return [cell.strip() for cell in line.split("|")[1:-1]]


def _line(cells: Iterable[str]) -> str:
    return "|" + "".join(f" {cell} |" if cell else " |" for cell in cells) + "\n"


def rewrite(page: str, times: Times) -> tuple[str, list[str]]:
    """The new page, and the operations and devices whose figures were replaced."""
    cells = [cell for _, rows in TABLES.values() for row in rows for cell in row]
    needs = {p: n for cell in cells if isinstance(cell, Figure) for p, n in cell.needs.items()}
    found = {p: {name: t for name, t in times.items() if fnmatchcase(name, p)} for p in needs}
    for name in times:
        if not any(fnmatchcase(name, pattern) for pattern in (*needs, *_UNSHOWN)):
            raise ValueError(f"{name} is unknown")
    groups = sorted({_group(pattern) for pattern in needs if found[pattern]})
    for pattern, count in needs.items():
        if _group(pattern) in groups and len(found[pattern]) != count:
            raise ValueError(f"{pattern} needs {count} benchmarks, but has {len(found[pattern])}")

    def text(cell: str | Figure | None, old: dict[str, list[str]], title: str, at: int) -> str:
        if isinstance(cell, str):
            return cell
        if cell and _group(next(iter(cell.needs))) in groups:
            return cell.write(*(found[pattern] for pattern in cell.needs))
        if title not in old:
            raise ValueError(f"the row {title!r} is on neither the page nor the input")
        return old[title][at]

    for marker, (header, rows) in TABLES.items():
        match = re.search(rf"<!--{marker}-->\n(.*?)<!--end-->", page, re.DOTALL)
        if match is None:
            raise ValueError(f"the page has no <!--{marker}--> before an <!--end-->")
        old = {own[0]: own for own in map(_cells, match[1].splitlines()) if own}
        titles = header.split(" | ")
        rules = ["---"] + ["---" if title.endswith(" peer") else "--:" for title in titles[1:]]
        body = [[text(cell, old, str(row[0]), at) for at, cell in enumerate(row)] for row in rows]
        table = "".join(map(_line, [titles, rules, *body]))
        page = f"{page[: match.start(1)]}\n{table}\n{page[match.end(1) :]}"
    return page, groups


def main() -> None:
    """Changes nothing unless all of the input is sound."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("reports", nargs="+", type=Path, help="from --benchmark_out")
    parser.add_argument("--page", type=Path, default=PAGE)
    arguments = parser.parse_args()
    try:
        times = read_times(arguments.reports)
        page, groups = rewrite(arguments.page.read_text(encoding="utf-8"), times)
    except (OSError, ValueError) as error:
        sys.exit(str(error))
    if not groups:
        sys.exit("no table shows any of these benchmarks")
    arguments.page.write_text(page, encoding="utf-8")
    print(f"Wrote {', '.join(groups)}. Run bench/chart.py, and check the prose and the README.")


if __name__ == "__main__":
    main()
