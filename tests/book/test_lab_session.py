"""The JupyterLab that the tests and the benchmark start, here played by a small server."""

import socket
from unittest.mock import Mock
from urllib.parse import urlsplit

import pytest

from benchmarks.lab_session import lab

SLOW_TO_LISTEN = """
import socket, time
server = socket.socket()
server.bind(("127.0.0.1", 0))
print(f"http://127.0.0.1:{server.getsockname()[1]}/lab?token=abc", flush=True)
time.sleep(0.3)
server.listen()
time.sleep(60)
open("outlived", "w")
"""


def test_the_page_opens_only_once_the_server_listens(tmp_path):
    def goto(address):
        if port := urlsplit(address).port:
            socket.create_connection(("127.0.0.1", port)).close()

    with lab(Mock(goto=goto), tmp_path, "-c", SLOW_TO_LISTEN) as log:
        assert "token=abc" in log


def test_the_server_stops_even_if_the_browser_fails(tmp_path):
    page = Mock(goto=Mock(side_effect=OSError("crashed")))
    with pytest.raises(OSError, match="crashed"), lab(page, tmp_path, "-c", SLOW_TO_LISTEN):
        pass
    assert not (tmp_path / "outlived").exists()


@pytest.mark.parametrize("said", ["no kernel", "http://127.0.0.1:{port}/lab?token=abc"])
def test_a_server_that_ends_at_once_is_reported(tmp_path, said):
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        script = f"print({said.format(port=unheard.getsockname()[1])!r})"
        with (
            pytest.raises(RuntimeError, match="did not start"),
            lab(Mock(), tmp_path, "-c", script),
        ):
            pass
