"""Runs the foveal command as its users do."""

import json
import shlex
import subprocess
from pathlib import Path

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


def written():
    """The names in the folder `out`, hidden ones too."""
    return sorted(path.name for path in Path("out").glob("*"))
