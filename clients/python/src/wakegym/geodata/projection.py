"""Maps from a file's grid to the rectilinear grid of a flow. Points and vectors of a plane are complex numbers.

Both projections are conformal, and velocities are stretched as the map is, so a drifter follows the image of its path
on the sphere. A swimmer's own speed cannot be stretched, which is why the map's lengths have to be true.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyproj
from scipy import sparse, spatial

from wakegym.fields import Array

EARTH_RADIUS = 6_371_000
MAX_NODES = 2**22  # of a flow

# The error allowed in a map's lengths. It leaves a little of 1 % to interpolation.
_TOLERANCE = 0.008
# The angle from its centre up to which a stereographic map is that true.
_REACH = np.arccos(2 * (1 - _TOLERANCE) / (1 + _TOLERANCE) - 1)
# A resampled grid is finer than the file's, so that a second interpolation blurs little: by the least of these
# factors, or by more while the flow stays below a number of samples.
_REFINEMENTS, _CHEAP_SAMPLES = (3, 8), 2**22
# Points are located this many at a time, so that the temporary arrays stay in the cache.
_BLOCK = 8192


@dataclass
class Plane:
    """A flow's grid, in metres. A velocity (u, v) at a node of the file's grid is ``u * along_u + v * along_v`` here.

    If the nodes are new, `weights` interpolates to them from the file's, and `nearest` is the nearest of those, or -1
    outside the file's grid. `projection` is the map's PROJ string, if the map is ours.
    """

    x: Array
    y: Array
    along_u: Array | complex = 1
    along_v: Array | complex = 1j
    projection: str | None = None
    weights: Any = None
    nearest: Array | None = None

    def projection_to(self, length: float, origin: tuple[float, float]) -> str:
        """Returns the PROJ string that gives a flow's coordinates, which count units of length from an origin."""
        projection, _, northing = str(self.projection).partition(" +y_0=")
        return f"{projection} +x_0={-origin[0]} +y_0={float(northing or 0) - origin[1]} +to_meter={length}"

    def frames(self, us: Array, vs: Array, part: Callable[[Array], Array]) -> Iterator[Array]:
        """Yields one part of each frame's velocity on this plane. It is missing where the file's nearest node is."""
        known = scale = np.empty(0)
        for u, v in zip(us, vs, strict=True):
            velocity = u * self.along_u + v * self.along_v
            if self.nearest is None:
                yield part(velocity)
                continue
            finite = np.isfinite(velocity.ravel())
            if not np.array_equal(finite, known):  # Usually only land is missing, and that stays.
                known, present = finite, (self.nearest >= 0) & finite[self.nearest]
                scale = 1 / np.where(present, self.weights @ known.astype(float), np.nan)
            resampled = self.weights @ np.where(known, part(velocity).ravel(), 0)
            resampled *= scale
            yield resampled.reshape(self.y.size, self.x.size)


def own_plane(x: Array, y: Array, lon: Array, lat: Array, along_grid: bool) -> tuple[Plane, float]:
    """Returns the plane of a file that has its own projection, and the largest relative error in that one's lengths."""
    nodes, east = _project(_stereographic(lon, lat)[0], lon, lat)
    per_y, per_x = np.gradient(nodes, y, x)
    error = float(np.abs(np.abs(east) / np.abs([per_x, per_y]) - 1).max())
    if along_grid:
        return Plane(x, y), error
    axes = _direction(per_x), _direction(per_y)
    along_u, along_v = (_components(way, *axes) for way in (_direction(east), 1j * _direction(east)))
    return Plane(x, y, along_u, along_v), error


