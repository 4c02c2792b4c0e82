"""The loop at work: what one eye sees, values and has depleted, fixation by fixation."""

import io
import math
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.patches import Circle, Ellipse
from matplotlib.patheffects import withStroke
from PIL import Image

from gazeforage.guidance.fixations import Fixation
from gazeforage.guidance.landscape import LANDSCAPES, Landscape
from gazeforage.guidance.likelihood import next_cell_chances
from gazeforage.guidance.parameters import WalkParameters
from gazeforage.guidance.proto_objects import ProtoObject
from gazeforage.io.outputs import OutputGuard, PathLike
from gazeforage.perception.foveation import foa_radius
from gazeforage.pictures.drawing import COLOURS, DPI, INK, NotebookFigure, draw_scanpath, show_map
from gazeforage.scene import Scene
from gazeforage.settings import whole_number
from gazeforage.stopping import LIMIT

TITLES = {
    "foveated": "Foveated view",
    "image": "Image",
    "saliency": "Saliency S",
    "value": "Value V",
    "early": "Value for the first fixations",
    "objects": "Proto-objects",
    "depletion": "Depletion",
    "density": "Chance of the next fixation",
    "gaze": "Gaze",
}
MOST_PANELS = 6
WIDTH_IN, GAP_IN, TITLE_IN, FOOTER_IN = 7.2, 0.06, 0.21, 0.24
SHOWN_OBJECTS, MOST_FRAMES = 10, 200
FRAME_DPI, SLOWER = 130, 3
SPARSE = 0.15


class Moment(NamedTuple):
    """One fixation, the next one, and what the shift between them was chosen from."""

    fixation: Fixation
    following: Fixation
    guide: str | None  # the map that had a say in the shift, if any
    landscape: Landscape
    depletion: np.ndarray
    walk: WalkParameters


def moments(scene: Scene, observer: int = 1, seed: int = 0, **viewing: Any) -> Iterator[Moment]:
    """The steps of the scanpath of `scene.forager` with these arguments.

    They end with the last shift of a search, and otherwise never.
    """
    eye = scene.forager(observer, seed, **viewing)
    stopping = task.stopping(scene.grid) if (task := scene.world.maps.task) else None
    guides, following = scene.model.walk.guides, eye.fixate()
    while True:
        fixation, landscape = following, scene.landscape_from(eye.gaze)
        following = eye.fixate()
        guide = eye.guide if eye.guide in guides else next(iter(guides), None)
        yield Moment(fixation, following, guide, landscape, eye.depletion, eye.parameters)
        if stopping:
            patience = stopping.patience(seed, observer)
            if stopping.outcomes(eye.gaze, following.index, patience)[0] != LIMIT:
                return


def panels_of(scene: Scene) -> list[str]:
    """The stages that the scene's model uses, as keys of `TITLES`."""
    walk = scene.model.walk
    used = [
        "foveated" if scene.world.maps.foveates else "image",
        *(name for name in LANDSCAPES if name in walk.guides),
        *["objects"] * (bool(walk.guides) and walk.uses("object", "same_object")),
        *["depletion"] * walk.uses("inhibition", "inhibition_value"),
    ]
    if len(used) < MOST_PANELS - 2 and "early_value" in scene.world.maps.fixed:
        used.insert(2, "early")
    return [*[*used, "density"][: MOST_PANELS - 1], "gaze"]


def plot_loop(
    scene: Scene, index: int = 5, observer: int = 1, seed: int = 0, **viewing: Any
) -> Figure:
    """Draw the maps from which the scene's model chooses a saccade, at one fixation.

    Parameters
    ----------
    scene
        The image under a model.
    index, observer, seed
        Which fixation of which of the scanpaths that `scene.sample` gives. A search that has ended
        by then is drawn at its last shift.
    start, temperature
        As for `scene.sample`.

    Examples
    --------
    >>> import gazeforage as gf
    >>> len(plot_loop(gf.Scene(gf.sample_image(), "paper"), index=2).axes)
    6
    """
    panels = _Panels(scene, DPI)
    panels.draw(
        list(islice(moments(scene, observer, seed, **viewing), _checked("index", index) + 1))
    )
    return panels.figure


def animate_loop(
    scene: Scene,
    path: PathLike,
    fixations: int = 10,
    observer: int = 1,
    seed: int = 0,
    *,
    force: bool = False,
    **viewing: Any,
) -> None:
    """Write `plot_loop` at each fixation as a GIF, at a third of the real speed.

    Parameters
    ----------
    scene, observer, seed, start, temperature
        As for `plot_loop`.
    path, force
        The .gif to write, and whether it may replace a file that is not one of our pictures.
    fixations
        How many to show after the one at onset, unless a search ends sooner.

    Examples
    --------
    >>> import gazeforage as gf
    >>> animate_loop(gf.Scene(gf.sample_image(), "text"), "loop.gif", fixations=1)
    """
    if Path(path).suffix.lower() != ".gif":
        raise ValueError(f"{path} must end with .gif")
    with OutputGuard([scene.path], force).writing(path, "picture") as scratch:
        scratch.write_bytes(loop_gif(scene, fixations, observer, seed, **viewing))


def loop_gif(scene: Scene, fixations: int, observer: int, seed: int, **viewing: Any) -> bytes:
    history = list(
        islice(moments(scene, observer, seed, **viewing), _checked("fixations", fixations) + 1)
    )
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
    times = [round(SLOWER * (now.following.onset_ms - now.fixation.onset_ms)) for now in history]
    buffer = io.BytesIO()
    first.save(buffer, "GIF", save_all=True, append_images=rest, duration=times, loop=0)
    return buffer.getvalue()


