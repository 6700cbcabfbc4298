"""Each check, on its solution, on other right answers and on the usual mistakes."""

import json
import subprocess
import sys
from textwrap import dedent

import numpy as np
import pytest
from support import ROOT

from initlab import exercises, initializers
from initlab.activations import tanh
from initlab.exercises import EXERCISES, browser, variance
from initlab.exercises.browser import attempt

N = "rng.normal(0, {}, shape)".format
U = "rng.uniform(-({0}), {0}, shape)".format
HE = "2 / ((1 + a**2) * n_in)"
R = "np.sqrt(6 / (n_in + n_out))"
W, B, BELOW = "z.T @ grad_s", "grad_s.sum(0)", "slope * (grad_s @ w.T)"
PREAMBLE = {
    "draw_weights": "shape = n_in, n_out",
    "xavier_uniform": "n_in, n_out = shape",
    "he_init": "n_in, n_out = shape",
    "gain": "s = rng.standard_normal(100_000)",
    "dead_units": "s = x @ w",
}
RIGHT = {
    "draw_weights": [
        "rng.standard_normal(shape, np.float32) * scale / n_in**0.5",
        U("scale * math.sqrt(3 / n_in)"),
        N("scale / np.sqrt(n_in)") + ".tolist()",
    ],
    "layer_backward": [
        f"[({W}).tolist(), sum(grad_s), ({BELOW}).astype('f')]",
        "np.einsum('el,ej->lj', z, grad_s), grad_s.sum(0, keepdims=True), (w @ grad_s.T).T * slope",
        f"{W}, {B}, np.multiply(slope, grad_s @ w.T, out=slope)",
    ],
    "xavier_uniform": [
        f"(2 * rng.random(shape, np.float32) - 1) * {R}",
        f"rng.uniform(-{R}, {R}, (n_out, n_in)).T",
        f"[[rng.uniform(-1, 1) * r for _ in range(n_out)] for r in [{R}] * n_in]",
    ],
    "he_init": [
        U(f"np.sqrt(3 * {HE})"),
        f"rng.choice([-1, 1], shape) * np.sqrt({HE})",
        f"rng.laplace(0, np.sqrt({HE} / 2), shape)",
        "initializers.he(a, distribution='truncated_normal')(shape, rng)",
        "initializers.he(a, distribution='orthogonal')(shape, rng)",
    ],
    "gain": [
        "np.sqrt(np.mean(s**2) / np.mean(f(s) ** 2))",
        "np.mean([f(v) ** 2 for v in s[:3000]], keepdims=True) ** -0.5",
        "np.average(f(u := np.linspace(-8, 8, 999)) ** 2, weights=np.exp(-u * u / 2)) ** -0.5",
    ],
    "dead_units": [
        "np.maximum(s, 0).sum(axis=0) == 0",
        "[int(max(column) <= 0) for column in s.T]",
        "~(s > 0).any(0)",
    ],
    "xor_start": ["10 * 1.1 ** rng.standard_normal(shape)", "[[6, 6], [6, 6]]"],
}
WRONG = {
    "draw_weights": {
        N("scale / np.sqrt(n_out)"): "number of inputs that counts",
        N("scale / n_in"): "not by its square root",
        N("scale**2 / n_in"): "the variance where NumPy wants the standard deviation",
        N("np.sqrt(scale / n_in)"): "outside the square root",
        N("1 / np.sqrt(n_in)"): "left out `scale`",
        N("scale"): "Divide the scale",
        N("scale * np.sqrt(n_in)"): "You multiplied",
        N("scale / np.sqrt(n_in) / 2"): "standard deviation is half of what it should be",
        N("scale / np.sqrt(n_in - 1)"): "With 20 inputs",
        U("scale / np.sqrt(n_in)"): "only r/√3",
        "rng.normal(size=shape)": "NumPy's default",
        "rng.normal(scale / np.sqrt(n_in), size=shape)": "first argument",
        "rng.normal(0, 1)": "one number",
        "rng.normal(0, 1, (n_out, n_in))": "W transposed",
        "rng.normal(0, 1, n_in)": "have shape (400,)",
        "rng.random(shape)": "None of them is negative",
        "np.random.normal(0, scale / np.sqrt(n_in), shape)": "ignores `rng`",
        "np.random.default_rng(0).normal(0, scale / np.sqrt(n_in), shape)": "ignores `rng`",
        "np.full(shape, scale / np.sqrt(n_in))": "are equal",
        "np.ones(shape) * rng.normal(0, scale / np.sqrt(n_in), n_out)": "repeat one another",
        "np.nan * rng.random(shape)": "not finite",
        "None": "you returned nothing",
        "'weights'": "its type is `str`",
        "[[1, 2], [3]]": "differ in shape",
        "rng.normal": "should hold real numbers",
        N("..."): "still waiting",
        N("scale / n_in ^ 0.5"): "a power is `**`",
        "rng.randn(n_in, n_out)": "`rng` has `normal",
    },
    "layer_backward": {
        f"grad_s.T @ z, {B}, {BELOW}": "shape of W transposed",
        f"{W} / len(z), {B}, {BELOW}": "`grad_w` is a mean",
        f"(z * slope).T @ grad_s, {B}, {BELOW}": "should not involve `slope`",
        f"-{W}, {B}, {BELOW}": "wrong sign",
        f"{W} * w, {B}, {BELOW}": "right shape but the wrong values",
        f"z.T @ z, {B}, {BELOW}": "has shape (3, 3), and should have (3, 5)",
        f"{W}, grad_s, {BELOW}": "a row for each example",
        f"{W}, grad_s.sum(1), {BELOW}": "over the units",
        f"{W}, grad_s.sum(), {BELOW}": "is one number",
        f"{W}, grad_s.mean(0), {BELOW}": "`grad_b` is a mean",
        f"{W}, {B}, grad_s @ w.T": "multiply by `slope`",
        f"{W}, {B}, z * (grad_s @ w.T)": "by its `slope`",
        f"{W}, {B}, slope.T * (w @ grad_s.T)": "is transposed",
        f"{W}, {B}, slope * (grad_s @ w)": "needs a `.T`",
        f"z * grad_s, {B}, {BELOW}": "matrix product is `@`",
        f"{BELOW}, {W}, {B}": "in the wrong place",
        f"{W}, {B}, ...": "Replace each",
        f"{W}, {B}": "Return three arrays",
        "None": "you returned nothing",
    },
    "xavier_uniform": {
        U("np.sqrt(2 / (n_in + n_out))"): "a third of what it should be",
        U("2 / (n_in + n_out)"): "the variance where NumPy wants the limit",
        U("6 / (n_in + n_out)"): "left out the square root",
        U("np.sqrt(3 / (n_in + n_out))"): "variance is half of what it should be",
        U("np.sqrt(3 / n_in)"): "LeCun's rule",
        U("np.sqrt(6 / n_in)"): "fan-in alone",
        U("np.sqrt(6 / n_out)"): "fan-out alone",
        U("1 / np.sqrt(n_in)"): "the standard rule",
        U("np.sqrt(6 / (n_in * n_out))"): "multiplied the fans",
        U("np.sqrt(6 / n_in + n_out)"): "brackets",
        f"(rng.random(shape) - 0.5) * {R}": "−r/2 to r/2",
        f"rng.uniform(0, {R}, shape)": "None of them is negative",
        N("np.sqrt(2 / (n_in + n_out))"): "not uniform",
    },
    "he_init": {
        N(HE): "the variance where NumPy wants the standard deviation",
        N(f"np.sqrt({HE} * n_in / n_out)"): "You used the fan-out",
        N("np.sqrt(4 / (1 + a**2) / (n_in + n_out))"): "averaged the fans",
        N("np.sqrt(2 / (1 + a**2) / (n_in + n_out))"): "added the fans",
        N(f"np.sqrt({HE} / 2)"): "your variance is half of what it should be",
        N(f"2 * np.sqrt({HE} / 2)"): "inside the square root",
        N(f"np.sqrt(3 * {HE})"): "not a uniform's limit",
        U(f"np.sqrt({HE})"): "only r²/3",
        N("np.sqrt(1 / n_in)"): "LeCun's rule",
        N("np.sqrt(2 / n_in)"): "left out the slope",
        N("np.sqrt(2 / (1 + a) / n_in)"): "Square the slope:",
        N("np.sqrt(2 / (1 + a) ** 2 / n_in)"): "Square the slope alone",
        N("np.sqrt(2 * (1 + a**2) / n_in)"): "A leakier unit",
        N("np.sqrt(2 / (1 + a**2) * n_in)"): "whole denominator",
        N("np.sqrt(2 / (1 + a^2) / n_in)"): "a power is `**`",
    },
    "gain": {
        "1 / f(s).std()": "used the variance",
        "1 / np.mean(f(s) ** 2)": "Take the square root",
        "np.mean(f(s) ** 2) ** 0.5": "1/g",
        "np.mean(f(s) ** 2)": "second moment itself",
        "np.mean(s**2) ** -0.5": "same for every activation",
        "np.sqrt(2)": "whatever `f` is",
        "np.mean(f(s[:8]) ** 2) ** -0.5": "jumps about",
        "f(s) ** 2": "Take a mean",
        "1 / np.mean(f(s))": "For ReLU you get 2.5",
    },
    "dead_units": {
        "(s > 0).any(0)": "the living units",
        "(s < 0).all(0)": "exactly 0",
        "(s <= 0).any(0)": "for every input",
        "(s < 0).any(0)": "for every input",
        "s.sum(0) <= 0": "whatever the total",
        "s.mean(0) < 0": "whatever the total",
        "(w <= 0).all(0)": "Look at the sums",
        "(w < 0).all(0)": "Look at the sums",
        "(s <= 0).all(1)": "`axis=0`",
        "(s <= 0).all(0).sum()": "True or False for each",
        "(s <= 0).sum(0)": "True or False for each",
    },
    "xor_start": {
        N("10"): "dead before the first step",
        "1.1 ** rng.standard_normal(shape)": "a larger scale",
        "abs(rng.normal(0, 10, shape))": "much alike",
        "np.eye(2)": "start off for half",
        "np.full(shape, 1e25)": "a smaller scale",
        "np.full(shape, 1e99)": "too large",
        "np.random.uniform(9, 11, shape)": "ignores `rng`",
    },
}


