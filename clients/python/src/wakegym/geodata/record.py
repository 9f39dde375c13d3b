"""The frames of one or more datasets, in order and on a plane, as an NPZ file for the Go importer."""

import glob
import os
import re
import zipfile
from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from wakegym.fields import Array
from wakegym.geodata import cf
from wakegym.geodata.grid import Grid, find_grid
from wakegym.geodata.projection import MAX_NODES, Plane, own_plane, project
from wakegym.geodata.units import to_si, unit_text

# A file's own projection is kept unless its lengths are wrong by more than this.
_OWN_MAP_TOLERANCE = 0.1
_FASTEST_WIND, _LEAST_MARKER = 200, 5  # m/s


@dataclass
class Record:
    """Velocities of the shape (t, y, x) on the file's grid, and the plane to put them on. All units are SI."""

    t: Array
    u: Array
    v: Array
    plane: Plane
    on_earth: bool
    """Whether the directions of u and v are certain."""
    gaps_are_marked: bool
    """Whether all that is land or missing is NaN, so that no number stands for it."""
    remarks: list[str]

    def save(self, path: Path) -> None:
        """Writes the NPZ file frame by frame, since the plane may have many more nodes than the file's grid."""
        with zipfile.ZipFile(path, "w") as archive:
            archive.comment = b"wakegym record (t, y, x)"  # The importer need not infer the order of the axes.
            for name, array in ("x_m", self.plane.x), ("y_m", self.plane.y), ("t_s", self.t):
                with archive.open(f"{name}.npy", "w") as file:
                    np.save(file, array)
            shape = self.t.size, self.plane.y.size, self.plane.x.size
            for name, part in ("u_m_s", np.real), ("v_m_s", np.imag):
                with archive.open(f"{name}.npy", "w", force_zip64=True) as file:
                    np.lib.format.write_array_header_1_0(file, {"descr": "<f4", "fortran_order": False, "shape": shape})
                    for frame in self.plane.frames(self.u, self.v, part):
                        file.write(frame.astype("<f4").tobytes())


@dataclass
class _Piece:
    """One component in one dataset."""

    dataset: xr.Dataset
    grid: Grid
    field: xr.DataArray

    @property
    def time(self) -> xr.DataArray | None:
        return next(iter(self.field.coords.values()), None)


def read(source: Any, u: str | None, v: str | None, depth: float | None, missing: float | str | None) -> Record:
    """Returns the record in a dataset, in what xarray opens, in the files of a glob, or in a list of those."""
    marker = np.nan if missing is None or missing == "none" else float(missing)
    with ExitStack() as stack:
        datasets = _open(source, stack)
        names = cf.velocity_names(datasets, u, v)
        us, vs = ([_piece(dataset, name, depth) for dataset in datasets if name in dataset] for name in names)
        first, grid = us[0], us[0].grid
        grid.check_same(vs[0].grid, are_components=True)
        for piece in us[1:] + vs[1:]:
            grid.check_same(piece.grid, are_components=False)
        level = first.field.attrs.get("level")
        if any(piece.field.attrs.get("level", "").split()[2:] != (level or "").split()[2:] for piece in us + vs):
            raise ValueError("the velocities are not all at one level; choose it in each dataset, with sel")
        remarks = [f"the velocity is {names[0]} and {names[1]}" + (f" at {level}" if level else "")]
        labelled = [grid.x, grid.y, first.time, first.field, vs[0].field]
        has_units = grid.lon is not None or any(
            unit_text(variable) or variable.dtype.kind in "mMO" for variable in labelled if variable is not None
        )
        frames = sum(int(np.prod(piece.field.shape[:-2])) for piece in us)
        plane = _plane(grid, first.field, frames, has_units, remarks)
        t, u_values = _frames(us, has_units, marker)
        v_times, v_values = _frames(vs, has_units, marker)
        if not t.equals(v_times):
            raise ValueError(f"{names[0]} and {names[1]} are given at different times; choose those that both have")
        in_air = "wind" in cf.standard_name(first.field)
        land = None if in_air else cf.land(first.dataset, grid.dims)
        if land is not None:
            u_values[:, land.transpose(*grid.dims).isel(grid.order).values] = np.nan
    # The importer finds land that is written as zeros, but no longer could after interpolation.
    marked = in_air or (land is not None and depth is None) or missing == "none"
    if plane.weights is not None and not marked:
        marked = True
        u_values[:, _zero_land(u_values, v_values)] = np.nan
    if np.isnan(u_values + v_values).all():
        raise ValueError(f"there is no velocity here: {names[0]} and {names[1]} are missing everywhere")
    on_earth = grid.lon is not None or bool(cf.standard_name(first.field))
    if on_earth and missing != "none":
        _check_markers(u_values, v_values)
    elapsed = t - t[0]
    seconds = elapsed.total_seconds() if isinstance(elapsed, pd.TimedeltaIndex) else elapsed
    return Record(np.asarray(seconds, float), u_values, v_values, plane, on_earth, marked, remarks)


