"""The loop at work: what one eye sees, values and has depleted, fixation by fixation."""

import io
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import matplotlib as mpl
import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.patches import Circle, Ellipse
from matplotlib.patheffects import withStroke
from PIL import Image

from gazeforage.guidance.forager import Shift
from gazeforage.guidance.landscape import Landscape
from gazeforage.io.outputs import PathLike, refuse_overwrite, replacing
from gazeforage.perception.foveation import foa_radius
from gazeforage.pictures.drawing import COLOURS, DPI, INK, NotebookFigure, draw_scanpath, show_map
from gazeforage.scene import Scene
from gazeforage.settings import whole_number

TITLES = ("Foveated view", "Saliency S", "Value V", "Proto-objects", "Depletion", "Gaze")
WIDTH_IN, GAP_IN, TITLE_IN, FOOTER_IN = 7.2, 0.06, 0.21, 0.24
SHOWN_OBJECTS, MOST_FRAMES = 10, 200
FRAME_DPI, SLOWER = 130, 3
SPARSE = 0.15


class Moment(NamedTuple):
    """One fixation, and the `shift` that ends it."""

    x: float
    y: float
    action: str  # that led here
    onset_ms: float
    duration_ms: float
    landscape: Landscape
    depletion: np.ndarray
    shift: Shift


def moments(scene: Scene, observer: int = 1, seed: int = 0) -> Iterator[Moment]:
    """The steps of the scanpath that `scene.sample` gives this observer, without end."""
    eye = scene.forager(whole_number("observer", observer, 1), whole_number("seed", seed, 0))
    action, clock = "onset", 0.0
    while True:
        x, y = eye.gaze.tolist()
        landscape = scene.landscape_from((x, y))
        duration, shift = eye.dwell(landscape), eye.shift(landscape)
        yield Moment(x, y, action, clock, duration, landscape, eye.depletion, shift)
        action, clock = shift.action, clock + duration + shift.travel_ms


def plot_loop(scene: Scene, index: int = 5, observer: int = 1, seed: int = 0) -> Figure:
    """The six stages of the loop at fixation `index` of an observer's scanpath."""
    panels = _Panels(scene, DPI)
    panels.draw(list(islice(moments(scene, observer, seed), _checked("index", index) + 1)))
    return panels.figure


def animate_loop(
    scene: Scene, path: PathLike, fixations: int = 10, observer: int = 1, seed: int = 0
) -> None:
    """Write `plot_loop` at each fixation as a GIF, at a third of the real speed."""
    if Path(path).suffix.lower() != ".gif":
        raise ValueError(f"{path} must end with .gif")
    refuse_overwrite(path, [scene.path] if scene.path else [])
    with replacing(path) as scratch:
        scratch.write_bytes(loop_gif(scene, fixations, observer, seed))