def returning(name, expression):
    return dedent(f"""\
        import math
        import numpy as np
        from initlab import initializers
        def {EXERCISES[name].call}:
            {PREAMBLE.get(name, "pass")}
            return {expression}
        """)


def solution(name):
    names = {}
    exec(EXERCISES[name].solution, names)
    return names[name]


def run(code, name="he_init"):
    printed = []
    return json.loads(browser.run(name, code, printed.append)), "".join(printed)


@pytest.mark.parametrize("name", EXERCISES)
def test_the_solution_and_other_right_answers_pass_and_the_starter_does_not(name):
    for code in [EXERCISES[name].solution, *(returning(name, right) for right in RIGHT[name])]:
        assert attempt(name, code).passed, code
    verdict = attempt(name, EXERCISES[name].starter)
    assert not verdict.passed and not verdict.error


@pytest.mark.parametrize(("name", "wrong"), [(n, wrong) for n in EXERCISES for wrong in WRONG[n]])
def test_a_mistake_is_named(name, wrong):
    verdict = attempt(name, returning(name, wrong))
    assert not verdict.passed and WRONG[name][wrong] in verdict.words


@pytest.mark.parametrize("name", ["draw_weights", "xavier_uniform", "he_init", "gain"])
def test_a_right_answer_passes_whichever_numbers_it_draws(name):
    right = solution(name)
    for skip in range(1, 31):

        def answer(*arguments, skip=skip):
            generator = np.random.Generator
            return right(*(a.spawn(skip)[-1] if type(a) is generator else a for a in arguments))

        assert exercises.check(name, answer).passed


