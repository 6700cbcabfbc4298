"""Getting tensors into a model and out of it."""

import dataclasses
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.utils._pytree import tree_map_only

from initlab import checks
from initlab.arrays import Array


def array(tensor: Tensor) -> Array:
    """The values in at least single precision, without a copy where they already are."""
    values = tensor.detach().cpu()
    if values.layout != torch.strided:
        values = values.to_dense()
    return (values if values.dtype == torch.float64 else values.float()).numpy()


def tensor_like(values: Array, like: Tensor) -> Tensor:
    """`values` on the device of `like`, converted before they go there: MPS has no float64."""
    return torch.from_numpy(np.asarray(values)).to(like.dtype).to(like.device)


def overwrite(weight: Tensor, values: Tensor) -> None:
    weight.data.copy_(values)
    torch.clear_autocast_cache()  # or autocast would go on using its copy of the old values


def tensors_in(value: Any) -> Iterator[Tensor]:
    """Every tensor in nested tuples, lists, dictionaries, data classes and distributions."""
    if isinstance(value, Tensor):
        yield value
    elif isinstance(value, (tuple, list)):
        for part in value:
            if part is not None and not isinstance(part, (int, float, str)):
                yield from tensors_in(part)
    elif dataclasses.is_dataclass(value):
        yield from tensors_in([getattr(value, field.name) for field in dataclasses.fields(value)])
    elif isinstance(value, torch.distributions.Distribution):
        yield from tensors_in(vars(value))
    elif isinstance(value, Mapping):
        yield from tensors_in(list(value.values()))


def prepare(
    model: nn.Module, inputs: Any, gradients: bool = True
) -> tuple[Callable[[], Any], list[Tensor]]:
    """A call of the model on copies of `inputs`, and those copies, which may take `gradients`."""
    like = next((p for p in model.parameters() if p.is_floating_point()), None)
    if like is None:
        raise ValueError("the model has no parameters")
    args, kwargs = _arguments(inputs)
    alone = len(args) + len(kwargs) == 1
    looks_up = any(isinstance(m, (nn.Embedding, nn.EmbeddingBag)) for m in model.modules())

    def convert(value: Any) -> Tensor:
        if isinstance(value, Tensor):
            x = value.detach().clone()
            cast = x.is_floating_point() and (alone or x.dtype == torch.float64)
        else:
            x = torch.from_numpy(value.copy())
            cast = x.is_floating_point() or (alone and not looks_up)
            x = x.long() if not cast and x.dtype != torch.bool else x
        if not x.numel() and alone:
            raise ValueError(f"inputs is empty: its shape is {tuple(x.shape)}")
        if x.layout != torch.strided:
            return x
        if x.isnan().any() or (alone and x.isinf().any()):  # a mask may hold -inf
            raise ValueError("inputs holds NaN or infinity")
        x = x.to(like.dtype) if cast else x  # before it moves, since MPS has no float64
        x = x if isinstance(value, Tensor) else x.to(like.device)
        # The clone is not a leaf, so the model may change it in place.
        return x.requires_grad_().clone() if gradients and x.is_floating_point() else x

    args, kwargs = tree_map_only((Tensor, np.ndarray), convert, (args, kwargs))
    return lambda: model(*args, **kwargs), list(tensors_in([args, kwargs]))


def _arguments(inputs: Any) -> tuple[tuple[Any, ...], dict[str, Any]]:
    if isinstance(inputs, Mapping):
        return (), dict(inputs)
    if type(inputs) is tuple or (isinstance(inputs, list) and any(map(torch.is_tensor, inputs))):
        return tuple(inputs), {}
    if isinstance(inputs, torch.utils.data.DataLoader):
        raise TypeError("inputs must be one batch, not a DataLoader: try next(iter(loader))[0]")
    if isinstance(inputs, list) or (hasattr(inputs, "__array__") and not torch.is_tensor(inputs)):
        checks.finite_array("inputs", inputs, np.float64)
        values = np.asarray(inputs)
        return (values if values.dtype.kind in "biuf" else values.astype(np.float64),), {}
    return (inputs,), {}