def _open(source: Any, stack: ExitStack) -> list[xr.Dataset]:
    if isinstance(source, xr.Dataset):
        return [xr.decode_cf(source.copy(), decode_times=False, decode_timedelta=False, decode_coords=False)]
    if isinstance(source, xr.DataArray | xr.DataTree):
        return _open(source.to_dataset(), stack)
    if isinstance(source, str | os.PathLike):
        source = os.fspath(source) if "://" in str(source) else str(Path(source).expanduser())
        if "://" not in source and not Path(source).exists():
            matches = sorted(glob.glob(source, recursive=True))  # noqa: PTH207 - Path.glob takes no absolute pattern
            if not matches:
                raise FileNotFoundError(f"no file matches {source}")
            return _open(matches, stack)
    elif (
        isinstance(source, Iterable)
        and not isinstance(source, bytes | memoryview | Mapping)
        and not hasattr(source, "read")
    ):
        datasets = [dataset for each in source for dataset in _open(each, stack)]
        if not datasets:
            raise ValueError("the list of files is empty")
        return datasets
    try:
        return [stack.enter_context(xr.open_dataset(source, decode_times=False, decode_timedelta=False, cache=False))]
    except (ValueError, OSError) as cause:
        raise ValueError(f"xarray cannot open {source!r:.200}: {cause}") from None


def _piece(dataset: xr.Dataset, name: str, depth: float | None) -> _Piece:
    grid = find_grid(dataset, name)
    if not dataset[name].size:
        raise ValueError(f"{name} has no values: its sizes are {dict(dataset[name].sizes)}")
    return _Piece(dataset, grid, cf.velocity(dataset, name, grid.dims, depth))


def _plane(grid: Grid, u: xr.DataArray, frames: int, has_units: bool, remarks: list[str]) -> Plane:
    if u.shape[-1] * u.shape[-2] > MAX_NODES:
        raise ValueError(
            f"the grid is too large: a flow has at most {MAX_NODES:,} nodes; choose a part with dataset.sel"
        )
    label = cf.standard_name(u) or f"{u.name} {u.attrs.get('long_name', '')}".lower()
    along_grid = bool(re.search(r"(?<![a-z])x_|grid_", label)) or not re.search(r"east|zonal", label)
    if grid.x is not None and grid.y is not None:
        x, y = (axis.values.astype(float) * to_si(axis, "m", has_units) for axis in (grid.x, grid.y))
        if grid.lon is None or grid.lat is None or not np.isfinite(grid.lon + grid.lat).all():
            return Plane(x, y)
        plane, error = own_plane(x, y, grid.lon, grid.lat, along_grid)
        if error <= _OWN_MAP_TOLERANCE:
            if error > 0.01:
                remarks.append(
                    f"the file's own map is kept, whose lengths differ from the Earth's by up to {100 * error:.0f} %; "
                    f'dataset.drop_vars(["{grid.x.name}", "{grid.y.name}"]) gives one within 1 %'
                )
            return plane
    elif not grid.regular and along_grid and not cf.standard_name(u):
        raise ValueError(
            f"on a curvilinear grid, {u.name} could point east or along the grid; tell which by its standard name, "
            f'dataset["{u.name}"].attrs["standard_name"] = "eastward_sea_water_velocity" or "sea_water_x_velocity"'
        )
    assert grid.lon is not None
    assert grid.lat is not None
    return project(grid.lon, grid.lat, grid.regular, along_grid, frames)


