"""Starting values that are set on a finished network: scales measured on data, and biases."""

import math

import numpy as np
from numpy.typing import ArrayLike

from initlab import checks
from initlab.arrays import Array
from initlab.layers import Convolution, Dense, Positions
from initlab.network import Network
from initlab.observing import Pass, Visit, restoring
from initlab.seed import random_stream


def lsuv(net: Network, x: ArrayLike) -> Network:
    """Rescale each layer's weights, first to last, until its s has variance 1 on the batch `x`.

    On a network drawn with `initializers.orthogonal()` this is the layer-sequential unit-variance
    method of Mishkin and Matas (2016). It changes `net` in place, and returns it. If a layer
    cannot be rescaled, it raises `ValueError` and changes nothing.
    """
    batch, done = net.checked_input(x), set[int]()

    def rescale(visit: Visit) -> None:
        # A table of positions is only added to the tokens', so it cannot set the sum's size.
        own = [] if isinstance(visit.layer, Positions) else visit.layer.own_weights
        if own and id(own[-1]) not in done:  # shared weights are set where they are first used
            done.add(id(own[-1]))
            _rescale(visit, own[-1], net.copies or 1)

    with restoring(net.weights, only_on_error=True), np.errstate(all="ignore"):
        Pass(net, batch, before=rescale)
    return net


def _rescale(visit: Visit, w: Array, copies: int) -> None:
    refusal = f"net.{visit.place} cannot be rescaled"
    for _ in range(100):  # one correction is enough if the biases are zero
        s = visit.layer.forward(visit.input, True)[0]
        std = s.reshape(copies, -1).std(axis=1, dtype=np.float64)
        if (np.abs(std - 1) < 1e-4).all():
            return
        if not ((std > 0) & (std < math.inf)).all():
            raise ValueError(f"{refusal}: its output is constant or overflows")
        w /= std.reshape(-1, *[1] * (w.ndim - 1))
    raise ValueError(f"{refusal}: its biases alone vary too much, or its output is bounded")


def draw_biases(net: Network, variance: float, seed: int = 0) -> Network:
    """Draw every dense and convolutional layer's biases from N(0, variance), in place.

    It returns `net`.
    """
    std = math.sqrt(checks.finite("variance", variance, least=0))
    rng = random_stream(seed, "biases")
    # The outer dense layers draw first, so their biases do not depend on what else there is.
    outer = [layer for layer in net.layers if isinstance(layer, Dense)]
    every = [layer for _, layer in net.named_layers() if isinstance(layer, Dense | Convolution)]
    for b in {id(layer.b): layer.b for layer in [*outer, *every]}.values():
        b[...] = std * rng.standard_normal(b.shape)
    return net
