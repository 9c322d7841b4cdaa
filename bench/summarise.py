"""Geometric means over the masks of the labelling benchmarks.

tools/bench --benchmark_filter=^label/2048 --benchmark_format=csv | python3 bench/summarise.py
"""

import csv
import statistics
import sys
from collections import defaultdict


def main() -> None:
    """Reads Google Benchmark's CSV, and prints a line per workload, device and library."""
    times: dict[str, list[float]] = defaultdict(list)
    for row in csv.reader(sys.stdin):
        if not row or not row[0].startswith("label/"):
            continue
        if not row[2]:
            sys.exit(f"{row[0]} failed: {row[-1]}")
        _, size, connectivity, outputs, _, device, library, _ = row[0].split("/")
        times[f"{size} {connectivity} {outputs} {device} {library}"].append(float(row[2]))
    for name, own in sorted(times.items()):
        print(f"{name}: {statistics.geometric_mean(own):.1f} µs over {len(own)} masks")


if __name__ == "__main__":
    main()
