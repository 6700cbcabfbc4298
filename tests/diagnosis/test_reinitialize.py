"""`reinitialize` finds every layout's fans, and leaves nothing of an earlier training."""

import numpy as np
import pytest
from torch_models import Model, dense, nn, rows, torch

from initlab import (
    convnet,
    datasets,
    initializers,
    reinitialize,
    resnet,
    train,
    with_learned_slopes,
)
from initlab.activations import relu

pytestmark = pytest.mark.usefixtures("seeded")


@pytest.mark.filterwarnings("ignore::FutureWarning")
@pytest.mark.parametrize(
    ("build", "shape", "fan_in"),
    [
        (lambda: nn.Linear(400, 50), (2, 400), 400),
        (lambda: nn.utils.weight_norm(nn.Linear(400, 50)), (2, 400), 400),
        (lambda: nn.Conv2d(64, 256, 3, groups=4), (2, 64, 3, 3), 9 * 16),
        (lambda: nn.ConvTranspose1d(200, 30, 3), (2, 200, 3), 3 * 200),
        (lambda: Model(lambda m, x: x @ m.weight, weight=nn.Linear(50, 400).weight), (2, 400), 400),
        (
            lambda: Model(
                lambda m, x: torch.einsum("bi,hdi->bhd", x, m.weight),
                weight=nn.Parameter(torch.ones(5, 10, 400)),
            ),
            (2, 400),
            400,
        ),
        (
            lambda: Model(lambda m, x: x @ m.weight, weight=nn.Parameter(torch.ones(3, 400, 20))),
            (3, 2, 400),
            400,
        ),
        (lambda: Model(lambda m, x: x @ m.weight.T, weight=nn.Linear(400, 50).weight), (400,), 400),
    ],
)
def test_reinitialize_finds_the_fan_in_of_every_layout(build, shape, fan_in):
    layer, x = build(), torch.randn(shape)
    reinitialize(layer, x, initializers.he())
    layer(x)
    assert layer.weight.var().item() == pytest.approx(2 / fan_in, rel=0.05)


def test_reinitialize_leaves_frozen_layers_and_a_failed_model_alone():
    model = dense(2)
    model[0].requires_grad_(False)
    before = [p.clone() for p in model.parameters()]
    with pytest.raises(ValueError, match="asked for shape"):
        reinitialize(model, rows(), lambda shape, rng: rng.standard_normal((48, 48)))
    assert all(map(torch.equal, before, model.parameters(), strict=True))
    reinitialize(model, rows(), initializers.he())
    assert (
        list(map(torch.equal, before, model.parameters(), strict=True)) == [True] * 2 + [False] * 4
    )


def test_reinitialize_says_what_it_cannot_redraw():
    model = Model(lambda m, x: x @ (2 * m.w), w=nn.Parameter(torch.ones(32, 4)))
    with pytest.warns(UserWarning, match="w was not redrawn"):
        reinitialize(model, rows(), initializers.he())


@pytest.mark.parametrize("mode", ["fan_in", "fan_out"])
@pytest.mark.parametrize("groups", [1, 4, 256])
@pytest.mark.parametrize("kind", [nn.Conv2d, nn.ConvTranspose2d])
def test_grouped_and_transposed_convolutions(kind, groups, mode):
    layer = kind(256, 512, 3, groups=groups)
    reinitialize(layer, torch.randn(1, 256, 3, 3), initializers.he(mode=mode))
    fan = initializers.fans((3, 3, 256 // groups, 512), groups)[mode == "fan_out"]
    assert layer.weight.var().item() == pytest.approx(2 / fan, rel=0.06)


def test_our_own_grouped_convolutions():
    net = convnet((3, 3, 1), [128, 128], [4], relu, initializers.he(), groups=8)
    reinitialize(net, np.ones((2, 9)), initializers.he(mode="fan_out"))
    assert net.weights[1].var() == pytest.approx(2 / (9 * 128 / 8), rel=0.05)


def test_our_own_trained_network_becomes_a_fresh_one():
    x, y = np.random.default_rng(0).standard_normal((64, 8)), np.arange(64) % 2
    fresh, trained = (
        with_learned_slopes(resnet((8, 8, 2), 2, relu, initializers.he(), batch_norm=True))
        for _ in range(2)
    )
    train(trained, datasets.Dataset(x, y, x, y), steps=20)
    for net in fresh, trained:
        reinitialize(net, x, initializers.he())
    pairs = zip(*(net.parameters + net.statistics for net in (fresh, trained)), strict=True)
    assert all(np.array_equal(*pair) for pair in pairs) and trained.bookmark is None


def test_a_trained_pytorch_model_becomes_a_fresh_one():
    def build():
        own_norm = Model(
            lambda m, x: m.g * x / x.std(1, keepdim=True), g=nn.Parameter(torch.ones(8))
        )
        return nn.Sequential(nn.Linear(32, 8), nn.BatchNorm1d(8), nn.PReLU(8, 0.1), own_norm)

    fresh, trained, x = build(), build(), rows()
    (trained(x) * torch.randn(64, 8)).sum().backward()
    torch.optim.SGD(trained.parameters(), 0.01).step()
    for model in fresh, trained:
        reinitialize(model, x, initializers.he(), seed=1)
    torch.testing.assert_close(trained.state_dict(), fresh.state_dict(), rtol=0, atol=0)


@pytest.mark.parametrize("cached", [False, True])
def test_autocast_sees_each_weight_as_it_is_now(cached):
    model, x = dense(20, nn.GELU), rows()
    with torch.autocast("cpu"):
        if cached:
            model(x)
        reinitialize(model, x, initializers.he(), rescale=True)
        assert model(x).float().square().mean().item() == pytest.approx(1, rel=0.1)


def test_a_loss_from_the_old_weights_cannot_be_sent_back():
    model, x = dense(2), rows()
    loss = model(x).sum()
    reinitialize(model, x, initializers.he())
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        loss.backward()
