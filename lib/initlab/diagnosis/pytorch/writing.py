"""Changing a PyTorch model's weights layer by layer, as a batch passes through."""

import itertools
import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from initlab import initializers
from initlab.diagnosis import statistics
from initlab.diagnosis.pytorch.operations import Call, Operation
from initlab.diagnosis.pytorch.sandbox import Sandbox, sandbox
from initlab.diagnosis.pytorch.tensors import array, overwrite, prepare, tensor_like, tensors_in
from initlab.diagnosis.pytorch.watching import Watcher
from initlab.diagnosis.redrawing import Redrawing

# These hold their own nonlinearities, or none, whatever activation the rest of the model has.
_OWN_RULES = {
    "attention": initializers.lecun(),
    "recurrent": initializers.lecun(),
    "embedding": initializers.normal(1),
}
_DATA = "data"


class Rescaler(Watcher):
    """Scales each weight in `sizes` to give an output of that size, and notes the `factors`."""

    def __init__(
        self, model: nn.Module, box: Sandbox, inputs: list[Tensor], sizes: Mapping[str, float]
    ) -> None:
        super().__init__(model, box, inputs, _DATA)
        self.sizes, self.factors = sizes, dict[str, float]()

    def layer(self, operation: Operation, call: Call) -> Any:
        weight = operation.weights[0]
        if (name := self.parameter_name(weight)) in self.sizes and name not in self.factors:
            output = array(next(tensors_in(call.run())))
            self.factors[name] = statistics.factor_to(self.sizes[name], output)
            overwrite(weight, weight.data * self.factors[name])
        return self.mark(call.run(), _DATA)


def redraw(model: nn.Module, inputs: Any, redrawing: Redrawing) -> None:
    """Work on copies of the parameters, and keep them only once the whole pass has succeeded."""
    with sandbox(model, redrawing.seed, copied=lambda name: True) as box:
        run, tensors = prepare(model, inputs)
        _reset_norms(model, box, redrawing)
        with _Writer(model, box, tensors, redrawing) as writer:
            run()
    with torch.no_grad():
        for name, parameter in model.named_parameters():
            if parameter.requires_grad:
                parameter.copy_(box.parameters[name])  # unlike `overwrite`, autograd hears of it
        for name, weight in writer.computed.items():
            _assign(model, name, weight)
        for module in model.modules():
            frozen = any(not p.requires_grad for p in module.parameters(recurse=False))
            if isinstance(module, nn.modules.batchnorm._NormBase) and not frozen:
                module.reset_running_stats()
    torch.clear_autocast_cache()


def _reset_norms(model: nn.Module, box: Sandbox, redrawing: Redrawing) -> None:
    """Norms, however they are written, and the slopes of PReLUs."""
    values = {}
    for gain in redrawing.trace.gains:
        if gain.after_norm:
            values[gain.parameter] = redrawing.trace.unit_value(gain)
            values[gain.shift] = redrawing.norm_bias
    for place, module in model.named_modules():
        if isinstance(module, nn.PReLU):
            values[f"{place}.weight".lstrip(".")] = module.init
    for name, value in values.items():
        if name and name not in box.frozen:
            box.parameters[name].data.fill_(value)


def _assign(model: nn.Module, name: str, weight: Tensor) -> None:
    """Make a weight that is computed from the parameter `name` come out as `weight`."""
    owner, parametrized, rest = f".{name}".partition(".parametrizations.")
    if parametrized:
        setattr(model.get_submodule(owner[1:]), rest.partition(".")[0], weight)
    elif name.endswith(("weight_v", "weight_g")):  # the older weight normalization
        direction, length = (model.get_parameter(name[:-1] + part) for part in "vg")
        direction.copy_(weight)
        length.copy_(weight.square().sum_to_size(length.shape).sqrt())
    else:
        warnings.warn(f"{name} was not redrawn: the model transforms it before use", stacklevel=5)


class _Writer(Watcher):
    def __init__(
        self, model: nn.Module, box: Sandbox, inputs: list[Tensor], redrawing: Redrawing
    ) -> None:
        super().__init__(model, box, inputs, _DATA)
        self.redrawing, self._fixed = redrawing, box.frozen | box.unregistered
        self.computed: dict[str, Tensor] = {}  # weights that are not a view of their parameter
        self._done: set[Any] = set()

    def layer(self, operation: Operation, call: Call) -> Any:
        # Any spread of embeddings will do, but not equal entries.
        table = array(operation.weights[0]) if operation.kind == "embedding" else None
        if table is None or statistics.mostly_twins(table, -1):
            self._renew(operation, call)
        return self.mark(call.run(), _DATA)

    def _renew(self, operation: Operation, call: Call) -> None:
        if not (written := [w for w in operation.weights if self._write(operation, w)]):
            return
        for bias in operation.biases:
            if self.is_weight(bias) and self.parameter_name(bias) not in self._fixed:
                bias.data.zero_()
        if operation.kind != "recurrent":
            output = array(next(tensors_in(call.run())))
            factor = self.redrawing.factor(self.layer_name(operation), output)
            overwrite(written[-1], written[-1].data * factor)

    def _write(self, operation: Operation, weight: Tensor) -> bool:
        """Draw a weight anew, unless it is frozen or has had its turn."""
        name = self.parameter_name(weight)
        storage = self.box.parameters[name].untyped_storage().data_ptr()
        is_view = weight.untyped_storage().data_ptr() == storage
        turn = weight.data_ptr() if is_view else name
        if name in self.computed and weight.shape == self.computed[name].shape:
            weight.data.copy_(self.computed[name])
        if name in self._fixed or name.startswith("<") or turn in self._done:
            return False
        self._done.add(turn)
        target = operation.arranged(weight).data
        shape = tuple(operation.matrices(weight).shape[operation.stacked :])
        for index in itertools.product(*map(range, target.shape[: operation.stacked])):
            values = self._draw(operation, shape).reshape(target[index].shape)
            target[index].copy_(tensor_like(values, target))
        if not is_view:
            self.computed[name] = weight.detach()
        return True

    def _draw(self, operation: Operation, shape: tuple[int, ...]) -> Any:
        """A transposed convolution lists the inputs of all its groups, and others the outputs."""
        one_group, axis = list(shape), -2 if operation.kind == "transposed" else -1
        one_group[axis] //= operation.groups
        rule = _OWN_RULES.get(operation.kind)
        return np.concatenate(
            self.redrawing.weights(tuple(one_group), operation.groups, rule), axis
        )