def project(lon: Array, lat: Array, regular: bool, along_grid: bool, frames: int) -> Plane:
    """Returns a plane for nodes on the sphere: Mercator's if it can keep them, and otherwise a stereographic one."""
    if not (np.isfinite(lon).all() and (np.abs(lat) <= 90).all()):
        raise ValueError("some nodes have no longitude or latitude; choose a part that has, with dataset.isel")
    cosines = np.cos(np.radians(lat[:, 0]))
    if regular and np.ptp(cosines) <= _TOLERANCE * (cosines.max() + cosines.min()) and np.ptp(lon) < 359:
        scale, middle = 2 / (1 / cosines.min() + 1 / cosines.max()), (lon[0, 0] + lon[0, -1]) / 2
        mercator = f"+proj=merc +lon_0={(middle + 180) % 360 - 180:.6f} +k_0={scale:.8f} +R={EARTH_RADIUS}"
        mercator += f" +y_0={-pyproj.Proj(mercator)(middle, lat.mean())[1]:.3f}"
        nodes, east = _project(mercator, lon, lat)
        return Plane(nodes[0].real, nodes[:, 0].imag, np.abs(east), 1j * np.abs(east), mercator)

    stereographic, radius = _stereographic(lon, lat)
    if radius > _REACH:
        raise ValueError(
            f"the region reaches {radius * EARTH_RADIUS / 1000:,.0f} km from its centre, too large for a plane: a flat "
            f"map keeps lengths within 1 % only up to {_REACH * EARTH_RADIUS / 1000:,.0f} km, or about 20° by 20°. "
            "Choose a part with sel or isel, as in dataset.sel(longitude=slice(-80, -60), latitude=slice(25, 45))"
        )
    nodes, east = _project(stereographic, lon, lat)
    per_row, per_column = np.gradient(nodes)
    areas = _cross(per_column, per_row)[np.abs(lat) < 90]
    if not ((areas > 0).all() or (areas < 0).all()):
        raise ValueError(
            "the grid folds over itself, as where land has no coordinates; choose a part with dataset.isel"
        )
    along_u, along_v = east, 1j * east
    if along_grid and not regular:
        if areas[0] < 0:
            raise ValueError("u and v lie along the grid's axes, and it is unclear which is x; name the axes x and y")
        along_u, along_v = np.abs(east) * _direction(per_column), np.abs(east) * _direction(per_row)
    x, y = _fine_axes(nodes, per_column, per_row, frames)
    return Plane(x, y, along_u, along_v, stereographic, *_interpolation(nodes, (x + 1j * y[:, None]).ravel()))


def _stereographic(lon: Array, lat: Array) -> tuple[str, float]:
    """Returns the map around the nodes' middle whose scale errs least, and the angle from there to the farthest."""
    equatorial, polar = np.cos(np.radians(lat)) * np.exp(1j * np.radians(lon)), np.sin(np.radians(lat))
    mean = equatorial.mean()
    centre_lon, centre_lat = np.angle(mean), np.arctan2(polar.mean(), np.abs(mean))
    least = ((equatorial * np.exp(-1j * centre_lon)).real * np.cos(centre_lat) + polar * np.sin(centre_lat)).min()
    scale = 2 * (1 + least) / (3 + least)
    centre = f"+lon_0={np.degrees(centre_lon):.6f} +lat_0={np.degrees(centre_lat):.6f}"
    return f"+proj=stere {centre} +k_0={scale:.8f} +R={EARTH_RADIUS}", float(np.arccos(np.clip(least, -1, 1)))


def _project(projection: str, lon: Array, lat: Array) -> tuple[Array, Array]:
    """Returns the nodes on a conformal map, and at each the image of a metre eastward."""
    forward, step = pyproj.Proj(projection), np.where(lat > 0, -1e-4, 1e-4)  # towards the equator, to cross no pole
    nodes, beside = (x + 1j * y for x, y in (forward(lon, lat), forward(lon, lat + step)))
    return nodes, -1j * (beside - nodes) / (np.radians(step) * EARTH_RADIUS)


def _fine_axes(nodes: Array, per_column: Array, per_row: Array, frames: int) -> tuple[Array, Array]:
    """Returns even axes that cover the nodes, and resolve their usual spacing in each direction."""
    area, cells = np.abs(_cross(per_column, per_row)), []
    for along, across in (np.real, np.imag), (np.imag, np.real):
        spacing = np.median(area / np.maximum(np.abs(across(per_column)), np.abs(across(per_row))))
        cells.append(np.ptp(along(nodes)) / spacing)
    cheap, largest = np.sqrt(np.array([_CHEAP_SAMPLES / frames, 0.98 * MAX_NODES]) / (cells[0] * cells[1]))
    refinement = min(np.clip(cheap, *_REFINEMENTS), largest)
    if refinement < 1:
        raise ValueError(f"a flow has at most {MAX_NODES:,} nodes; choose a part, or every nth node with dataset.thin")
    columns, rows = (int(refinement * count) + 2 for count in cells)
    x = np.linspace(nodes.real.min(), nodes.real.max(), columns)
    return x, np.linspace(nodes.imag.min(), nodes.imag.max(), rows)


