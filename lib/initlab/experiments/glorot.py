"""Glorot and Bengio's comparison of activations and rules, at the book's size and at theirs."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import cycle, product
from typing import Any

import numpy as np

from initlab import checks
from initlab.experiments import tuning
from initlab.experiments.glorot_run import CONFIGURATIONS, DOWNLOADED, load_data, train_one
from initlab.reproduce import Outcome, Results, Run, experiment, grid

FIVE = ("Tanh N", "Tanh", "Softsign N", "Softsign", "Sigmoid")
Cell = tuple[str, str]  # a data set and a configuration


@experiment
def glorot_table(
    run: Run,
    data: Sequence[str] = ("shapeset", "mnist", "fashion-mnist"),
    configurations: Sequence[str] = FIVE,
    width: int = 128,
    horizons: Sequence[int] = (500, 12_000),
    tuning_steps: int = 12_000,
    longer: int = 0,
    rates: Sequence[float] = (0.005, 0.01, 0.02, 0.04, 0.08),
    evaluate_every: int = 500,
    seeds: int = 5,
    seed: int = 0,
    watch: bool = False,
    data_folder: str | None = None,
) -> None:
    """Glorot and Bengio's Table 1 at the book's size, with a learning rate tuned for each entry.

    Each of the `horizons` is a number of steps. Its rates are chosen on runs of that length, or
    of `tuning_steps` if that is shorter, starting from `rates` and adding more until the best is
    bracketed. Those that left chance in the search run on past the last horizon to `longer` steps.
    With `tuning_steps=0` there is no search, and `rates` gives each configuration its rate.
    """
    for name in configurations:
        checks.one_of("configuration", name, CONFIGURATIONS)
    counts = {"width": width, "seeds": seeds}
    for name, count in [*counts.items(), *(("each horizon", steps) for steps in horizons)]:
        checks.positive_int(name, count)
    if not checks.whole_number("tuning_steps", tuning_steps) and len(rates) != len(configurations):
        raise ValueError("with no tuning steps, give one rate for each configuration")
    if data_folder is not None and not set(data) & set(DOWNLOADED):
        raise ValueError(f"a data folder is read only for the data sets {', '.join(DOWNLOADED)}")
    # Loading here also downloads, once, before any worker needs the files.
    chance = {name: chance_error(name, data_folder) for name in data}
    shared = {"width": width, "evaluate_every": evaluate_every, "watch": watch}

    def jobs(rates: dict[Cell, Any], steps: int, count: int) -> list[dict[str, Any]]:
        return [
            {"data": name, "configuration": configuration, "data_folder": data_folder, **job}
            for (name, configuration), rate in rates.items()
            for job in grid(rate=rate, steps=steps, seed=range(seed, seed + count), **shared)
        ]

    def still_to_train(after: int) -> int:
        return sum(h for h in set(horizons) if h > after) * seeds * len(data) * len(configurations)

    def tune(steps: int, later: int) -> tuple[dict[Cell, float], set[Cell]]:
        """Each cell's rate, and the cells that no rate lifted from chance."""
        if steps == 0:
            return dict(zip(product(data, configurations), cycle(rates))), set()
        count = min(seeds, tuning_steps // steps)  # short runs are noisy, and cheap to repeat
        wanted = {cell: list(rates) for cell in product(data, configurations)}
        tried: dict[Cell, list[Outcome]] = defaultdict(list)
        while True:
            for outcome in run(train_one, jobs(wanted, steps, count), "tune", later):
                tried[outcome["data"], outcome["configuration"]].append(outcome)
            errors = {cell: tuning.validation_errors(Results(tuple(tried[cell]))) for cell in tried}
            wanted = {cell: tuning.rates_to_try(errors[cell], chance[cell[0]]) for cell in tried}
            if not any(wanted.values()):
                stuck = {cell for cell in tried if tuning.stuck(errors[cell], chance[cell[0]])}
                best = {cell: tuning.best_rate(errors[cell]) for cell in tried}
                return best | dict.fromkeys(stuck, tuning.FALLBACK_RATE), stuck

    chosen: dict[int, tuple[dict[Cell, float], set[Cell]]] = {}
    for steps in sorted(set(horizons)):
        if (length := min(steps, tuning_steps)) not in chosen:
            chosen[length] = tune(length, still_to_train(steps - 1))
        best, stuck = chosen[length]
        final = jobs(best, steps, seeds)
        for job in final:
            if steps == max(horizons) and (job["data"], job["configuration"]) not in stuck:
                job["steps"] = max(steps, longer)
        run(train_one, final, f"final {steps}", still_to_train(steps))


def chance_error(data: str, folder: str | None = None) -> float:
    """The validation error of always guessing the commonest class."""
    labels = load_data(data, folder)[0].y_test
    return 1 - float(np.bincount(labels).max()) / len(labels)


glorot_mnist = glorot_table.variant(
    "glorot-mnist",
    "The MNIST column of Table 1 at the paper's width of 1,000, on all of MNIST.",
    data=("full-mnist",),
    width=1000,
    horizons=(40_000,),
    tuning_steps=10_000,
    longer=120_000,
    rates=(0.02, 0.04),
    evaluate_every=5000,
    seeds=1,
)


@experiment
def glorot_mnist_long(
    run: Run,
    configurations: Sequence[str] = ("Tanh", "Softsign"),
    rates: Sequence[float] = (0.02, 0.04, 0.08, 0.16),
    steps: int = 200_000,
    until_loss: float = 0.001,
    sigmoid_rate: float = 0.1,
    sigmoid_steps: int = 200_000,
    data: str = "full-mnist",
    width: int = 1000,
    evaluate_every: int = 5000,
    seed: int = 0,
    data_folder: str | None = None,
) -> None:
    """The standard rule's rows of the MNIST column, run to the end at several rates.

    A run ends when its training loss is under `until_loss`, or else after `steps`.
    """
    load_data(data, data_folder)  # downloads once, before any worker needs the files
    shared: dict[str, Any] = {"data": data, "data_folder": data_folder, "width": width}
    shared |= {"evaluate_every": evaluate_every, "until_loss": until_loss, "seed": seed}
    jobs = grid(configuration="Sigmoid", rate=sigmoid_rate, steps=sigmoid_steps, **shared)
    run(train_one, jobs + grid(rate=rates, configuration=configurations, steps=steps, **shared))


glorot_shapeset = glorot_table.variant(
    "glorot-shapeset",
    "The Shapeset column of Table 1, with the paper's figures of saturation and learning.",
    data=("full-shapeset",),
    configurations=("Sigmoid 4", *FIVE),
    width=256,
    horizons=(800_000,),
    tuning_steps=200_000,
    rates=(0.01, 0.02),
    evaluate_every=10_000,
    seeds=1,
    watch=True,
)
