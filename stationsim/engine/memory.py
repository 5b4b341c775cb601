"""All tables in one device array, which kernels read by name: `world.people[i].position`.

One array makes a launch cheap, and since sizes are data, one compiled kernel serves every layout. The array starts
with a header: the number of worlds, the words in each, and then each table's offset and length. Shared tables
follow, and then a copy of the other tables for each world.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
import taichi as ti
from taichi.lang import impl, ops
from taichi.lang.expr import Expr

from stationsim.engine import runtime
from stationsim.inputs.errors import InputError
from stationsim.station.rows import Table

if TYPE_CHECKING:
    Words: TypeAlias = Any
    View: TypeAlias = Any
    Vec: TypeAlias = Any
else:
    Words = ti.types.ndarray(ti.i32, ndim=1)
    View = ti.template()  # a world, a table or a row, as the classes below present it
    Vec = ti.math.vec2

_LINE_WORDS = 16  # tables start on a cache line
_HEAD_WORDS = 2
_PIECE_WORDS = 256  # that one thread copies
_LIGHT_WORDS = 2**20  # fewer are copied before other threads could wake
_MOST_WORDS = 2**30


@dataclass(frozen=True, eq=False)
class Schema:
    """The row type of each table. A table named in `single` has one row, and kernels read it without an index."""

    shared: Mapping[str, np.dtype[np.void]]
    own: Mapping[str, np.dtype[np.void]]
    single: frozenset[str] = frozenset()

    @cached_property
    def tables(self) -> dict[str, np.dtype[np.void]]:
        return {**self.shared, **self.own}

    def __getitem__(self, words: Words) -> "Worlds":
        return Worlds(self, words)


class Memory:
    """The host's side: allocates zeroed tables, and copies rows in and out."""

    def __init__(self, schema: Schema, lengths: Mapping[str, int], worlds: int = 1) -> None:
        self.schema, self.lengths = schema, dict.fromkeys(schema.single, 1) | dict(lengths)
        self.worlds = worlds
        sizes = [_HEAD_WORDS + 2 * len(schema.tables)]
        sizes += [int(self.lengths[name]) * dtype.itemsize // 4 for name, dtype in schema.tables.items()]
        ends = np.cumsum([-(-size // _LINE_WORDS) * _LINE_WORDS for size in sizes]).tolist()
        self._offsets = dict(zip(schema.tables, ends, strict=False))
        self._world_words = ends[-1] - ends[len(schema.shared)]
        total = ends[-1] + (worlds - 1) * self._world_words
        if total >= _MOST_WORDS:
            raise InputError(f"this run needs {4 * total / 1e9:.0f} GB, and the limit is 4 GB.")
        self.words = ti.ndarray(ti.i32, total)
        places = [word for name in schema.tables for word in (self._offsets[name], self.lengths[name])]
        _copy(self.words, 0, 0, np.array([[worlds, self._world_words, *places]], np.int32), True, not runtime.on_gpu())

    def write(self, name: str, rows: Table, world: int = 0, start: int = 0) -> None:
        self._copy(name, np.ascontiguousarray(rows)[None], world, start, inwards=True)

    def read(self, name: str, world: int = 0, start: int = 0, count: int | None = None) -> Table:
        rows = np.empty(self.lengths[name] - start if count is None else count, self.schema.tables[name])
        self._copy(name, rows[None], world, start, inwards=False)
        return rows

    def read_column(self, name: str, column: str, world: int = 0) -> np.ndarray:
        """A column of one word, without the rest of each row."""
        row = self.schema.own[name]
        assert row.fields
        values, first_byte = np.empty(self.lengths[name], row[column]), row.fields[column][1]
        address = self._offsets[name] + world * self._world_words + first_byte // 4
        _copy(self.words, address, row.itemsize // 4, values.view(np.int32)[:, None], False, not runtime.on_gpu())
        return values

    def write_all(self, name: str, rows: Table) -> None:
        self._copy(name, rows, 0, 0, inwards=True)

    def read_all(self, name: str, count: int | None = None) -> Table:
        """The first rows of every world's copy of a table, in one launch."""
        rows = np.empty((self.worlds, self.lengths[name] if count is None else count), self.schema.own[name])
        self._copy(name, rows, 0, 0, inwards=False)
        return rows

    def update(self, name: str, world: int = 0, **columns: Any) -> None:
        rows = self.read(name, world)
        for column, values in columns.items():
            rows[column] = values
        self.write(name, rows, world)

    def update_all(self, name: str, **columns: Any) -> None:
        rows = self.read_all(name)
        for column, values in columns.items():
            rows[column] = values
        self.write_all(name, rows)

    def _copy(self, name: str, rows: Table, world: int, start: int, inwards: bool) -> None:
        assert rows.dtype == self.schema.tables[name] and start + rows.shape[1] <= self.lengths[name], name
        address = self._offsets[name] + world * self._world_words * (name in self.schema.own)
        if rows.size:
            host = rows.view(np.int32).reshape(len(rows), -1)
            is_light = host.size < _LIGHT_WORDS and not runtime.on_gpu()
            _copy(self.words, int(address + start * (rows.itemsize // 4)), self._world_words, host, inwards, is_light)


@ti.kernel
def _copy(
    words: Words, address: int, world_words: int, host: ti.types.ndarray(ti.i32, ndim=2), inwards: int, is_light: View
):
    pieces = (host.shape[1] + _PIECE_WORDS - 1) // _PIECE_WORDS
    ti.loop_config(block_dim=32, serialize=is_light)
    for task in range(host.shape[0] * pieces):
        world, first = task // pieces, task % pieces * _PIECE_WORDS
        for word in range(first, ti.min(first + _PIECE_WORDS, host.shape[1])):
            if inwards:
                words[address + world * world_words + word] = host[world, word]
            else:
                host[world, word] = words[address + world * world_words + word]


# The classes below exist only while a kernel compiles. `_data_oriented` lets a kernel's variable hold one.


def _for_kernels(method: Any) -> Any:
    """Taichi warns of any call to plain Python that is not its own."""
    method.__module__ = "taichi.lang"
    return method


class Worlds:
    _data_oriented = True

    def __init__(self, schema: Schema, words: Words) -> None:
        self._schema, self._words = schema, words

    @property
    def count(self) -> Expr:
        return _word(self._words, 0)

    def __getitem__(self, index: Expr) -> "World":
        return World(self._schema, self._words, impl.expr_init(index * _word(self._words, 1)))


class World:
    _data_oriented = True

    def __init__(self, schema: Schema, words: Words, shift: Expr) -> None:
        self._schema, self._words, self._shift = schema, words, shift

    def __getattr__(self, name: str) -> View:
        tables = self._schema.tables
        if name not in tables:
            raise AttributeError(name)
        place = _HEAD_WORDS + 2 * list(tables).index(name)
        offset = _word(self._words, place)
        offset = offset + self._shift if name in self._schema.own else offset
        if name in self._schema.single:
            return Record(self._words, _known_small(offset), tables[name])
        return Rows(self._words, offset, place + 1, tables[name])


class Rows:
    _data_oriented = True

    def __init__(self, words: Words, offset: Expr, count_place: int, dtype: np.dtype[np.void]) -> None:
        self._words, self._offset, self._count_place, self._dtype = words, offset, count_place, dtype

    @property
    def count(self) -> Expr:
        return _word(self._words, self._count_place)

    def __getitem__(self, index: Expr | slice) -> View:
        """A row; or, for `rows[first:]`, the table as counted from that row."""
        first = index.start if isinstance(index, slice) else index
        address = _known_small(self._offset + first * (self._dtype.itemsize // 4))
        if isinstance(index, slice):
            return Rows(self._words, address, self._count_place, self._dtype)
        return Record(self._words, address, self._dtype)

    @_for_kernels
    def on(self, steps: Expr) -> "Record":
        """A row of a slice, addressed so that LLVM can see that a short loop reads consecutive words."""
        return Record(self._words, self._offset + steps * (self._dtype.itemsize // 4), self._dtype)


class Record:
    _data_oriented = True

    def __init__(self, words: Words, address: Expr, dtype: np.dtype[np.void]) -> None:
        self._words, self._address, self._size = words, address, dtype.itemsize // 4
        self._columns: Mapping[str, Any] = dtype.fields or {}

    def __getattr__(self, name: str) -> Expr:
        if name not in self._columns:
            raise AttributeError(name)
        dtype, byte = self._columns[name][:2]
        words = [_word(self._words, self._address + (byte // 4 + part)) for part in range(dtype.itemsize // 4)]
        return words[0] if dtype.kind == "i" else _Real(words)

    __getitem__ = __getattr__

    @_for_kernels
    def copy(self, other: "Record") -> None:
        """All loads come first, since after each store the array's own address has to be loaded again."""
        words = [impl.expr_init(_word(self._words, other._address + part)) for part in range(self._size)]
        for part, word in enumerate(words):
            _word(self._words, self._address + part)._assign(word)


class _Real(Expr):
    """A float or a pair of floats, stored as the bits of integer words. `+=` on it is not atomic."""

    def __init__(self, words: list[Expr]) -> None:
        parts = [ops.bit_cast(word, ti.f32) for word in words]
        super().__init__(parts if len(parts) > 1 else parts[0])
        self._stored = words

    def _assign(self, other: Any) -> None:
        value = impl.expr_init(ops.cast(other, ti.f32))
        for part, word in enumerate(self._stored):
            word._assign(ops.bit_cast(_word(value, part) if len(self._stored) > 1 else value, ti.i32))

    def _augassign(self, other: Any, operator: str) -> None:
        self._assign({"Add": ops.add, "Sub": ops.sub, "Mult": ops.mul}[operator](self, other))


def _known_small(address: Expr) -> Expr:
    """The mask changes nothing, but tells LLVM that adding a column cannot overflow: a load is then one instruction."""
    return impl.expr_init(address & (_MOST_WORDS - 1))


def _word(words: Words, index: Expr | int) -> Expr:
    return impl.subscript(None, words, index)