def _interpolation(nodes: Array, points: Array) -> tuple[Any, Array]:
    """Returns the matrix of bilinear interpolation from a curved grid to points, and the node nearest to each."""
    centres = (nodes[:-1, :-1] + nodes[:-1, 1:] + nodes[1:, :-1] + nodes[1:, 1:]).ravel() / 4
    # Queries far from all nodes are slow, and no cell reaches farther than this.
    reach = np.abs([nodes[1:, 1:] - nodes[:-1, :-1], nodes[1:, :-1] - nodes[:-1, 1:]]).max()
    tree = spatial.KDTree(centres.view(float).reshape(-1, 2))
    cells = tree.query(points.view(float).reshape(-1, 2), distance_upper_bound=reach, workers=-1)[1]
    weights, corners = np.empty((points.size, 4)), np.empty((points.size, 4), np.int32)
    nearest = np.empty(points.size, np.int32)
    for start in range(0, points.size, _BLOCK):
        block = slice(start, start + _BLOCK)
        weights[block], corners[block], nearest[block] = _bilinear(nodes, points[block], cells[block])
    starts = 4 * np.arange(points.size + 1, dtype=np.int32)
    return sparse.csr_array((weights.ravel(), corners.ravel(), starts), shape=(points.size, nodes.size)), nearest


def _bilinear(nodes: Array, points: Array, cell: Array) -> tuple[Array, Array, Array]:
    """Returns each point's four weights, their nodes, and the nearest node, given the cell whose middle is nearest."""
    (rows, columns), flat = nodes.shape, nodes.ravel()
    near = cell < (rows - 1) * (columns - 1)
    # A place is a fractional column and row. Newton's method finds each, from the middle of the nearest cell.
    place = cell % (columns - 1) + 1j * (cell // (columns - 1)) + (0.5 + 0.5j)

    def locate(place: Array) -> tuple[Array, Array, Array]:
        column, row = np.clip(place.real, 0, columns - 2).astype(int), np.clip(place.imag, 0, rows - 2).astype(int)
        return row * columns + column, place.real - column, place.imag - row

    moving = np.flatnonzero(near)
    for _ in range(12):
        corner, s, t = locate(place[moving])
        along, up = flat[corner + 1] - flat[corner], flat[corner + columns] - flat[corner]
        twist = flat[corner + columns + 1] - flat[corner + 1] - up
        miss = points[moving] - (flat[corner] + s * along + t * up + s * t * twist)
        with np.errstate(all="ignore"):  # The cells at a pole are triangles.
            step = np.nan_to_num(_components(miss, along + t * twist, up + s * twist), posinf=0, neginf=0)
        place[moving] += step
        moving = moving[np.abs(step) > 1e-6]
        if not moving.size:
            break

    corner, s, t = locate(place)
    inside = near & (np.maximum(np.abs(s - 0.5), np.abs(t - 0.5)) < 0.501)
    inside[moving] = False
    s, t = s.clip(0, 1), t.clip(0, 1)
    weights = np.stack([(1 - s) * (1 - t), s * (1 - t), (1 - s) * t, s * t], axis=1)
    corners = corner[:, None] + [0, 1, columns, columns + 1]
    return weights, corners, np.where(inside, corner + (s > 0.5) + columns * (t > 0.5), -1)


def _cross(first: Array, second: Array) -> Array:
    return np.asarray((first.conj() * second).imag)


def _direction(vector: Array) -> Array:
    return np.asarray(np.exp(1j * np.angle(vector)))


def _components(vector: Array, first: Array, second: Array) -> Array:
    """Returns a + bi such that ``vector == a * first + b * second``."""
    return np.asarray((_cross(vector, second) + 1j * _cross(first, vector)) / _cross(first, second))
