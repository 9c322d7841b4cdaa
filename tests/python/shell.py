"""Runs the foveal command as its users do."""

import json
import resource
import shlex
import subprocess
from pathlib import Path

import numpy as np

from conftest import PREFIX

FOVEAL = PREFIX / "bin/foveal"


def run(line, *more, status=0, **how):
    """`line` is split as by a shell, and `more` is passed as it is."""
    done = subprocess.run(
        [FOVEAL, *shlex.split(line), *more], capture_output=True, text=True, check=False, **how
    )
    assert done.returncode == status, done.stderr
    return done


def run_json(line, *more, status=0):
    def refuse(constant):
        raise AssertionError(f"{constant} is not JSON")

    return json.loads(run(line, *more, "--json", status=status).stdout, parse_constant=refuse)


def values_of(path, options=""):
    """What the command reads, on the file's axes and in the type of its real results."""
    np.save("identity.npy", [[1]])
    [record] = run_json(f"conv -w identity.npy -o values --force {options}", path)["files"]
    return np.load(record["outputs"][0])


def uses_of(line):
    """Like "T:batch Y:y X:x"."""
    [record] = run_json(line)["files"]
    return " ".join(f"{axis['name']}:{axis['use']}" for axis in record["axes"])


def with_little_memory():
    resource.setrlimit(resource.RLIMIT_DATA, (200 << 20, 200 << 20))


def random_array(rng, dtype, shape):
    """Integers fill their range."""
    if np.dtype(dtype).kind == "f":
        return rng.normal(0, 100, shape).astype(dtype)
    if np.dtype(dtype).kind == "b":
        return rng.random(shape) > 0.5
    return rng.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, shape, dtype, endpoint=True)


def written():
    """The names in the folder `out`, hidden ones too, but for the command's own record."""
    return sorted(path.name for path in Path("out").glob("*") if path.name != ".foveal")