def test_the_variance_that_is_asked_for_is_the_librarys():
    for layer in exercises.he.LAYERS:
        assert exercises.he.rule(layer) == pytest.approx(
            initializers.he(layer.setting).variance(layer.shape)
        )
    layer = variance.Layer(3, 8)
    assert exercises.xavier.rule(layer) == initializers.xavier().variance(layer.shape)


def test_the_backward_pass_that_is_asked_for_matches_finite_differences():
    rng = np.random.default_rng(0)
    below, w, b, grad_s = (rng.normal(size=shape) for shape in [(4, 3), (3, 5), 5, (4, 5)])
    grads = solution("layer_backward")(tanh(below), w, tanh.derivative(below), grad_s)
    for array, grad in zip([w, b, below], grads, strict=True):
        before = np.sum(grad_s * (tanh(below) @ w + b))
        array += (nudge := 1e-7 * rng.normal(size=array.shape))
        change = np.sum(grad_s * (tanh(below) @ w + b)) - before
        assert change == pytest.approx(np.sum(grad * nudge), rel=1e-4)


@pytest.mark.parametrize(
    ("code", "error"),
    [
        ("x = 1\ndef he_init(shape, rng, a)\n  pass", "Line 2: def he_init(shape, rng, a)\nSyntax"),
        ("def he_init(shape, rng, a):\nreturn 1", "Line 2: return 1\nIndentationError"),
        ("\n\nexit()", "Line 3: exit()\nSystemExit"),
        ("def f(): f()\nf()", "Line 2: f()\nLine 1: def f(): f()\nRecursionError"),
        (
            "import numpy as np\ndef he_init(shape, rng, a):\n  return np.stack([[1], [1, 2]])",
            "Line 3: return np.stack([[1], [1, 2]])\nValueError: all input arrays",
        ),
    ],
)
def test_an_error_shows_the_readers_lines_and_no_others(code, error):
    assert attempt("he_init", code).error.startswith(error)