def _checked(name: str, count: int) -> int:
    if whole_number(name, count, 0) > MOST_FRAMES:
        raise ValueError(f"{name} must be at most {MOST_FRAMES}; got {count}")
    return count


class _Panels:
    def __init__(self, scene: Scene, dpi: int) -> None:
        self.scene, names, shape = scene, panels_of(scene), scene.height / scene.width
        columns = 1 if shape < 0.2 else 2 if shape < 0.45 or len(names) == 4 else 3
        columns = len(names) if shape >= 1.6 else columns
        across = (WIDTH_IN - GAP_IN) / columns - GAP_IN
        down = np.clip(across * shape, 0.1, 5)
        height = math.ceil(len(names) / columns) * (down + TITLE_IN) + FOOTER_IN
        self.figure = NotebookFigure((WIDTH_IN, height), dpi)
        self.axes, self._images = {}, {}
        picture = scene.percept.pyramid[0]
        pale = (picture * 0.7 + 255 * 0.3).astype(np.uint8)
        for place, name in enumerate(names):
            row, column = divmod(place, columns)
            left, top = GAP_IN + column * (across + GAP_IN), height - row * (down + TITLE_IN)
            box = (left, top - TITLE_IN - down, across, down) / np.array([WIDTH_IN, height] * 2)
            self.axes[name] = ax = self.figure.add_axes(tuple(box))
            self._images[name] = show_map(ax, pale if place else picture, scene.width, scene.height)
            label = f"{'abcdef'[place]}  {TITLES[name]}"
            self.figure.text(box[0], (top - TITLE_IN + 0.045) / height, label, size=8)
        self._caption = self.figure.text(0.5, 0.08 / height, "", size=7.5, ha="center")

    def draw(self, history: list[Moment]) -> None:
        now, here = history[-1], history[-1].fixation
        for name, ax in self.axes.items():
            for artist in [*ax.lines, *ax.patches, *ax.collections, *ax.texts]:
                artist.remove()
            if (pixels := self._pixels(name, history)) is not None:
                self._images[name].set_data(pixels)
            if name != "gaze":
                ax.plot(here.x, here.y, "+", color="white", markersize=5, mew=0.8, **_edged())
        if view := self.axes.get("foveated"):
            radius = foa_radius(self.scene.width, self.scene.height)
            view.add_patch(Circle((here.x, here.y), radius, fill=False, ec="w", lw=0.8, **_edged()))
        if (objects := self.axes.get("objects")) and now.guide:
            _draw_objects(objects, now.landscape.proto_objects(now.guide)[:SHOWN_OBJECTS])
        colour = INK if objects else "white"
        arrow = {"arrowstyle": "-|>", "color": colour, "lw": 1, "shrinkA": 3, "shrinkB": 0}
        (objects or self.axes["density"]).annotate(
            "", (now.following.x, now.following.y), (here.x, here.y), size=8, arrowprops=arrow
        )
        path = {n: np.array([getattr(m.fixation, n) for m in history]) for n in Fixation._fields}
        draw_scanpath(self.axes["gaze"], path, COLOURS[0], 0.68)
        verb = "feeds" if now.following.action == "feed" else "flies"
        guided = f", guided by {now.guide}" if now.guide else ""
        self._caption.set_text(
            f"Fixation {here.index} at {here.onset_ms / 1000:.2f} s lasts "
            f"{here.duration_ms:.0f} ms; then the eye {verb}{guided} (arrow)."
        )

    def _pixels(self, name: str, history: list[Moment]) -> np.ndarray | None:
        """The picture of a panel that changes with the fixation."""
        now, points = history[-1], [(m.fixation.x, m.fixation.y) for m in history]
        if name == "foveated":
            return self.scene.percept.foveated(np.array(points[-1]))
        if name in LANDSCAPES:
            return _coloured(
                now.landscape.height(name), "inferno" if name == "value" else "viridis"
            )
        if name == "early":
            return _coloured(self.scene.world.maps.fixed["early_value"], "inferno")
        if name == "depletion":
            return mpl.colormaps["bone"](0.08 + 0.92 * np.tanh(now.depletion / 2), bytes=True)
        if name == "density":
            timed = [(m.fixation.x, m.fixation.y, m.fixation.duration_ms) for m in history]
            chances = next_cell_chances(now.walk, self.scene.trials([timed]))
            return _coloured(chances, "cividis")
        return None


def _coloured(height: np.ndarray, colours: str) -> np.ndarray:
    level = height / (height.max() or 1)
    if level.mean() < SPARSE:
        level = np.sqrt(level)  # shows the lesser hills too
    return mpl.colormaps[colours](level, bytes=True)


def _draw_objects(ax: Axes, objects: list[ProtoObject]) -> None:
    for item in objects:
        share = (item.value / objects[0].value) ** 0.5
        ellipse = Ellipse((item.x, item.y), 2 * item.semi_major, 2 * item.semi_minor)
        ellipse.set(angle=item.angle_deg, fc=(COLOURS[0], 0.6 * share), ec=INK, lw=0.6)
        ax.add_patch(ellipse)


def _edged() -> dict[str, Any]:
    return {"path_effects": [withStroke(linewidth=1.8, foreground=INK)]}
