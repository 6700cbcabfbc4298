"""`repair` changes little, says what, and can take it back."""

import numpy as np
import pytest
import torch_models as models
from torch_models import changed, dense, filled, nn, rows, snapshot, started, torch

from initlab import diagnose, mlp, repair
from initlab.activations import sigmoid
from initlab.diagnosis.pytorch.subject import TorchSubject
from initlab.initializers import xavier

pytestmark = pytest.mark.usefixtures("seeded")


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16, torch.float64])
def test_a_bad_head_costs_nothing_but_its_weights(dtype):
    model, x = models.resnet(gamma=0.0).to(dtype), models.images()
    nn.init.constant_(model[-1].bias, -4.6)
    nn.init.normal_(model[-1].weight, std=30)
    before, done = snapshot(model), repair(model, x)
    assert changed(model, before) == ["12.weight"] and not done.after.problems
    cosine = torch.cosine_similarity(before["12.weight"], model[-1].weight)
    assert cosine.min() > 0.99  # rescaled, not redrawn
    done.undo()
    done.undo()
    assert changed(model, before) == []


def test_a_healthy_model_is_left_alone():
    model = started(dense(3))
    before, done = snapshot(model), repair(model, rows())
    assert (done.changed, done.code, changed(model, before)) == ({}, "", [])
    assert str(done).startswith("Nothing was changed.")


def test_a_fault_in_a_frozen_layer_is_reported_and_left():
    model = filled(started(dense(4)), "4.weight", lambda p: p.mul_(1e-8).requires_grad_(False))
    before, done = snapshot(model), repair(model, rows())
    assert "vanishing" in done.after.problems and changed(model, before) == []
    assert "No change that was tried" in str(done)


def test_changes_that_do_not_help_are_taken_back():
    cut = models.Model(lambda m, x: x.detach() + 0 * x)
    model = dense(6).insert(6, cut)
    before, done = snapshot(model), repair(model, rows())
    assert done.after.problems == {"vanishing"} and changed(model, before) == []


@pytest.mark.parametrize("passes", [2, 3])
def test_an_interruption_loses_nothing(monkeypatch, passes):
    model, trace, count = started(dense(12), nn.init.normal_, -200), TorchSubject.trace, []

    def interrupted(*args):
        count.append(1)
        if len(count) == passes:
            raise KeyboardInterrupt
        return trace(*args)

    before = snapshot(model)
    monkeypatch.setattr(TorchSubject, "trace", interrupted)
    with pytest.raises(KeyboardInterrupt):
        repair(model, rows())
    assert changed(model, before) == []


@pytest.mark.parametrize(
    "build",
    [
        lambda: dense(20),
        lambda: dense(10, nn.Sigmoid),
        lambda: started(dense(3), bias=-5),
        lambda: filled(dense(2), "2.weight", lambda p: p[0, :3].fill_(torch.nan)),
        lambda: nn.DataParallel(dense(20)),
    ],
)
def test_the_printed_lines_make_the_same_change(build):
    model = build()
    done = repair(model, rows())
    mended = snapshot(model)
    done.undo()
    assert changed(model, mended) and done.code.splitlines()[2].strip() in str(done)
    exec(done.code, {"model": model, "torch": torch})
    torch.testing.assert_close(model.state_dict(), mended)


def test_the_lines_for_our_own_networks():
    net = mlp([8, *[32] * 10, 2], sigmoid, xavier())
    done = repair(net, np.random.default_rng(1).standard_normal((32, 8)))
    mended = [p.copy() for p in net.parameters]
    done.undo()
    exec(done.code, {"model": net, "np": np})
    assert done.changed and all(map(np.array_equal, mended, net.parameters, strict=True))


def test_a_report_repairs_its_own_model_and_its_fix_refuses_another():
    diagnosed, model, x = dense(20), dense(21), rows()
    report, before = diagnose(diagnosed, x), snapshot(model)
    with pytest.raises(ValueError, match="another model"):
        exec(report.fix, {"model": model, "inputs": x})
    assert report.repair().changed and not diagnose(diagnosed, x).problems
    assert changed(model, before) == [] and not report.repair().changed


def test_lora_gets_back_the_frozen_model_exactly():
    model, x = models.lora(), rows()
    expected = model(x)
    for part in "up", "down":
        filled(model, part, nn.init.normal_)
    assert not repair(model, x).after.problems and torch.equal(model(x), expected)


def test_factors_that_are_merged_into_the_weight_keep_the_output_too():
    parts = {"a": nn.Parameter(torch.zeros(2, 32)), "b": nn.Parameter(torch.zeros(4, 2))}
    frozen, x = nn.Parameter(0.2 * torch.randn(4, 32), requires_grad=False), rows()
    model = models.Model(lambda m, x: x @ (m.w + m.b @ m.a).T, w=frozen, **parts)
    done = repair(model, x)
    assert list(done.changed) == ["a"] and not done.after.problems
    assert torch.equal(model(x), x @ frozen.T)


def test_the_random_state_and_gradients_are_left_alone():
    model, x = started(dense(2), nn.init.ones_), rows()
    state = torch.get_rng_state()
    assert "drawn again" in str(repair(model, x)) and torch.equal(state, torch.get_rng_state())
    assert all(p.grad is None and p.requires_grad for p in model.parameters())


def test_autocast_makes_no_difference_to_a_repair_or_its_undoing():
    def sizes(mixed):
        torch.manual_seed(0)
        model, x = dense(20, nn.GELU), rows()
        with torch.autocast("cpu", enabled=mixed):
            before, done = model[:-1](x), repair(model, x)
            after = model[:-1](x)
            done.undo()
            return [z.float().std().item() for z in (before, after, model[:-1](x))]

    assert sizes(mixed=True) == pytest.approx(sizes(mixed=False), rel=0.1)
