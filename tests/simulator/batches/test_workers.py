import multiprocessing
import subprocess
import sys
import time
from pathlib import Path

import cv2
import numpy as np
import psutil
import pytest
from PIL import Image
from threadpoolctl import ThreadpoolController

import gazeforage as gf
from gazeforage.batches.workers import run_on_processes

KILL = "__import__('psutil').Process().kill()"
KILL_ONCE = f"__import__('os').path.exists('tried') or [open('tried', 'w'), {KILL}]"


@pytest.fixture(autouse=True)
def photos(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("in").mkdir()
    for number in range(3):
        Image.fromarray(gf.sample_image()[number::2, ::2]).save(f"in/{number}.png")


def run_script(code):
    Path("script.py").write_text(code)
    done = subprocess.run(
        [sys.executable, "script.py"], capture_output=True, text=True, timeout=240
    )
    assert done.returncode == 0, done.stderr
    assert "Traceback" not in done.stderr
    return done.stdout.split()


def test_a_task_that_kills_its_worker_is_tried_again_and_then_reported():
    results = dict(run_on_processes(eval, [KILL_ONCE, "1", "1 / 0", KILL, "2", "3"], 2))
    assert "worker died" in str(results.pop(KILL))
    assert "ZeroDivisionError" in str(results.pop("1 / 0"))
    assert results == {KILL_ONCE: True, "1": 1, "2": 2, "3": 3}


def test_workers_have_one_thread():
    threads = "__import__('cv2').getNumThreads()"
    assert dict(run_on_processes(eval, [threads], 1)) == {threads: 1}


def test_a_script_needs_no_main_guard():
    code = """
import gazeforage as gf, psutil
from gazeforage.batches import work
work.WORTH_WORKERS_S, children = 0, []
count = lambda progress: children.append(len(psutil.Process().children()))
print(gf.simulate_to_file("in", "out.csv", "centre", jobs=2, on_progress=count).scanpaths)
print(max(children) >= 2)
"""
    assert run_script(code) == ["45", "True"]


@pytest.mark.parametrize("fork", [False, True][: 1 + (sys.platform == "linux")])
def test_no_worker_outlives_a_killed_parent(fork):
    code = f"""
import time
from gazeforage.batches.workers import run_on_processes
for _ in run_on_processes(time.sleep, [0, 99, 99], 2, {fork}):
    print(flush=True)
"""
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([sys.executable, "-c", code], **options) as parent:
        parent.stdout.readline()
        children = psutil.Process(parent.pid).children()
        parent.kill()

        def is_alive(child):
            try:
                return child.status() != psutil.STATUS_ZOMBIE
            except psutil.NoSuchProcess:
                return False

        deadline = time.monotonic() + 60
        while any(map(is_alive, children)) and time.monotonic() < deadline:
            time.sleep(0.1)
    assert len(children) >= 2
    assert not any(map(is_alive, children))


def test_a_library_call_leaves_the_process_alone(monkeypatch):
    monkeypatch.delattr(cv2, "setNumThreads")
    monkeypatch.delattr(ThreadpoolController, "limit")
    before = psutil.Process().children()
    assert len(gf.simulate("in", jobs=2)) == gf.simulate_to_file("in", "out.csv").scanpaths == 45
    assert psutil.Process().children() == before  # so small a batch is not worth workers


@pytest.mark.parametrize(
    "method", sorted({"fork", "spawn"} & {*multiprocessing.get_all_start_methods()})
)
def test_daemons_like_a_data_loaders_can_simulate_after_their_parent(method):
    code = f"""
import multiprocessing
import gazeforage as gf
from gazeforage.batches import work
work.WORTH_WORKERS_S = 0

def total(jobs):
    return gf.simulate("in", jobs=jobs).to_frame()["x"].sum()

if __name__ == "__main__":
    print(total(1))
    with multiprocessing.get_context("{method}").Pool(1) as pool:
        print(*pool.map(total, [1, 2]))
"""
    totals = np.array(run_script(code), float)
    assert totals.tolist() == [totals[0]] * 3