def loop_gif(scene: Scene, fixations: int, observer: int, seed: int) -> bytes:
    history = list(islice(moments(scene, observer, seed), _checked("fixations", fixations) + 1))
    panels = _Panels(scene, FRAME_DPI)
    canvas, frames = FigureCanvasAgg(panels.figure), []
    for count in range(1, len(history) + 1):
        panels.draw(history[:count])
        canvas.draw()
        frames.append(Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB"))
    # One palette keeps what stands still from flickering, and the file small.
    sample = np.vstack([np.asarray(frames[0]), np.asarray(frames[-1])])[::3, ::3]
    palette = Image.fromarray(sample).quantize(255)
    first, *rest = (f.quantize(palette=palette, dither=Image.Dither.NONE) for f in frames)
    times = [round(SLOWER * (now.duration_ms + now.shift.travel_ms)) for now in history]
    buffer = io.BytesIO()
    first.save(buffer, "GIF", save_all=True, append_images=rest, duration=times, loop=0)
    return buffer.getvalue()


def _checked(name: str, count: int) -> int:
    if whole_number(name, count, 0) > MOST_FRAMES:
        raise ValueError(f"{name} must be at most {MOST_FRAMES}; got {count}")
    return count


class _Panels:
    def __init__(self, scene: Scene, dpi: int) -> None:
        self.scene, shape = scene, scene.height / scene.width
        columns = 1 if shape < 0.2 else 2 if shape < 0.45 else 3 if shape < 1.6 else 6
        across = (WIDTH_IN - GAP_IN) / columns - GAP_IN
        down = np.clip(across * shape, 0.1, 5)
        height = len(TITLES) // columns * (down + TITLE_IN) + FOOTER_IN
        self.figure = NotebookFigure((WIDTH_IN, height), dpi)
        self.axes, self._images = [], []
        picture = scene.percept.pyramid[0]
        pale = (picture * 0.7 + 255 * 0.3).astype(np.uint8)
        for place, title in enumerate(TITLES):
            row, column = divmod(place, columns)
            left, top = GAP_IN + column * (across + GAP_IN), height - row * (down + TITLE_IN)
            box = (left, top - TITLE_IN - down, across, down) / np.array([WIDTH_IN, height] * 2)
            self.axes.append(self.figure.add_axes(tuple(box)))
            self._images.append(show_map(self.axes[-1], pale, scene.width, scene.height))
            label = f"{'abcdef'[place]}  {title}"
            self.figure.text(box[0], (top - TITLE_IN + 0.045) / height, label, size=8)
        self._caption = self.figure.text(0.5, 0.08 / height, "", size=7.5, ha="center")

    def draw(self, history: list[Moment]) -> None:
        now, scene = history[-1], self.scene
        for ax in self.axes:
            for artist in [*ax.lines, *ax.patches, *ax.collections, *ax.texts]:
                artist.remove()
        view, _, _, objects, _, gaze = self.axes
        self._images[0].set_data(scene.percept.foveated(np.array([now.x, now.y])))
        for place, which, colours in ((1, "saliency", "viridis"), (2, "value", "inferno")):
            height = now.landscape.height(which)
            level = (height - height.min()) / (np.ptp(height) or 1)
            if level.mean() < SPARSE:
                level = np.sqrt(level)  # shows the lesser hills too
            self._images[place].set_data(mpl.colormaps[colours](level, bytes=True))
        level = np.tanh(now.depletion / 2)
        self._images[4].set_data(mpl.colormaps["bone"](0.08 + 0.92 * level, bytes=True))

        edged: dict[str, Any] = {"path_effects": [withStroke(linewidth=1.8, foreground=INK)]}
        radius = foa_radius(scene.width, scene.height)
        view.add_patch(Circle((now.x, now.y), radius, fill=False, ec="white", lw=0.8, **edged))
        found = now.landscape.proto_objects(now.shift.landscape)[:SHOWN_OBJECTS]
        for item in found:
            share = (item.value / found[0].value) ** 0.5
            ellipse = Ellipse((item.x, item.y), 2 * item.semi_major, 2 * item.semi_minor)
            ellipse.set(angle=item.angle_deg, fc=(COLOURS[0], 0.6 * share), ec=INK, lw=0.6)
            objects.add_patch(ellipse)
        for ax in self.axes[:5]:
            ax.plot(now.x, now.y, "+", color="white", markersize=5, mew=0.8, **edged)
        arrow = {"arrowstyle": "-|>", "color": INK, "lw": 1, "shrinkA": 3, "shrinkB": 0}
        objects.annotate("", now.shift[:2], (now.x, now.y), size=8, arrowprops=arrow)
        fields = ("x", "y", "action", "duration_ms")
        path = {name: np.array([getattr(moment, name) for moment in history]) for name in fields}
        draw_scanpath(gaze, path | {"index": range(len(history))}, COLOURS[0], 0.68)
        verb = "feeds" if now.shift.action == "feed" else "flies"
        self._caption.set_text(
            f"Fixation {len(history) - 1} at {now.onset_ms / 1000:.2f} s lasts "
            f"{now.duration_ms:.0f} ms; then the eye {verb}, guided by {now.shift.landscape} "
            "(arrow in d)."
        )
