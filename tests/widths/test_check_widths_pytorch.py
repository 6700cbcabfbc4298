"""`check_widths` passes a right muP in PyTorch, and names the one part that is left out."""

import math

import pytest
from support import ROOT, no_warnings
from torch_widths import BASE, MODELS, RATES, WIDTHS, F, builder, dense, draw, nn, roles, torch

from initlab import check_widths

pytestmark = no_warnings
CASES = [(name, optimizer) for name in MODELS for optimizer in RATES]
X = draw(16, 20)


def report(name, optimizer, without=None, loss=None, **options):
    make, x = MODELS[name]
    return check_widths(builder(make, optimizer, without, **options), x, loss, widths=WIDTHS)


@pytest.mark.parametrize(("name", "optimizer"), CASES)
def test_a_right_mup_passes(name, optimizer):
    assert not report(name, optimizer).findings


@pytest.mark.parametrize(("name", "optimizer"), CASES)
def test_a_rate_left_out_is_charged_to_its_own_parameters(name, optimizer):
    role = roles(MODELS[name][0])
    for part in RATES[optimizer].keys() & role.values():
        found = report(name, optimizer, part)
        own = {parameter for parameter in found.updates if role[parameter] == part}
        assert own and {finding.layer for finding in found.findings} == own
        assert all(abs(f.power + RATES[optimizer][part]) < 0.25 for f in found.findings)


@pytest.mark.parametrize(("name", "optimizer"), CASES)
def test_a_start_left_out_is_named(name, optimizer):
    expected = {"zeros": set(), "tied": {"unscaled output"}}.get(name, {"large output"})
    assert report(name, optimizer, "output start").problems == expected
    assert report(name, optimizer, "hidden start").problems == {"growing signal"}


@pytest.mark.parametrize("optimizer", RATES)
@pytest.mark.parametrize("name", ["fused", "by hand", "zeros"])
def test_growing_heads_need_smaller_scores(name, optimizer):
    found = report(name, optimizer, "scores")
    assert [finding.problem for finding in found.findings] == ["growing scores"] * 2
    assert "Multiply the scores by sqrt(base/width)" in found.verdict


@pytest.mark.parametrize("rate", [1e-7, 10])
@pytest.mark.parametrize("optimizer", RATES)
def test_the_verdict_does_not_depend_on_the_rate_or_the_loss(optimizer, rate):
    def loss(output):
        return F.mse_loss(output, draw(16, 10) / 10)

    assert not report("dense", optimizer, None, loss, rate=rate).findings
    assert report("dense", optimizer, "output", loss, rate=rate).problems == {"growing update"}


def test_a_small_parameter_that_starts_a_little_off_is_charged_only_with_its_rate():
    make, tokens = MODELS["lstm"]

    def by_chance(n, without):
        model = make(n, without)
        model.places.data *= 0.7 if n == BASE else 1
        return model

    found = check_widths(builder(by_chance, "sgd", "input"), tokens, widths=WIDTHS)
    assert [round(finding.power, 1) for finding in found.findings] == [-1, -1]


class Multiplied(nn.Module):
    """Every weight is N(0, 1), and the forward pass does the scaling."""

    def __init__(self, n):
        super().__init__()
        self.n, self.parts = n, dense(n)[::2]
        for layer in self.parts:
            nn.init.normal_(layer.weight)
            layer.bias = None

    def forward(self, x):
        z = self.parts[0](x).relu()
        for layer in self.parts[1:-1]:
            z = (layer(z) / math.sqrt(self.n)).relu()
        return self.parts[-1](z / self.n)


@pytest.mark.parametrize("optimizer", RATES)
def test_multipliers_are_as_good_as_variances(optimizer):
    def build(n):
        adam = [0.01, 0.01 / math.sqrt(n), 0.01 / math.sqrt(n), 0.01]
        return Multiplied(n), adam if optimizer == "adam" else 0.01 * n

    assert not check_widths(build, X, optimizer=optimizer).findings
    assert check_widths(lambda n: (Multiplied(n), 0.01), X, optimizer=optimizer).findings


def test_frozen_and_forgotten_parameters_and_half_precision():
    def build(n):
        model, optimizer = builder(MODELS["dense"][0], "adam")(n)
        model[0].requires_grad_(False)
        *kept, _ = optimizer.param_groups
        return model.bfloat16(), [torch.optim.Adam(kept[:4]), torch.optim.Adagrad(kept[4:])]

    with torch.no_grad():
        found = check_widths(build, X.numpy(), widths=WIDTHS)
    assert not found.findings and "0.weight" not in found.updates
    assert "Adam and Adagrad" in found.notes[0] and "did not move them: 6.bias" in found.notes[-1]


def test_it_repeats_and_leaves_the_random_numbers_alone():
    state = torch.get_rng_state()
    first, second = (check_widths(lambda n: (dense(n), 0.1), X).table() for _ in range(2))
    assert first == second
    assert torch.equal(state, torch.get_rng_state())


def test_under_autocast_the_layers_behind_a_zero_are_still_reached():
    def build(width):
        nn.init.zeros_((model := dense(width))[-1].weight)
        return model, 0.1

    with torch.autocast("cpu"):
        mixed = check_widths(build, X, widths=WIDTHS)
    assert mixed.updates.keys() == dict(dense(BASE).named_parameters()).keys()
    assert mixed.problems == check_widths(build, X, widths=WIDTHS).problems


@pytest.mark.parametrize(
    ("build", "loss", "message"),
    [
        (lambda n: (dense(n), torch.optim.SGD(dense(n).parameters())), None, "built with it"),
        (lambda n: (m := dense(n), torch.optim.LBFGS(m.parameters())), None, "LBFGS"),
        (lambda n: (dense(n).requires_grad_(False), 0.1), None, "no trainable"),
        (lambda n: (dense(n).to("meta"), 0.1), None, "meta device"),
        (lambda n: (dense(n)[:-1], 0.1), None, "include its output layer"),
        (lambda n: (dense(n, depth=n // BASE), 0.1), None, "different layers"),
        (lambda n: (dense(n), 0.1), lambda output: output, "one number"),
        (lambda n: (dense(n), 0.1), lambda output: output.sum().item(), "one number"),
    ],
)
def test_bad_input_is_refused(build, loss, message):
    with pytest.raises(ValueError, match=message):
        check_widths(build, X, loss, widths=(32, 128))


@pytest.mark.parametrize("page", ["chapters/width.md", "docs/widths.md"])
def test_the_recipe_passes_and_needs_each_of_its_parts(page):
    code = (ROOT / page).read_text(encoding="utf-8").split("```python\n")[1].split("```")[0]

    def problems(code):
        exec(code, names := {})
        return names["report"].problems

    assert problems(code) == set()
    assert problems(code.replace("rate / wider", "rate")) == {"growing update"}
    assert problems(code.replace("wider**0.5", "1")) == {"large output"}
