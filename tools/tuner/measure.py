"""Step 2: checks and times the candidates, on the machine that they are for."""

import contextlib
import dataclasses
import json
import select
import signal
import subprocess
from collections.abc import Sequence
from pathlib import Path

from kernels.compiler import function_name
from kernels.operations import Operation
from kernels.variants import Variant

from .folder import Ceilings, Folder, TuningError, write_whole
from .progress import Progress

FINAL_RUNS = 3  # The leaders are timed again, or the luckiest measurement would win.
_FINALISTS = 3
_FINAL_SHARE = 0.15  # Of a shape's time.
_START_SECONDS = 120


class RejectedError(Exception):
    """The runner's reason, or how it died."""


class Runner:
    """A foveal_runner process. After a rejection it is not trusted again."""

    def __init__(
        self, program: Path, words: Sequence[str], operation: Operation | None = None
    ) -> None:
        if operation is not None:
            words = [*words, *str(operation).split()]
        pipe = subprocess.PIPE
        self._process = subprocess.Popen(
            [program.resolve(), *words], cwd=program.parent, stdin=pipe, stdout=pipe, bufsize=0
        )

    def __enter__(self) -> "Runner":
        return self

    def __exit__(self, *_: object) -> None:
        self._process.kill()
        self._process.communicate()

    def ask(self, request: str, timeout: float = _START_SECONDS) -> str:
        """The answer to one line."""
        requests, answers = self._process.stdin, self._process.stdout
        assert requests is not None
        assert answers is not None
        with contextlib.suppress(BrokenPipeError):  # Its last words are still to be read.
            requests.write(request.encode() + b"\n")
        if not select.select([answers], [], [], timeout)[0]:
            raise RejectedError(f"hung: no answer in {timeout:.0f} s")
        verdict, _, rest = answers.readline().decode(errors="replace").strip().partition(" ")
        if verdict == "ok":
            return rest
        if verdict == "rejected":
            raise RejectedError(rest)
        status = self._process.wait()
        raise RejectedError(
            f"crashed: {signal.strsignal(-status) if status < 0 else f'status {status}'}"
        )


def _identify_machine(folder: Folder, words: Sequence[str], threads: int) -> None:
    try:
        with Runner(folder.path / "foveal_runner", words) as runner:
            bandwidth, flops, name = runner.ask("").split(maxsplit=2)
    except RejectedError as error:
        raise TuningError(str(error)) from None
    now = Ceilings(" ".join(name.split()), threads, float(bandwidth), float(flops))
    before = folder.ceilings()
    if before is None:
        write_whole(folder.path / "machine.json", json.dumps(dataclasses.asdict(now)))
    elif (before.name, before.threads) != (now.name, threads):
        raise TuningError(
            f"{folder.path} was measured on {before.name} with --threads {before.threads}. Times "
            f"from {now.name} with --threads {threads} would not compare; delete its machine.json "
            "and results.jsonl to start again"
        )


def _pending(folder: Folder, operation: Operation, hurry: bool = False) -> list[Variant]:
    """Those never measured; when there are none or time is short, leaders that need another run."""
    default = operation.default(folder.device)
    outcomes = folder.outcomes(operation)
    fresh = [v for v in [default, *folder.candidates[str(operation)]] if v not in outcomes]
    if default in fresh or (fresh and not hurry):
        return fresh
    leaders = dict.fromkeys([default, *(v for v, _ in folder.ranking(operation)[:_FINALISTS])])
    return [
        v for v in leaders if len(outcomes[v].times) < FINAL_RUNS and not outcomes[v].rejection
    ] or fresh


def _request(folder: Folder, operation: Operation, variant: Variant) -> str:
    if variant == operation.default(folder.device):
        return f"time {variant.name}"
    function = function_name(variant, folder.instruction_set)
    return f"time {variant.name} {variant.form} candidates/{variant.symbol} {function}"


def _measure_until_rejection(
    folder: Folder,
    operation: Operation,
    words: Sequence[str],
    progress: Progress,
    until: float,
    patience: float,
) -> None:
    """Stops when `until` seconds are left."""
    default = operation.default(folder.device)
    with Runner(folder.path / "foveal_runner", words, operation) as runner:
        try:
            runner.ask(f"reference {default.name}")
        except RejectedError as error:
            raise TuningError(f"{operation}: {error}") from None
        last_stretch = until + _FINAL_SHARE * (progress.left() - until)
        while progress.left() > until:
            pending = _pending(folder, operation, hurry=progress.left() < last_stretch)
            if not pending:
                return
            progress.show(f"{operation}: {len(pending)} to go")
            # Leaders take turns, so that a slow spell of the machine falls on all of them.
            outcomes = folder.outcomes(operation)
            variant = min(pending, key=lambda v: len(outcomes[v].times) if v in outcomes else 0)
            timeout = _START_SECONDS if variant == default else patience
            try:
                seconds = float(runner.ask(_request(folder, operation, variant), timeout))
            except RejectedError as error:
                if variant == default:
                    raise TuningError(f"{operation}: the default variant failed: {error}") from None
                folder.record(operation, variant, str(error))
                return
            folder.record(operation, variant, seconds)


def measure(folder: Folder, budget: float, threads: int, patience: float) -> None:
    """Goes on from wherever it last stopped, for `budget` seconds. A candidate gets `patience`."""
    progress = Progress("measure", budget)
    words = [folder.device, str(threads), folder.instruction_set]
    _identify_machine(folder, words, threads)
    waiting = [operation for operation in folder.operations if _pending(folder, operation)]
    for index, operation in enumerate(waiting):
        until = max(progress.left(), 0) * (1 - 1 / (len(waiting) - index))  # The later ones' share.
        while progress.left() > until and _pending(folder, operation):
            _measure_until_rejection(folder, operation, words, progress, until, patience)
    outcomes = [o for operation in folder.operations for o in folder.outcomes(operation).values()]
    rejected = sum(bool(outcome.rejection) for outcome in outcomes)
    left = sum(len(_pending(folder, operation)) for operation in folder.operations)
    more = f"; run it again for the {left} that are left" * bool(left)
    progress.show(f"{len(outcomes) - rejected} timed, {rejected} rejected{more}", last=True)
