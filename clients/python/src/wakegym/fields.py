"""Rows of numbers as Gymnasium's spaces, observations and infos."""

import functools
import itertools
import math
import struct
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from wakegym.connection import Message

Array = NDArray[Any]
Observation = Any  # an Array, or a dict of them; which one is known only at run time
Info = dict[str, Any]

# NumPy would parse a dtype that is given as a string in every call.
FLOAT32, FLOAT64 = np.dtype("<f4"), np.dtype("<f8")

_INFO_TYPES: dict[str, type] = {"bool": bool, "int": int, "float": float}


class Field(NamedTuple):
    name: str
    kind: type
    shape: tuple[int, ...]
    columns: slice
    low: float
    high: float


class Layout:
    """The fields of a row, one after another."""

    def __init__(self, declared: Sequence[Message]) -> None:
        self.fields: list[Field] = []
        self.size = 0
        for field in declared:
            shape = tuple(field["shape"])
            columns = slice(self.size, self.size + math.prod(shape))
            self.fields.append(
                Field(field["name"], _INFO_TYPES[field["type"]], shape, columns, field["low"], field["high"])
            )
            self.size = columns.stop

    def box(self) -> spaces.Box:
        low, high = np.empty((2, self.size), np.float32)
        for field in self.fields:
            low[field.columns], high[field.columns] = field.low, field.high
        return spaces.Box(low, high)


class ObservationLayout(Layout):
    """Converts rows to one flat Box, or to a Dict of their fields."""

    def __init__(self, declared: Sequence[Message], flatten: bool | None, history: bool = False) -> None:
        super().__init__(declared)
        if flatten not in (None, True, False):
            raise ValueError(f"flatten must be True, False or None, not {flatten!r}")
        # A history adds an axis to each field, which does not make that an image.
        present = [field for field in self.fields if not (history and field.name.startswith("past_"))]
        self._flat = all(len(field.shape) != 2 for field in present) if flatten is None else flatten
        # Scalars get the shape (1,), because networks need an axis.
        self.fields = [field._replace(shape=field.shape or (1,)) for field in self.fields]

    def space(self) -> spaces.Space[Any]:
        if self._flat:
            return self.box()
        # Given as pairs, the fields keep the server's order, so flattening gives the server's row.
        return spaces.Dict([(field.name, spaces.Box(field.low, field.high, field.shape)) for field in self.fields])

    def convert(self, rows: Array) -> Observation:
        """Returns one row, or a table of them, in new arrays."""
        if self._flat:
            return rows.copy()
        return {
            field.name: rows[..., field.columns].reshape(rows.shape[:-1] + field.shape).copy() for field in self.fields
        }

    def convert_each(self, rows: Array) -> Iterator[Observation]:
        """Yields what `convert` does for each row, in less time."""
        if self._flat:
            return iter(rows.copy())
        observations: list[Info] = [{} for _ in range(len(rows))]
        for name, table in self.convert(rows).items() if observations else ():
            set_each(observations, name, table)
        return iter(observations)


class InfoLayout(Layout):
    """Converts rows to infos. Stable-Baselines3 looks for "success" under the name "is_success"."""

    def __init__(self, declared: Sequence[Message]) -> None:
        super().__init__(declared)
        self.fields += [field._replace(name="is_success") for field in self.fields if field.name == "success"]
        self._format = f"<{self.size}d"

    def convert(self, row: bytes) -> Info:
        """Returns the fields of a row as the server sent it, with scalars as Python's own."""
        numbers, info = struct.unpack(self._format, row), {}
        for name, columns, make in self._readers:
            info[name] = make(numbers[columns])
        return info

    @functools.cached_property
    def _readers(self) -> list[tuple[str, Any, Callable[[Any], Any]]]:
        """Returns for each field its name, its index or slice of a row, and what makes a value of that."""
        return [
            (field.name, field.columns, np.array if _is_vector(field) else functools.partial(_array, field))
            if field.shape
            else (field.name, field.columns.start, field.kind)
            for field in self.fields
        ]

    def convert_each(self, rows: Array) -> list[Info]:
        """Returns what `convert` does for each row, in less time."""
        if not len(rows):
            return []
        infos = list(map(dict.copy, itertools.repeat(dict.fromkeys(field.name for field in self.fields), len(rows))))
        for field in self.fields:
            column = _column(rows, field)
            set_each(infos, field.name, column if field.shape else column.tolist())
        return infos

    def vector_info(self, rows: Array, present: Array) -> Info:
        """Returns a vector environment's info: for each field an array, and the mask of slots that have it."""
        info: Info = {}
        for field in self.fields:
            info[field.name], info["_" + field.name] = _column(rows, field), present.copy()
        return info

    def sparse_vector_info(self, rows: Array, present: Array) -> Info:
        """Returns what `vector_info` does, given only the rows of the slots that are present."""
        table = np.zeros((len(present), self.size))
        void_rows(table)[present] = void_rows(rows)
        return self.vector_info(table, present)


def set_each(infos: Sequence[Info], name: str, values: Iterable[Any]) -> None:
    """Gives each info its value under that name."""
    for info, value in zip(infos, values, strict=False):  # To find an array's end, NumPy would raise IndexError.
        info[name] = value


def void_rows(table: Array) -> Array:
    """Views each row of a table as one item, which NumPy moves far faster than it does a short row."""
    return table.view(_void_dtype(table.itemsize * table.shape[1]))[:, 0]


@functools.cache
def _void_dtype(size: int) -> np.dtype[np.void]:
    return np.dtype((np.void, size))


def _is_vector(field: Field) -> bool:
    return len(field.shape) == 1 and field.kind is float


def _array(field: Field, numbers: Sequence[float]) -> Array:
    return np.array(numbers, field.kind).reshape(field.shape)


def _column(rows: Array, field: Field) -> Array:
    if not field.shape:
        return rows[:, field.columns.start].astype(field.kind)
    packed = void_rows(rows[:, field.columns]).copy().view(rows.dtype)
    return packed.reshape(len(rows), *field.shape).astype(field.kind, copy=False)
