"""The opening explorer in Firefox. Playwright drives only its own build of that, hence Selenium."""

import shutil

import pytest
from explorers_in_pages import OPENING, RESPELL, agree
from selenium.webdriver import Firefox, FirefoxOptions, FirefoxService, Keys
from selenium.webdriver.support.wait import WebDriverWait
from support import missing


@pytest.fixture
def firefox():
    driver = shutil.which("geckodriver")
    if not (driver and shutil.which("firefox")):
        missing("firefox and geckodriver are not both on the PATH")
    options = FirefoxOptions()
    options.add_argument("-headless")
    options.set_preference("network.proxy.type", 0)
    options.set_preference("network.dns.disabled", True)  # so Firefox cannot call home
    # Given a driver, Selenium never runs its manager, which downloads and sends statistics.
    with Firefox(options, FirefoxService(driver)) as browser:
        yield browser


@pytest.mark.browser
def test_the_opening_explorer_comes_alive_and_agrees_with_the_native_picture(firefox, site_url):
    firefox.get(f"{site_url}chapters/index.html")
    root = firefox.find_element("css selector", ".explorer")
    for slider in root.find_elements("css selector", "input"):  # no picture is ready-made for both
        slider.send_keys(Keys.ARROW_RIGHT)
    done = "[data-state=ready][aria-busy=false], [data-state=failed], [data-state=error]"
    WebDriverWait(firefox, 180).until(lambda _: firefox.find_elements("css selector", done))
    assert root.get_attribute("data-state") == "ready", root.text

    drawn = OPENING.at({key: OPENING.controls[key].start + 1 for key in ("scale", "depth")})
    shown = root.find_element("css selector", ".explorer-view").get_property("innerHTML")
    assert agree(shown, firefox.execute_script(f"return ({RESPELL})(arguments[0])", drawn.html))
