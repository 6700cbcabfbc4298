"""What training makes small. Outputs may have a leading axis of copies, and targets never do."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from initlab import checks
from initlab.arrays import Array


def real_targets(targets: ArrayLike, shape: tuple[int, ...]) -> Array:
    """Real numbers, one for each entry of outputs of this shape."""
    values = checks.finite_array("targets", targets, checks.floats("targets", targets).dtype)
    if values.ndim == 1 and shape[-1] == 1:
        values = values[:, None]
    if values.ndim < 2 or values.shape != shape[-values.ndim :]:
        raise ValueError(f"targets of shape {values.shape} do not match outputs of shape {shape}")
    return values


def class_labels(labels: ArrayLike, shape: tuple[int, ...]) -> Array:
    """Integers, one for each example (and position) of logits of this shape."""
    if len(shape) < 2 or 0 in shape:
        raise ValueError(f"logits must have shape (examples, classes), not {shape}")
    values = checks.finite_array("labels", labels, np.float64)
    if values.size and values.max() >= shape[-1]:
        raise ValueError(
            f"labels must be whole numbers from 0 to {shape[-1] - 1}, since the network has "
            f"{shape[-1]} outputs, but they go up to {values.max():g}"
        )
    if values.ndim > 1 and values.shape == shape[-values.ndim - 1 : -1]:  # sequences
        return checks.labels("labels", values.ravel(), shape[-1]).reshape(values.shape)
    classes = checks.labels("labels", values, shape[-1])
    if len(classes) != shape[-2]:
        raise ValueError(f"there are {len(classes)} labels for {shape[-2]} examples")
    return classes


@dataclass(frozen=True, repr=False)
class Loss:
    """A mean over the batch, with its gradient.

    `with_gradient(outputs, targets)` gives E, one for each copy, and ∂E/∂outputs. `targets(values,
    shape)` checks the targets for outputs of a shape. `mistakes(outputs, targets)`, if there is
    such a thing, counts the wrong answers.
    """

    name: str
    with_gradient: Callable[[Array, Array], tuple[Array, Array]]
    targets: Callable[[ArrayLike, tuple[int, ...]], Array] = real_targets
    mistakes: Callable[[Array, Array], Array] | None = None

    def __call__(self, logits: ArrayLike, labels: ArrayLike) -> Any:
        """E, for a network's outputs and their targets: a float, or one per copy."""
        outputs = checks.finite_array("logits", logits, np.float64)
        with np.errstate(over="ignore"):  # a gap between logits past 1e308 is probability 0
            return self.with_gradient(outputs, self.targets(labels, outputs.shape))[0]

    def checked_targets(self, values: ArrayLike, shape: tuple[int, ...]) -> Array:
        """The targets for one network's outputs of this shape."""
        targets = self.targets(values, shape)
        if len(targets) != shape[0] or targets.ndim < len(shape) - 1:
            raise ValueError(f"targets of shape {targets.shape} do not match outputs of {shape}")
        return targets

    def __repr__(self) -> str:
        return self.name


def loss_and_gradient(logits: Array, labels: Array) -> tuple[Array, Array]:
    """The mean cross-entropy E and ∂E/∂logits, for inputs that are already checked."""
    if labels.ndim > 1:  # every position of a sequence is an example
        rows = logits.reshape(*logits.shape[: -labels.ndim - 1], labels.size, -1)
        loss, grad = loss_and_gradient(rows, labels.ravel())
        return loss, grad.reshape(logits.shape)
    right_class = (..., np.arange(len(labels)), labels)
    shifted = logits - logits.max(axis=-1, keepdims=True)  # so that exp cannot overflow
    p = np.exp(shifted)
    total = p.sum(axis=-1, keepdims=True)
    loss = (np.log(total[..., 0]) - shifted[right_class]).sum(axis=-1) / len(labels)
    p /= total
    p[right_class] -= 1
    return loss, p / len(labels)


def labels_for(logits: Array, labels: ArrayLike) -> Array:
    """The labels as integers, checked against the logits' examples and classes."""
    return class_labels(labels, logits.shape)


def _misclassified(logits: Array, labels: Array) -> Array:
    count: Array = (logits.argmax(axis=-1) != labels).sum(axis=tuple(range(-labels.ndim, 0)))
    return count


def _squared_error(outputs: Array, targets: Array) -> tuple[Array, Array]:
    wanted = targets[:, None] if targets.ndim == 1 else targets
    error = outputs - wanted.astype(outputs.dtype, copy=False)
    count = math.prod(wanted.shape)
    return np.square(error).sum(axis=tuple(range(-wanted.ndim, 0))) / count, error * (2 / count)


#: `cross_entropy(logits, labels)`: minus the log of the probability that the softmax gives to the
#: right class, averaged over the batch, and over positions if the labels are sequences.
cross_entropy = Loss("cross_entropy", loss_and_gradient, class_labels, _misclassified)

#: `squared_error(outputs, targets)`: the mean of (output − target)² over examples and outputs.
squared_error = Loss("squared_error", _squared_error)
