import ipywidgets
import pytest

from initlab.explorers import (
    Choice,
    IntSlider,
    LogSlider,
    Panel,
    Seed,
    Slider,
    explorer,
    picture,
    progress,
)
from initlab.explorers.toolkit import browser, page, widget
from initlab.explorers.toolkit.reporting import reporting_to


@explorer(
    "<b>Echo</b>",
    alt="Its arguments",
    size=IntSlider("<b>Size</b>", 0, 4, default=2),
    name=Choice("Name", ["<b>a</b>", "b"]),
    seed=Seed(),
)
def echo(size, name, seed):
    return picture(Panel(), readout=f"{12 // size} {name} {seed}")


def descendants(box):
    yield box
    for child in getattr(box, "children", ()):
        yield from descendants(child)


def test_sliders_offer_round_values_and_their_default():
    assert Slider("", -0.2, 0.3, 0.1, step=0.1).texts == ["-0.2", "-0.1", "0", "0.1", "0.2", "0.3"]
    assert LogSlider("", 0.1, 10, default=3, steps=4).values == [0.1, 0.316, 1, 3, 10]
    with pytest.raises(ValueError, match="does not offer its default"):
        IntSlider("Depth", 1, 5, default=6)


def test_the_environment_shifts_the_seed(monkeypatch):
    monkeypatch.setenv("INITLAB_SEED", "7")
    assert Seed(default=1).default == 8


def test_an_explorer_is_still_a_function():
    assert echo(3, seed=5).readout == "4 <b>a</b> 5"
    assert echo.at({"name": 1, "seed": 9}).readout == "6 b 9"


@pytest.mark.parametrize("position", [-1, 5, 1.5, "1", None])
def test_a_position_must_be_on_the_control(position):
    with pytest.raises((TypeError, ValueError), match="Size"):
        echo.at({"size": position})


def test_controls_must_match_the_parameters():
    with pytest.raises(TypeError, match=r"takes \['depth'\], but its controls are \['seed'\]"):
        explorer("", alt="", seed=Seed())(lambda depth: None)


@pytest.mark.parametrize("name", ["os.system", "toolkit.browser", "__init__.find_all"])
def test_the_browser_reaches_only_explorers(name):
    with pytest.raises((KeyError, ImportError)):
        browser.load(name)


def test_labels_stay_text_in_the_page():
    assert "<b>" not in page.html(echo, echo())


def test_the_widget_redraws_and_shows_its_errors():
    box = widget.build(echo, echo())
    parts, (view, readout) = {type(part): part for part in descendants(box)}, box.children[-2:]
    parts[ipywidgets.Dropdown].index = 1
    parts[ipywidgets.Button].click()
    expected = echo(name="b", seed=echo.controls["seed"].default + 1)
    assert expected.drawing in view.value and f">{expected.readout}<" in readout.value
    with pytest.raises(ZeroDivisionError):
        parts[ipywidgets.SelectionSlider].index = 0
    assert "ZeroDivisionError" in view.value and not readout.value


def test_progress_is_reported_sparingly_up_to_the_end():
    shares = []
    with reporting_to(shares.append):
        advance = progress(1000)
        for _ in range(500):
            advance(2)
    assert shares == pytest.approx([i / 20 for i in range(1, 21)])
