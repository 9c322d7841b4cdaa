"""What the lazy operations share: their arguments, their chunks and their graphs."""

import inspect
import math
import sys
from collections.abc import Callable, Iterable, Sequence
from functools import partial, wraps
from operator import itemgetter
from typing import Any, ParamSpec, TypeAlias, TypeVar, overload

import dask.array as da
import numpy as np
from dask.base import tokenize
from dask.delayed import Delayed
from dask.highlevelgraph import HighLevelGraph
from numpy.typing import NDArray

from .._context import one_thread
from .._frameworks import Array

Host: TypeAlias = NDArray[Any]
Key: TypeAlias = tuple[str | int, ...]
Table: TypeAlias = dict[str, Host]  # Columns.

STEP = "foveal-"  # It starts the names of a `Graph`'s tasks.
_FAN_IN = 16

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


@overload
def arguments_of(
    eager: Callable[Arguments, Result], /
) -> Callable[[Callable[..., Result]], Callable[Arguments, Result]]: ...
@overload
def arguments_of(
    eager: Callable[..., Result], first: str, /, *more: str
) -> Callable[[Callable[..., Result]], Callable[..., Result]]: ...
def arguments_of(
    eager: Callable[Arguments, Result], /, *more: str
) -> Callable[[Callable[..., Result]], Callable[Arguments, Result]]:
    """Gives a function the signature of `eager`, less `stream`, and all arguments by name.

    `more` names further keywords, whose default is None.
    """
    signature = inspect.signature(eager)
    own = [inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None) for name in more]
    signature = signature.replace(
        parameters=[one for name, one in signature.parameters.items() if name != "stream"] + own
    )

    def decorate(function: Callable[..., Result]) -> Callable[Arguments, Result]:
        @wraps(function)
        def call(*arguments: Arguments.args, **options: Arguments.kwargs) -> Result:
            bound = signature.bind(*arguments, **options)
            bound.apply_defaults()
            return function(**bound.arguments)

        vars(call)["__signature__"] = signature
        return call

    return decorate


def as_chunked(name: str, value: object) -> Array:
    """A Dask array whose chunks have known sizes, none of them zero unless an axis is."""
    array = da.asarray(value)
    if (cupy := sys.modules.get("cupy")) is not None and isinstance(array._meta, cupy.ndarray):
        # CuPy computes on the current device, in Dask's own tasks too, and cannot always read
        # another. A chunk that is already there is not copied.
        meta = cupy.empty((0,) * array.ndim, array.dtype)
        array = array.map_blocks(cupy.asarray, meta=meta)
    if any(math.isnan(side) for side in array.shape):
        raise ValueError(f"{name} has chunks of unknown size: call its compute_chunk_sizes() first")
    return array.rechunk([tuple(n for n in sizes if n) or (0,) for sizes in array.chunks])


def try_on_corner(
    eager: Callable[[Host], Result], array: Array, whole_axis: int | None = None
) -> Result:
    """Has the arguments checked, and shows the results' types. An empty array goes in whole."""
    # Five entries are too many for a channel axis, so the corner's axes look as the array's do.
    shape = tuple(
        side if axis == whole_axis or array.size == 0 else min(side, 5)
        for axis, side in enumerate(array.shape)
    )
    try:
        return eager(np.zeros(shape, array.dtype))
    except ValueError as error:
        message = str(error)
    for spelling in (tuple, list):
        message = message.replace(f"shape {spelling(shape)}", f"shape {spelling(array.shape)}", 1)
    raise ValueError(message)


def require_shape(name: str, array: Array, wanted: tuple[int, ...]) -> None:
    """Of an argument that goes with the image."""
    if array.shape != wanted:
        raise ValueError(f"{name} has shape {array.shape}, but must have shape {wanted}")


def integer_type(largest: int) -> np.dtype[Any]:
    """Of labels, counts and areas."""
    return np.dtype(np.int32 if largest <= np.iinfo(np.int32).max else np.int64)


