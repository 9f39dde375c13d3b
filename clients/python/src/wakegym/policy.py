"""The policies that `wakegym train` writes, run in NumPy. docs/files.md describes their files."""

import functools
import hashlib
import json
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike
from safetensors import SafetensorError, safe_open

from wakegym.fields import Array

_FORMAT, _VERSION = "wakegym policy", 1
_OBSERVATION_CLIP = 10
# A large batch is run in blocks of about this many inputs, so that the layers' outputs stay in the cache.
_BLOCK_INPUTS, _BLOCK_ROWS = 1 << 17, 1024
_ACTIVATIONS: dict[str, Callable[[Array], Array]] = {"tanh": np.tanh, "relu": lambda x: np.maximum(x, 0)}


class Policy:
    """Maps flat observations to deterministic actions. `header` says how and on what it was trained."""

    def __init__(self, header: dict[str, Any], tensors: dict[str, Array]) -> None:
        self.header, self._tensors = header, tensors

    def __call__(self, observations: ArrayLike) -> Array:
        """Returns a row of float32 actions for each row of observations, or one action for one observation."""
        if isinstance(observations, dict):
            raise self._refusal("in a flat array, not a dict: make the environment with flatten=True")
        x = np.asarray(observations, np.float32)
        if x.ndim not in (1, 2) or x.shape[-1] != self.header["arch"]["inputs"]:
            raise self._refusal(f"in each row, but was given an array of shape {x.shape}")
        if not np.isfinite(x).all():
            raise ValueError("the observations are not all finite")
        if x.ndim == 1:
            return self._act(x[None])[0, :]
        rows = max(1, min(_BLOCK_INPUTS // x.shape[1], _BLOCK_ROWS))
        if len(x) <= rows:
            return self._act(x)
        return np.concatenate([self._act(x[start : start + rows]) for start in range(0, len(x), rows)])

    def _refusal(self, cause: str) -> ValueError:
        fields, size = self.header["observation"], self.header["arch"]["inputs"]
        return ValueError(f"the policy observes {fields}, which is {size} numbers {cause}")

    def _act(self, x: Array) -> Array:
        arch, tensors = self.header["arch"], self._tensors
        x = ((x - tensors["obs.mean"]) * tensors["obs.scale"]).clip(-_OBSERVATION_CLIP, _OBSERVATION_CLIP)
        if "image" in arch:
            x = self._convolve(x, **arch["image"])
        hidden = len(arch["hidden"] or ())
        for i in range(hidden):
            x = self._activate(self._layer(f"dense{i}", x))
        low, high = tensors["action.low"], tensors["action.high"]
        x = self._layer(f"dense{hidden}", x)[:, : len(low)]
        actions: Array = (low + high) / 2 + (high - low) / 2 * (np.tanh(x) if self.header["squash"] else x.clip(-1, 1))
        return actions

    def _convolve(self, x: Array, offset: int, height: int, width: int, convs: list[dict[str, int]]) -> Array:
        """Returns the last convolution's output, followed by the inputs outside the image."""
        end = offset + height * width
        pixels, channels = x[:, offset:end], 1
        for i, conv in enumerate(convs):
            windows = _windows(height, width, conv["kernel"], conv["stride"])
            patches = pixels.reshape(len(x), height * width, channels).take(windows, axis=1)
            height, width, area = windows.shape
            pixels = self._activate(self._layer(f"conv{i}", patches.reshape(-1, area * channels)))
            channels = pixels.shape[1]
        return np.concatenate([pixels.reshape(len(x), height * width * channels), x[:, :offset], x[:, end:]], axis=1)

    def _layer(self, name: str, x: Array) -> Array:
        weight = self._tensors[f"actor.{name}.weight"]
        outputs: Array = x @ weight.reshape(-1, weight.shape[-1])
        outputs += self._tensors[f"actor.{name}.bias"]
        return outputs

    def _activate(self, x: Array) -> Array:
        return _ACTIVATIONS[self.header["arch"]["activation"]](x)


@functools.cache
def _windows(height: int, width: int, kernel: int, stride: int) -> Array:
    """Returns the indices of each window's pixels, by its row and column. The last windows lie at the image's edges."""
    windows = sliding_window_view(np.arange(height * width).reshape(height, width), (kernel, kernel))
    down, across = ([*range(0, n - 1, stride), n - 1] for n in windows.shape[:2])
    return np.ascontiguousarray(windows[down][:, across].reshape(len(down), len(across), kernel * kernel))


def load_policy(run_or_file: str | os.PathLike[str]) -> Policy:
    """Returns the policy in a file from ``wakegym train``, or in its run's directory. It needs no server.

    It raises ValueError if the file is damaged, is no policy or comes from a later release.
    """
    path = Path(run_or_file)
    if path.is_dir():
        path /= "policy.safetensors"
    if not path.is_file():
        raise FileNotFoundError(f"there is no policy file {path}")
    try:
        return _read(path)
    except ValueError as error:
        raise ValueError(f"{path} is not a usable policy: {error}") from None


def _read(path: Path) -> Policy:
    try:
        with safe_open(path, "numpy") as file:
            metadata, names = dict(file.metadata() or {}), file.keys()
            if any(file.get_slice(name).get_dtype() != "F32" for name in names):
                raise ValueError("its tensors are not all float32")
            tensors = {name: file.get_tensor(name) for name in names}
    except SafetensorError as error:
        raise ValueError(f"it is damaged, or not a safetensors file: {error}") from None
    if "sha256" not in metadata:
        raise ValueError("it has no checksum: it is damaged, or wakegym did not write it")
    if metadata.pop("sha256") != _checksum(tensors, metadata):
        raise ValueError("it is damaged: its checksum does not match its contents")
    if metadata.get("format") != _FORMAT:
        raise ValueError(f"it is a {metadata.get('format')!r}, not a {_FORMAT}")
    if metadata.get("version") not in [str(version + 1) for version in range(_VERSION)]:
        raise ValueError(f"its format version is {metadata.get('version')!r}, and this release reads up to {_VERSION}")
    try:
        policy = Policy(json.loads(metadata["header"]), tensors)
        policy(tensors["obs.mean"])
    except (LookupError, TypeError, ValueError) as error:
        raise ValueError(f"its header does not describe its tensors: {error!r}") from None
    return policy


def _checksum(tensors: dict[str, Array], metadata: dict[str, str]) -> str:
    """Returns the hash that Go's package nn stores in a weight file."""

    def counted(text: str) -> str:
        return f"{len(text.encode())}:{text}"

    digest = hashlib.sha256()
    for key, value in sorted(metadata.items()):
        digest.update(f"metadata {counted(key)} {counted(value)}\n".encode())
    for name, tensor in sorted(tensors.items()):
        digest.update(f"tensor {counted(name)} [{' '.join(map(str, tensor.shape))}]\n".encode())
        digest.update(tensor.tobytes())
    return digest.hexdigest()