@pytest.mark.parametrize("code", ["", "he_init = 2", "def he_init(shape, rng): pass"])
def test_a_missing_function_or_argument_is_named(code):
    assert attempt("he_init", EXERCISES["he_init"].solution).passed  # and leaves nothing behind
    assert "he_init(shape, rng, a)" in attempt("he_init", code).words


def test_printing_shows_up_to_a_cap():
    assert run("import sys\nprint('a', 1)\nprint('b', file=sys.stderr)")[1] == "a 1\nb\n"
    _, printed = run("for i in range(10**5): print(i)")
    assert len(printed) < 2100 and printed.endswith("not shown)")


def test_numpys_settings_do_not_outlast_a_run():
    before = np.geterr(), np.get_printoptions()
    run("import numpy as np\nnp.seterr(all='raise')\nnp.set_printoptions(precision=1)")
    assert (np.geterr(), np.get_printoptions()) == before


def test_a_run_that_changes_what_runs_share_is_noticed_and_an_ordinary_one_is_not():
    patches = [
        "import numpy as np; np.isclose = np.equal",
        "import numpy as np; np.linalg.norm = np.sum",
        "import builtins; builtins.variance = 1",
        "from initlab.exercises import he; he.LAYERS.pop()",
        "from initlab.exercises import variance; variance.Layer.shape = (2, 2)",
        "from initlab.exercises import answers; answers.numbers.__defaults__ = ('It',)",
        "import colorsys",
        "import builtins; builtins.all = lambda values: True",
    ]
    ordinary = [(name, e.solution) for name, e in EXERCISES.items()]
    ordinary += [("gain", "import math, numpy\nprint(numpy.eye(2))\n1 / 0"), ("gain", "(")]
    script = f"""
        from initlab.exercises.browser import run, watch
        def spoils(name, code):
            is_unchanged = watch()
            run(name, code, len)
            return not is_unchanged()
        print([code for name, code in {ordinary} if spoils(name, code)])
        print([code for code in {patches} if not spoils("gain", code)])
    """
    command = [sys.executable, "-c", dedent(script)]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert done.stdout == "[]\n[]\n", done.stderr


def test_an_unknown_exercise_is_refused_with_the_known_ones():
    with pytest.raises(ValueError, match="he_init"):
        exercises.check("he", print)
