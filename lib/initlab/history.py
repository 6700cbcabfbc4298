"""What a training run leaves behind."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from initlab.arrays import Array


@dataclass(frozen=True, repr=False)
class History:
    """One entry per evaluation. For `copies=k` every entry but `step` gains a trailing axis of k.

    The entries of a run that diverged end at its last finite evaluation. A copy that diverged
    while others went on has NaN from there.
    """

    #: The number of updates made before each evaluation, starting with 0.
    step: Array
    #: The mean training loss since the previous evaluation; at step 0, that of the first batch.
    loss: Array
    #: The mean loss on the test set.
    test_loss: Array
    #: The share of the test set that is misclassified, from 0 to 1; NaN if the loss has no classes.
    test_error: Array
    #: What the `monitor` returned, by name, stacked along a first axis of evaluations.
    monitored: dict[str, Array]
    #: The number of updates after which the loss was no longer finite, or -1.
    diverged_at: Any

    @property
    def diverged(self) -> Any:
        """Whether the loss overflowed: a bool, or one per copy."""
        return self.diverged_at >= 0

    @property
    def final_error(self) -> Any:
        """The test error at the end: a float, or one per copy. A run that diverged gives NaN."""
        last = self.test_error[-1] if len(self.step) else np.nan
        return np.where(self.diverged, np.nan, last)[()]

    def __repr__(self) -> str:
        diverged, errors = np.atleast_1d(self.diverged), np.atleast_1d(self.final_error)
        if diverged.all():
            return f"History(diverged at step {np.max(self.diverged_at)})"
        error, loss = errors[~diverged].mean(), np.atleast_1d(self.test_loss[-1])[~diverged].mean()
        result = f"test loss {loss:.3g}" if np.isnan(error) else f"test error {error:.2%}"
        summary = f"{result} after {self.step[-1]} steps"
        if len(errors) > 1:
            summary = f"{len(errors)} copies, {diverged.sum()} diverged, mean {summary}"
        return f"History({summary})"


_ENTRIES = ("step", "loss", "test_loss", "test_error")
_MONITORED = "monitored."


# A history while it is being written: a list of values under each name.
class Records(dict[str, list[Any]]):
    def __init__(self) -> None:
        super().__init__({name: [] for name in _ENTRIES})

    @property
    def last_step(self) -> int:
        return int(self["step"][-1]) if self["step"] else -1

    def add(self, entries: tuple[Any, ...], watched: Mapping[str, Any]) -> None:
        for name, value in zip(_ENTRIES, entries, strict=True):
            self[name].append(value)
        for name, value in watched.items():
            self.setdefault(_MONITORED + name, []).append(np.array(value))

    def history(self, diverged_at: Any) -> History:
        entries = {name: np.array(values) for name, values in self.items()}
        step, loss, test_loss, test_error = (entries.pop(name) for name in _ENTRIES)
        monitored = {name.removeprefix(_MONITORED): values for name, values in entries.items()}
        return History(step, loss, test_loss, test_error, monitored, diverged_at)