def to_host(array: Array) -> Host:
    """A NumPy or CuPy array as a NumPy one."""
    return np.asarray(array.get() if hasattr(array, "get") else array)


def like(chunk: Array, values: Host) -> Array:
    """`values` where the chunk lives."""
    return np.asarray(values, like=chunk)


def batch_of(images: Sequence[Array], shape: Sequence[int]) -> Array:
    """One array of them, with leading axes of this shape. A lone image is not copied."""
    together = images[0] if len(images) == 1 else np.stack(images)
    return together.reshape(*shape, *images[0].shape)


def lazy_like(array: Array, values: Host) -> Array:
    """`values` as a Dask array whose chunks live where the array's do."""
    return da.from_array(like(array._meta, values), -1, asarray=False)


def only_chunk(array: Array) -> Key:
    """Its key."""
    return (array.name, *[0] * array.ndim)


def meta_of(array: Array, dtype: Any, ndim: int) -> Array:
    """What Dask needs to know of a result whose chunks live where the array's do."""
    return da.utils.meta_from_array(array, ndim, dtype)


def alone(function: Callable[..., Any], *arguments: Any, **options: Any) -> Any:
    """Runs a task on its own thread only: Dask keeps the other cores busy."""
    with one_thread():
        return function(*arguments, **options)


class Graph:
    """Tasks over the chunks of some collections."""

    def __init__(self, collections: Sequence[Any], *settings: object) -> None:
        self._token = tokenize(collections, settings)
        self._collections = list(collections)
        self._tasks: dict[Key, Any] = {}
        self._inner_layers: set[str] = set()

    def name(self, step: str) -> str:
        """Of a step's tasks."""
        return f"{STEP}{step}-{self._token}"

    def add(self, step: str, place: Sequence[int], function: Callable[..., Any], *keys: Any) -> Key:
        """`function` gets the results of `keys`, each of which may also be a list of keys."""
        key: Key = (self.name(step), *place)
        self._tasks[key] = (partial(alone, function), *keys)
        return key

    def __contains__(self, key: Key) -> bool:
        return key in self._tasks

    def use_layers(self, names: Iterable[str]) -> None:
        """Those inside the collections that tasks name. Dask would otherwise fuse them away."""
        self._inner_layers.update(names)

    def _layers(self, name: str) -> HighLevelGraph:
        """Makes a layer of the tasks since the last one."""
        tasks, self._tasks = self._tasks, {}
        graph = HighLevelGraph.from_collections(name, tasks, self._collections)
        needs = {name: graph.dependencies[name] | self._inner_layers}
        return HighLevelGraph(graph.layers, graph.dependencies | needs)

    def close(self, key: Key) -> Delayed:
        """The result of the latest task. Later ones may depend on any so far."""
        name = str(key[0])
        result = Delayed(key, self._layers(name), layer=name)
        self._collections.append(result)
        return result

    def reduce(
        self, step: str, place: Sequence[int], merge: Callable[..., Any], keys: Sequence[Key]
    ) -> Key:
        """Merges a few results at a time, so that few are held. Even a lone one is merged."""
        depth = 0
        while depth == 0 or len(keys) > 1:
            depth += 1
            keys = [
                self.add(f"{step}-merge", [*place, depth, i], merge, [*keys[i : i + _FAN_IN]])
                for i in range(0, len(keys), _FAN_IN)
            ]
        return keys[0]

    def parts(self, steps: Sequence[str], key: Key) -> list[Key]:
        """The items of a task's result, so that each is dropped as soon as it has served."""
        place: Any = key[1:]
        return [self.add(step, place, itemgetter(i), key) for i, step in enumerate(steps)]

    def array(self, step: str, chunks: Sequence[Sequence[float]], meta: Array) -> Array:
        """The array whose chunks are the tasks of `step`."""
        return da.Array(
            self._layers(self.name(step)), self.name(step), tuple(map(tuple, chunks)), meta=meta
        )
