"""The adapter for PyTorch models."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.optim import Optimizer

from initlab.arrays import Array
from initlab.diagnosis.pytorch.tensors import array, overwrite, prepare, tensors_in
from initlab.widths import graph
from initlab.widths.trial import Forward, Loss, Signal, Top, rates_for, size


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Gradients are on, and the caller's random numbers are left as they were."""
    with torch.random.fork_rng(), torch.inference_mode(False), torch.enable_grad():
        # Not `seed` itself, with which the inputs may have been drawn.
        torch.manual_seed(int(np.random.SeedSequence(seed).generate_state(1)[0]))
        yield


class TorchSubject:
    """A `torch.nn.Module`. `trial.Subject` says what each method does."""

    def __init__(self, model: nn.Module, rates: Any, inputs: Any, optimizer: str) -> None:
        if any(p.is_meta for p in model.parameters()):
            raise ValueError("build must make real weights, not a model on the meta device")
        if any(p.element_size() < 4 for p in model.parameters() if p.is_floating_point()):
            model.float()  # half precision would round most of one step away
        self.model, self.inputs = model.train(), inputs
        self.parameters = {name: p for name, p in model.named_parameters() if p.requires_grad}
        if not self.parameters:
            raise ValueError("the model has no trainable parameters")
        self.names, self.optimizers = list(self.parameters), _optimizers(model, rates, optimizer)
        self.input_gradients: dict[str, float] = {}
        self.optimizer_name = " and ".join(type(each).__name__ for each in self.optimizers)

    def forward(self) -> Forward:
        found, names = Forward(), {p: name for name, p in self.model.named_parameters()}

        def note(place: str, module: nn.Module, args: Any, kwargs: Any, output: Any) -> None:
            z, s = (next(tensors_in(value), None) for value in ([args, kwargs], output))
            ran = any(name in found.layers for name, _ in module.named_modules(prefix=place))
            if z is not None and s is not None and not ran:  # the first call of an innermost layer
                own = [names[p] for p in module.parameters(recurse=False)]
                label = place or "model"
                found.layers[label] = Signal(own, _size(z), _size(s), z.numel(), s.numel())
                if z.requires_grad:
                    z.register_hook(partial(_note_size, self.input_gradients, label))  # type: ignore[no-untyped-call]

        with ExitStack() as stack:
            stack.enter_context(sdpa_kernel(SDPBackend.MATH))  # a fused kernel hides the scores
            if any(hasattr(module, "_orig_mod") for module in self.model.modules()):
                stack.enter_context(torch.compiler.set_stance("force_eager"))
            for place, module in self.model.named_modules():
                if list(module.parameters(recurse=False)):
                    stack.enter_context(module.register_forward_pre_hook(_with_own_input))
                    hook = partial(note, place)
                    stack.enter_context(module.register_forward_hook(hook, with_kwargs=True))
            self.output = prepare(self.model, self.inputs)[0]()
        self.outputs = [tensor for tensor in tensors_in(self.output) if tensor.grad_fn]
        found.outputs = [array(tensor) for tensor in self.outputs]
        found.scores = graph.aligned_scores(self.outputs, names)
        found.matrices = [list(graph.matrices([out.grad_fn], names)) for out in self.outputs]
        return found

    def top(self, loss: Loss) -> Top:
        value = loss(self.output)
        if not (isinstance(value, Tensor) and value.numel() == 1 and value.requires_grad):
            raise ValueError("loss(output) must be a tensor of one number, made from the output")
        grads = torch.autograd.grad(value, self.outputs, retain_graph=True, allow_unused=True)
        return {i: array(grad) for i, grad in enumerate(grads) if grad is not None}

    def backward(self, top: Top) -> dict[str, Array]:
        self.model.zero_grad()
        outputs = [self.outputs[i] for i in top]
        grads = [torch.as_tensor(grad).to(self.outputs[i]) for i, grad in top.items()]
        torch.autograd.backward(outputs, grads)
        return {name: array(p.grad) for name, p in self.parameters.items() if p.grad is not None}

    def steps(self) -> dict[str, Array]:
        reached = {name: p for name, p in self.parameters.items() if p.grad is not None}
        before = {name: p.data for name, p in reached.items()}
        for p in reached.values():
            grad, p.grad = p.grad, None
            p.data = p.data.to(p.dtype if p.is_mps else torch.float64, copy=True)
            p.grad = grad.to(p.dtype) if grad is not None else None
        for optimizer in self.optimizers:
            for owner, state in optimizer.state.items():  # Adagrad makes its own before any step
                state |= {k: v.to(owner.dtype) for k, v in state.items() if _is_like(v, owner)}
            optimizer.step()
        steps = {name: array(p.data - before[name]) for name, p in reached.items()}
        for name, p in reached.items():
            p.grad, p.data = None, before[name]
        return steps

    def read(self, name: str) -> Array:
        return array(self.parameters[name])

    def write(self, name: str, values: Array) -> None:
        overwrite(self.parameters[name], torch.as_tensor(values))


def _note_size(sizes: dict[str, float], label: str, gradient: Tensor | None) -> None:
    if gradient is not None:
        sizes[label] = _size(gradient)


def _with_own_input(module: nn.Module, args: tuple[Any, ...]) -> tuple[Any, ...]:
    """A view of a lone input, whose gradient is this layer's even if others share the input."""
    lone = len(args) == 1 and isinstance(args[0], Tensor) and args[0].requires_grad
    return (args[0].view_as(args[0]),) if lone else args


def _is_like(value: Any, parameter: Tensor) -> bool:
    return isinstance(value, Tensor) and value.shape == parameter.shape and value.ndim > 0


def _size(tensor: Tensor) -> float:
    return size(array(tensor)) if tensor.is_floating_point() else np.nan


def _optimizers(model: nn.Module, given: Any, kind: str) -> list[Optimizer]:
    parameters = dict(model.named_parameters())
    found = list(given) if isinstance(given, list | tuple) else [given]
    if not found or not all(isinstance(each, Optimizer) for each in found):
        pairs = zip(parameters.values(), rates_for(parameters, given), strict=True)
        groups = [{"params": [p], "lr": rate} for p, rate in pairs]
        return [torch.optim.Adam(groups) if kind == "adam" else torch.optim.SGD(groups)]
    own = set(parameters.values())
    for each in found:
        if isinstance(each, torch.optim.LBFGS):
            raise ValueError("LBFGS chooses its own steps, so it has no rates to check")
        if own.isdisjoint(p for group in each.param_groups for p in group["params"]):
            raise ValueError("the optimizer must hold the parameters of the model built with it")
    return found
