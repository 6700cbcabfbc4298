"""A PyTorch model and a batch, as the rest of `diagnosis` sees them."""

from collections.abc import Collection, Mapping
from typing import Any

import torch
from torch import nn

from initlab.arrays import Array
from initlab.diagnosis.edits import PYTORCH_LINES, Edit
from initlab.diagnosis.examining import Loss
from initlab.diagnosis.pytorch import writing
from initlab.diagnosis.pytorch.recording import Recorder
from initlab.diagnosis.pytorch.sandbox import sandbox
from initlab.diagnosis.pytorch.tensors import array, overwrite, prepare, tensor_like
from initlab.diagnosis.redrawing import Redrawing
from initlab.diagnosis.trace import Trace


class TorchSubject:
    """`examining.Subject` says what each method does.

    A data-parallel wrapper is looked through, since its threads and reductions would be disturbed.
    """

    def __init__(self, model: nn.Module, inputs: Any) -> None:
        self._wrapped = isinstance(model, (nn.DataParallel, nn.parallel.DistributedDataParallel))
        self.model = model.get_submodule("module") if self._wrapped else model
        self.inputs = inputs

    def trace(self, loss: Loss, seed: int, woken: Collection[str] = ()) -> Trace:
        with sandbox(self.model, seed, copied=woken.__contains__) as box:
            for name, parameter in box.parameters.items():
                if name in woken and not nn.parameter.is_lazy(parameter):
                    parameter.data.normal_(0, 0.01)
            # Training would not send a gradient through frozen layers just to reach the inputs.
            learning = [p.requires_grad for p in box.parameters.values() if p.is_floating_point()]
            run, tensors = prepare(self.model, self.inputs, gradients=all(learning))
            with (recorder := Recorder(self.model, box, tensors)):
                output = run()
            return recorder.send_back(output, loss)

    def factors(self, sizes: Mapping[str, float], seed: int) -> dict[str, float]:
        with sandbox(self.model, seed, copied=sizes.__contains__) as box:
            run, tensors = prepare(self.model, self.inputs)
            rescaler = writing.Rescaler(self.model, box, tensors, sizes)
            with torch.no_grad(), rescaler:
                run()
        return rescaler.factors

    def read(self, name: str) -> Array:
        return array(self.model.get_parameter(name)).copy()

    def write(self, name: str, values: Array) -> None:
        parameter = self.model.get_parameter(name)
        overwrite(parameter, tensor_like(values, parameter))

    def materialize(self) -> bool:
        if not any(map(nn.parameter.is_lazy, self.model.parameters())):
            return False
        modes = [(module, module.training) for module in self.model.modules()]
        try:
            prepare(self.model.eval(), self.inputs)[0]()
        finally:
            for module, training in modes:
                module.training = training
        return True

    def code(self, edits: list[Edit]) -> str:
        lines = [f"    {edit.line(PYTORCH_LINES, f'p[{edit.parameter!r}]')}" for edit in edits]
        named = f"p = dict(model{'.module' * self._wrapped}.named_parameters())"
        return "\n".join([named, "with torch.no_grad():", *lines])

    def redraw(self, redrawing: Redrawing) -> None:
        self.materialize()
        writing.redraw(self.model, self.inputs, redrawing)

    def default_seed(self) -> int:
        return int(torch.randint(2**31, ()))
