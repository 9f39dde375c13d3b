"""Writes the NPZ files of the tests with NumPy itself. Run it in this folder."""

import numpy as np

x, y, t = np.array([0, 1, 3, 7]), np.array([-2, 0, 5]), np.array([10, 11])
T, Y, X = np.meshgrid(t, y, x, indexing="ij")
fields = {"u": 100 * X + 10 * Y + T, "v": X * Y - T, "p": X + Y * T}
plain = {"x": x, "y": y, "t": t, **fields}


def each(convert):
    return {name: convert(array) for name, array in plain.items()}


np.savez("float64.npz", **each(np.float64))
np.savez_compressed("compressed_float32.npz", **each(np.float32), note="other arrays are ignored")
np.savez_compressed("big_endian_fortran.npz", **each(lambda a: np.asfortranarray(a, ">f8")))
np.savez_compressed("integers.npz", x=x.astype("u1"), y=y.astype("i1"), t=t.astype(">u4"),
                    u=fields["u"].astype(">i2"), v=fields["v"].astype("<i8"), p=fields["p"].astype("<i4"))
np.savez_compressed("falling.npz", **each(np.flip))
np.savez_compressed("meshgrid.npz", **{**plain, "x": X[0], "y": np.asfortranarray(Y[0])})

# scipy.io.loadmat gives Fortran order.
order = np.random.default_rng(1).permutation(x.size * y.size)
points = {name: array.reshape(t.size, -1).T[order] for name, array in {**fields, "x": X, "y": Y}.items()}
raissi = {
    "X_star": np.stack([points["x"][:, 0], points["y"][:, 0]], 1), "t": t[:, None],
    "U_star": np.stack([points["u"], points["v"]], 1), "p_star": points["p"],
}
np.savez_compressed("raissi.npz", **{name: np.asfortranarray(array, float) for name, array in raissi.items()})

np.savez_compressed("bad_transposed.npz", **{**plain, "u": fields["u"].T})
np.savez_compressed("bad_complex.npz", **{**plain, "v": fields["v"] * 1j})
np.savez_compressed("bad_object.npz", **{**plain, "t": t.astype(object)})
np.savez_compressed("bad_infinite.npz", **{**plain, "u": np.where(X == 3, np.inf, 0)})
np.savez_compressed("bad_unnamed.npz", x, y)
np.savez_compressed("bad_hole.npz", t=t, X_star=raissi["X_star"][1:], U_star=raissi["U_star"][1:])
np.savez_compressed("bad_duplicate.npz", **{**plain, "x": [0, 1, 1, 7]})
