"""Timings of the Python interface. The runner starts this module once for each case."""

import gc
import itertools
import json
import re
import sys
import time
import tracemalloc
import warnings
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import cv2
import numpy as np

import gazeforage as gf
from gazeforage.experiments.benchmark.cases import CASES
from gazeforage.experiments.benchmark.material import PPD, Material
from gazeforage.experiments.threads import one_thread

REPEAT_FOR_S = 0.6
WATCHED_STEPS = 60

Figures = dict[str, float]
Size = tuple[int, int]


def cpu_seconds(work: Callable[[], object], patience_s: float = REPEAT_FOR_S) -> float:
    """The median CPU time of a call, after one that may load or compile code."""
    work()
    times: list[float] = []
    while sum(times) < patience_s:
        started = time.process_time()
        work()
        times.append(time.process_time() - started)
    return float(np.median(times))


def yardstick(material: Material) -> float:
    """Decode an 800x600 JPEG, take OpenCV's spectral residual, and blur it."""
    path, detector = str(material.photo()), cv2.saliency.StaticSaliencySpectralResidual_create()
    return cpu_seconds(
        lambda: cv2.GaussianBlur(detector.computeSaliency(cv2.imread(path))[1], (0, 0), 24), 0.25
    )


def _each(count: int, work: Callable[[], object]) -> Figures:
    seconds = cpu_seconds(work) / count
    return {"cpu_s": seconds, "per_second": 1 / seconds}


def simulate(material: Material, size: Size = (800, 600), observers: int = 15) -> Figures:
    path, ppd = material.photo(*size), PPD * size[0] / 800
    return _each(1, lambda: gf.simulate(path, observers=observers, fixations=10, ppd=ppd))


def search(material: Material) -> Figures:
    path, cue = material.photo(), material.cue()
    return _each(1, lambda: gf.simulate(path, cue=cue, ppd=PPD))


def sample(material: Material, observers: int, fixations: int) -> Figures:
    scene = gf.Scene(material.photo(), ppd=PPD)
    return _each(1, lambda: scene.sample(observers, fixations=fixations))


def foveated_fixation(material: Material) -> Figures:
    scene = gf.Scene(material.photo(), "paper", PPD)
    return _each(50, lambda: scene.sample(5, fixations=10))


def log_density(material: Material, on_grid: bool = False) -> Figures:
    scene = gf.Scene(material.photo(), ppd=PPD)
    history = scene.sample(1, fixations=9).to_array()[0, :, :2]
    return _each(1, lambda: scene.log_density(history, on_grid=on_grid))


def samples(material: Material) -> Figures:
    paths = gf.simulate(material.photo(), ppd=PPD)
    return _each(len(paths.samples()), paths.samples)


def saliency_map(material: Material, size: Size = (800, 600)) -> Figures:
    path = material.photo(*size)
    return _each(1, lambda: gf.saliency_map(path))


def find_text(material: Material, size: Size) -> Figures:
    path = material.photo(*size)
    return _each(1, lambda: gf.find_text(path))


def step(material: Material, steps: int = 300, turning: bool = False) -> Figures:
    size = (1280, 720)
    picture, times = material.pixels(*size), np.ones(steps)
    eye, head = gf.Observer(), None
    if turning:
        head = gf.SimulatedHead(
            material.pixels(3200, 2400), gf.Camera.from_fov(*size, 60), span_deg=150
        )
        eye = gf.Observer(camera=head.camera, limits=head.limits)
    for number in range(-steps // 10, steps):  # the first tenth is for warming up
        frame = head.view() if head else np.roll(picture, 2 * number, axis=1)
        started = time.process_time()
        gaze = eye.step(frame, steps + number / 30, head.pose if head else None)
        times[number] = time.process_time() - started
        if head:
            assert gaze.pan_deg is not None and gaze.tilt_deg is not None
            head.command(gaze.pan_deg, gaze.tilt_deg)
            head.advance(1 / 30)
    return {"cpu_s": times.mean(), "p99_cpu_s": float(np.percentile(times, 99))}


def step_memory(material: Material, steps: int = 1200) -> Figures:
    """What Python, NumPy and Numba keep of each step. Tracing shows a leak within a short run."""
    picture, eye, numbers = material.pixels(160, 120), gf.Observer(), itertools.count()

    def least_held(count: int) -> int:
        """The least over some steps, since the work on a key frame comes and goes."""
        gc.collect()  # also empties Python's lists of spare objects
        held = []
        for number in itertools.islice(numbers, count):
            eye.step(np.roll(picture, 2 * number, axis=1), number / 30)
            held.append(tracemalloc.get_traced_memory()[0])
        return min(held)

    least_held(WATCHED_STEPS)  # loads or compiles the code
    tracemalloc.start()
    least_held(steps // 3)  # replaces the arrays from before the tracing
    started, before = time.process_time(), least_held(WATCHED_STEPS)
    least_held(steps - WATCHED_STEPS)
    cpu_s, after = time.process_time() - started, least_held(WATCHED_STEPS)
    tracemalloc.stop()
    return {"cpu_s": cpu_s / steps, "kept_bytes": (after - before) / steps}


def video(material: Material) -> Figures:
    path = material.video(60)
    return _each(60, lambda: gf.simulate(path))


def multimatch(material: Material) -> Figures:
    from gazeforage.evaluation import similarity

    table = gf.simulate(material.photo(), ppd=PPD).to_frame()
    paths = [rows[["x", "y", "duration_ms"]].to_numpy() for _, rows in table.groupby("observer")]
    figures = _each(15, lambda: [similarity.multimatch(paths[0], p, (800, 600)) for p in paths])
    with suppress(ImportError), warnings.catch_warnings(action="ignore"):
        from multimatch_gaze import docomparison

        fields = [(name, float) for name in ("start_x", "start_y", "duration")]
        theirs = [np.rec.fromarrays(path.T, fields) for path in paths]
        peer = _each(15, lambda: [docomparison(theirs[0], path, (800, 600)) for path in theirs])
        figures["speed_up"] = peer["cpu_s"] / figures["cpu_s"]
    return figures


def read_recordings(material: Material, seconds: int) -> Figures:
    path = material.recording(seconds)
    return _each(1, lambda: gf.read_recordings(path))


def simulate_like(material: Material, images: int) -> Figures:
    dataset = material.dataset(images)
    return _each(1, lambda: gf.simulate_like(dataset))


def score(material: Material, images: int) -> Figures:
    dataset = material.dataset(images)
    return _each(1, lambda: gf.score(dataset))


def compare(material: Material, images: int) -> Figures:
    table, dataset = material.table(images, 0), material.dataset(images)
    return _each(1, lambda: gf.compare(table, dataset))


def fit(material: Material, images: int) -> Figures:
    dataset = material.dataset(images)
    return _each(1, lambda: gf.fit(dataset))


def main(name: str, folder: str, *own: str) -> None:
    """Print a call's figures or, for a command, make its inputs and print its arguments.

    `own` names the user's picture and data set, each of which may be empty.
    """
    case = next(case for case in CASES if case.name == name)
    material = Material(Path(folder), *(Path(path) if path else None for path in own))

    def made(placeholder: re.Match[str]) -> str:
        method, *numbers = placeholder[1].split(":")
        return str(getattr(material, method)(*map(int, numbers)))

    with one_thread():
        if case.command:
            result = {"arguments": [re.sub(r"{(.*)}", made, word) for word in case.command.split()]}
        else:
            result = globals()[case.call](material, **case.arguments)
        print(json.dumps(result | {"yardstick_s": yardstick(material)}))


if __name__ == "__main__":
    main(*sys.argv[1:])
