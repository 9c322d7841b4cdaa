"""bench/cliffs, which also checks each result against its peer's."""

import os
import re
import sys

from commands import ROOT, run


def test_it_draws_a_case_of_every_operation_and_lists_the_ten_worst():
    path = os.pathsep.join([str(ROOT / "bench"), os.environ["PYTHONPATH"]])
    printed = run(
        sys.executable, "-m", "cliffs", "--each", "1", env=os.environ | {"PYTHONPATH": path}
    )
    every, worst = (re.findall(r"(\S+)x .* ms  (\w+) 0:", part) for part in printed.split("worst"))
    assert {"label", "conv", "quantile", "watershed", "spot"} <= {name for _, name in every}
    assert [float(ratio) for ratio, _ in worst] == sorted(float(ratio) for ratio, _ in every)[:10]