def _frames(pieces: list[_Piece], has_units: bool, marker: float) -> tuple["pd.Index[Any]", Array]:
    """Returns a component's rising times, and its frames in m/s. A frame that two files repeat counts once."""
    frames: dict[Any, Array] = {}
    for piece in pieces:
        values = cf.valid_values(piece.field)
        values[np.isinf(values) | np.isclose(values, marker, 1e-6, 0)] = np.nan
        values *= to_si(piece.field, "m/s", has_units)
        values = xr.Variable(piece.field.dims, values).isel(piece.grid.order).values
        values = values.reshape(-1, *values.shape[-2:])
        for time, frame in zip(_times(piece, has_units, len(pieces) * len(values) > 1), values, strict=True):
            if not np.array_equal(frames.setdefault(time, frame), frame, equal_nan=True):
                raise ValueError(f"there are two different frames at the time {time}; leave one of them out")
    try:
        times = sorted(frames)
    except TypeError:
        raise ValueError("the files count time in different calendars or ways; convert them to one") from None
    index = pd.Index([time - times[0] for time in times] if hasattr(times[0], "calendar") else times)
    return index, np.stack([frames[time] for time in times])


def _times(piece: _Piece, has_units: bool, needed: bool) -> list[Any]:
    """Returns the time of each frame: a date, a duration or seconds."""
    time = piece.time
    if not needed:
        return [0.0]
    if time is None or time.isnull().any():
        raise ValueError(f"some frames of {piece.field.name} have no time; give each one with dataset.assign_coords")
    if time.dtype.kind in "mMO":
        return list(np.ravel(time.values))
    return list(np.ravel(time.values.astype(float)) * to_si(time, "s", has_units))


def _check_markers(u: Array, v: Array) -> None:
    """Refuses numbers that stand for missing values. Once turned and interpolated, they could pass for a flow."""
    speed = np.nan_to_num(np.hypot(u, v))
    top = np.unravel_index(speed.argmax(), speed.shape)
    alike = (u == u[top]) & (v == v[top])
    repeats = min(abs(u[top]), abs(v[top])) >= _LEAST_MARKER and (u[top] == v[top] or alike.sum() > 1)
    if speed[top] > _FASTEST_WIND or (repeats and 0 < 2 * speed.max(initial=0, where=~alike) < speed[top]):
        raise ValueError(
            f"the velocity ({u[top]:g}, {v[top]:g}) m/s looks like a marker of missing values; give its number as "
            'missing=, in the unit of the file, or insist on it with missing="none"'
        )


def _zero_land(u: Array, v: Array) -> Array:
    """Returns the nodes that never move, except stagnation points, around which the velocities cancel."""
    still = ~(np.nan_to_num(u).any(axis=0) | np.nan_to_num(v).any(axis=0))
    last = np.pad(np.nan_to_num(u[-1] + 1j * v[-1]), 1)
    around = np.array([last[:-2, 1:-1], last[2:, 1:-1], last[1:-1, :-2], last[1:-1, 2:]])
    stagnant = around.all(axis=0) & (np.abs(around.sum(axis=0)) < 0.25 * np.abs(around).sum(axis=0))
    return np.asarray(still & ~stagnant)
