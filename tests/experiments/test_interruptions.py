"""A real process, really killed."""

import os
import signal
import subprocess
import sys
import time
from contextlib import suppress

import psutil
import pytest
import toy_experiment
from toy_experiment import assert_same, toy

from initlab.experiments import load
from initlab.reproduce import files

STEPS = 12_000


@pytest.fixture(autouse=True)
def children_hear_ctrl_c():
    """A shell's background job ignores SIGINT, and would pass that on."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.01)


def saved_step(output):
    states = output.glob("checkpoints/toy/*.state")
    return max((files.read_archive(path)[1]["step"] for path in states), default=0)


def alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


@pytest.fixture
def start(tmp_path):
    """Starts the toy experiment, and returns its processes once it has saved `past` steps."""
    started = []

    def start(steps, past):
        command = [sys.executable, toy_experiment.__file__, tmp_path, str(steps)]
        started.append(parent := psutil.Popen(command, stderr=subprocess.DEVNULL))
        wait_until(lambda: saved_step(tmp_path) > past)
        children = parent.children(recursive=True)
        started.extend(children)
        assert len(children) >= 2
        return parent, children

    yield start
    for process in filter(alive, started):
        with suppress(psutil.NoSuchProcess):
            process.kill()


def test_killed_twice_it_ends_with_the_same_numbers(tmp_path, start):
    for _ in range(2):
        parent, children = start(STEPS, past=saved_step(tmp_path) + 500)
        parent.kill()
        parent.wait()
        wait_until(lambda: not any(map(alive, children)))  # noqa: B023
        assert saved_step(tmp_path) < STEPS
        assert not (tmp_path / "toy.npz").exists()
    toy.reproduce(tmp_path, steps=STEPS)
    assert_same(load(tmp_path / "toy.npz"), toy.live(steps=STEPS))
    assert not list(tmp_path.rglob("*.partial"))


@pytest.mark.parametrize("how", ["SIGKILL", "SIGINT"] if os.name == "posix" else ["SIGTERM"])
def test_workers_end_with_their_parent_in_the_middle_of_an_endless_job(start, how):
    parent, children = start(10**9, past=500)
    parent.send_signal(getattr(signal, how))
    parent.wait(120)
    wait_until(lambda: not any(map(alive, children)))


def test_a_second_run_is_refused_and_progress_is_reported_within_a_job(tmp_path, start):
    parent, _ = start(10**6, past=500)
    with pytest.raises(BlockingIOError, match="already running"):
        toy.reproduce(tmp_path)
    assert alive(parent)
    wait_until(lambda: any(0 < float(p.read_text() or 0) < 1 for p in tmp_path.rglob("*.progress")))


@pytest.mark.skipif(os.name != "posix", reason="sends Ctrl-C to a process group")
@pytest.mark.parametrize("moment", ["starting", "training"])
def test_ctrl_c_prints_one_line(tmp_path, moment):
    def reached():
        if moment == "training":
            return any(tmp_path.rglob("*.progress"))
        workers = [each for each in parent.children() if "LokyProcess" in str(each.cmdline())]
        return any(sum(each.cpu_times()[:2]) > 0.04 for each in workers)

    command = [sys.executable, "-m", "initlab.cli", "reproduce", "he-map", "--workers", "2"]
    options = {"cwd": tmp_path, "stderr": subprocess.PIPE, "text": True, "start_new_session": True}
    with psutil.Popen(command, **options) as parent:
        try:
            wait_until(reached)
        finally:
            os.killpg(parent.pid, signal.SIGINT)  # as a terminal does
        printed = parent.communicate(timeout=120)[1]
    assert "Traceback" not in printed and "Warning" not in printed
    assert printed.endswith("Stopped. Run the same command again to resume.\n")
