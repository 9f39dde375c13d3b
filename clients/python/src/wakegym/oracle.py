"""What a server knows beyond the observations: the field, and the planner's actions. Asking changes no episode."""

import numpy as np
from numpy.typing import ArrayLike

from wakegym.batch import Batch
from wakegym.fields import Array


class _FieldLayout:
    _batch: Batch

    @property
    def field_channels(self) -> tuple[str, ...]:
        """Returns the names of the values at a point, such as ("u", "v", "p")."""
        return tuple(self._batch.field_layout()["channels"])

    @property
    def field_bounds(self) -> tuple[float, ...]:
        """Returns x0, y0, x1 and y1 of the rectangle in which the task is set. With `vary`, ask after a reset."""
        return tuple(self._batch.field_layout()["bounds"])


class Oracle(_FieldLayout):
    """The methods of a single environment."""

    def field(self, points: ArrayLike) -> Array:
        """Returns the true field at points of shape (..., 2), with the shape (..., channels). NaN means no value."""
        return self._field("truth", points)

    def reconstruction(self, points: ArrayLike) -> Array:
        """Returns what the encoder decodes from the observed latent, as `field` does the truth."""
        return self._field("reconstruction", points)

    def plan(self, effort: int = 1) -> Array:
        """Returns the planner's actions for the rest of the episode, one row per step."""
        (actions,), _ = self._batch.plan(np.ones(1, bool), effort)
        assert actions is not None
        return actions

    def expert_action(self, effort: int = 1) -> Array:
        """Returns the planner's next action. It searches again only if the episode has left its last plan."""
        return self.plan(effort)[0, :].copy()

    def _field(self, source: str, points: ArrayLike) -> Array:
        return self._batch.field(source, points, np.ones(1, bool))[0, ...]


class VectorOracle(_FieldLayout):
    """The same for each slot of a batch, or for those that a mask selects."""

    def field(self, points: ArrayLike, mask: ArrayLike | None = None) -> Array:
        """Returns the true field at points of shape (..., 2), with the shape (slots, ..., channels).

        NaN means no value, as in a slot that is not selected.
        """
        return self._batch.field("truth", points, self._selected(mask))

    def reconstruction(self, points: ArrayLike, mask: ArrayLike | None = None) -> Array:
        """Returns what the encoder decodes from each slot's latent, as `field` does the truth."""
        return self._batch.field("reconstruction", points, self._selected(mask))

    def plan(self, effort: int = 1, mask: ArrayLike | None = None) -> list[Array | None]:
        """Returns the planner's actions for the rest of each episode, and None for a slot that is not playing."""
        return self._batch.plan(self._selected(mask) & self._batch.active, effort)[0]

    def expert_action(self, effort: int = 1, mask: ArrayLike | None = None) -> Array:
        """Returns the planner's next action for each slot, and zeros for one that is not playing."""
        actions = np.zeros((self._batch.size, self._batch.action.size), np.float32)
        for slot, plan in enumerate(self.plan(effort, mask)):
            if plan is not None:
                actions[slot] = plan[0]
        return actions

    def _selected(self, mask: ArrayLike | None) -> Array:
        return np.ones(self._batch.size, bool) if mask is None else self._batch.checked_mask(mask)
