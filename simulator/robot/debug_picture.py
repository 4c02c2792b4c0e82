"""An observer's frame and maps in one picture, drawn quickly enough to be shown live."""

from functools import cache

import cv2
import numpy as np
from numpy.typing import NDArray

from gazeforage.camera.joints import pan_and_tilt, rotation, wrapped
from gazeforage.robot.gaze import Gaze
from gazeforage.worlds.boxes import Boxes
from gazeforage.worlds.live import ObserverMaps

WIDTHS = (480, 4000)
LINE_PX, GAP_PX = 20, 4
FONT = (cv2.FONT_HERSHEY_SIMPLEX, 0.45)
GROUND, INK = 32, (235, 235, 235)
TARGET, BOX, VIEW = (0, 230, 255), (90, 255, 120), (255, 255, 255)
LEAST_PEAK = 10  # times its mean, so that a value map with nothing in it looks dark
EDGE_POINTS = 8  # on each side of an outline, which is curved on a panorama

Picture = NDArray[np.uint8]
Doubles = NDArray[np.float64]


def debug_picture(
    frame: Picture, gaze: Gaze, maps: ObserverMaps, boxes: Boxes, width: int
) -> Picture:
    """The frame on the left, four maps on the right, and a line on the present look below."""
    if not isinstance(width, int | np.integer) or not WIDTHS[0] <= width <= WIDTHS[1]:
        raise ValueError(f"width is in pixels, from {WIDTHS[0]} to {WIDTHS[1]}; got {width!r}")
    half, (left, right, bottom, top) = width // 2, maps.extent
    aspect = abs((right - left) / (top - bottom))
    columns = 1 if aspect > 3 else 2
    across = (width - half) // columns - GAP_PX
    size = _fitted(aspect, across, half // 2)
    shown = _frame_panel(frame, gaze, boxes, _fitted(frame.shape[1] / len(frame), half, half))
    height = max(len(shown) + LINE_PX, 4 // columns * (size[1] + LINE_PX)) + LINE_PX + GAP_PX
    picture = np.full((height + height % 2, width, 3), GROUND, np.uint8)  # even, for a video
    pose = f", head at pan {boxes.pose[0]:.0f}, tilt {boxes.pose[1]:.0f}" if boxes.camera else ""
    _paste(picture, shown, 0, 0, f"Frame{pose}")
    marks = _marks(gaze, maps, boxes)
    for number, (title, layer) in enumerate(_layers(maps, boxes)):
        row, column = divmod(number, columns)
        x, y = half + GAP_PX + column * (across + GAP_PX), row * (size[1] + LINE_PX)
        _paste(picture, _map_panel(layer, marks, size), x, y, title)
    _write(picture, reason_for(gaze), 2, height - LINE_PX)
    return picture


def reason_for(gaze: Gaze) -> str:
    """Why the eye looks where it does, in a line."""
    if gaze.action == "onset":
        return "Look 0: at onset, straight ahead"
    reason = f"{gaze.action}, by the maps"
    if gaze.detection is not None:
        reason = f'on the detection "{gaze.detection}"'
    elif gaze.known_worth is not None:
        reason = (
            f"{'to a new view' if gaze.exploring else 'to a known place'} (the best known was "
            f"worth {gaze.known_worth:.1f}, a new view {gaze.new_view_worth:.1f})"
        )
    timing = f"{gaze.remaining_ms:.0f} ms left" if gaze.arrived else "the head is on its way"
    return f"Look {gaze.fixation}: {reason}; {timing}"


def _layers(maps: ObserverMaps, boxes: Boxes) -> list[tuple[str, np.ndarray]]:
    """Titles, and maps from 0 to 1. Square roots let the lesser peaks show."""
    exploring = f" ({maps.chance_of_exploring:.0%} a new view)" if boxes.camera else ""
    depletion = np.maximum(maps.depletion, maps.object_depletion * maps.memory)
    spread = 3 if boxes.camera else 1  # one cell of a panorama is too small to see
    return [
        ("Value", np.sqrt(maps.value / max(maps.value.max(), LEAST_PEAK))),
        ("Depletion", 1 - np.exp(-depletion)),
        ("Memory", maps.memory) if boxes.camera else ("Saliency", _root(maps.saliency)),
        (f"Next look{exploring}", cv2.dilate(_root(maps.next_gaze), np.ones((spread, spread)))),
    ]


def _root(layer: np.ndarray) -> np.ndarray:
    return np.sqrt(layer / layer.max())


def _fitted(aspect: float, width: int, height: int) -> tuple[int, int]:
    return max(1, min(width, round(height * aspect))), max(1, min(height, round(width / aspect)))


def _frame_panel(frame: Picture, gaze: Gaze, boxes: Boxes, size: tuple[int, int]) -> Picture:
    panel, scale = cv2.resize(frame, size), np.divide(size, frame.shape[1::-1])
    for box in boxes.held:
        corners = boxes.outline(box)
        if boxes.camera:
            corners = boxes.camera.pixels(corners @ rotation(*boxes.pose))
        if (np.abs(corners) < 1e5).all():
            corners = (corners * scale).astype(np.int32)
            cv2.polylines(panel, [corners], True, BOX, 1 + box.attended, cv2.LINE_AA)
            x, y = corners.min(axis=0).tolist()
            _write(panel, f"{box.label} {box.share:.0%}", x, max(y - LINE_PX, 0), BOX)
    _ring(panel, np.array([gaze.x, gaze.y]) * scale, 14)
    return panel


def _marks(
    gaze: Gaze, maps: ObserverMaps, boxes: Boxes
) -> tuple[Doubles, list[tuple[Doubles, tuple[int, ...]]]]:
    """The target, and the outlines of the view and the boxes, as fractions of a map."""
    (left, right, bottom, top), camera = maps.extent, boxes.camera
    outlines = [(boxes.outline(box), BOX) for box in boxes.held]
    target = np.array([gaze.x, gaze.y])
    if camera:
        corners = np.array([(0, 0), (1, 0), (1, 1), (0, 1)]) * (camera.width, camera.height)
        turn = rotation(*boxes.pose).T
        target = np.array(gaze.ray) @ turn
        outlines = [(_along(rays), colour) for rays, colour in outlines]
        outlines.append((camera.rays(_along(corners)) @ turn, VIEW))

    def placed(points: Doubles) -> Doubles:
        if camera:
            points, middle = pan_and_tilt(points), (left + right) / 2
            points[..., 0] = middle + wrapped(points[..., 0] - middle)
        return (points - (left, top)) / (right - left, bottom - top)

    return placed(target), [(placed(points), colour) for points, colour in outlines]


def _along(corners: np.ndarray) -> Doubles:
    """Points along the sides of a polygon."""
    shares = np.arange(EDGE_POINTS)[:, None] / EDGE_POINTS
    sides = np.roll(corners, -1, axis=0) - corners
    return (corners[:, None] + shares * sides[:, None]).reshape(-1, corners.shape[1])


def _map_panel(
    layer: np.ndarray,
    marks: tuple[Doubles, list[tuple[Doubles, tuple[int, ...]]]],
    size: tuple[int, int],
) -> Picture:
    levels = cv2.resize((layer * 255).astype(np.uint8), size, interpolation=cv2.INTER_LINEAR)
    panel = cv2.applyColorMap(levels, _colours())
    target, outlines = marks
    for points, colour in outlines:
        sides = np.stack([points, np.roll(points, -1, axis=0)], axis=1)
        if len(points) > 4:  # on a panorama, leave out the sides that cross its seam
            sides = sides[np.abs(sides[:, 0, 0] - sides[:, 1, 0]) < 0.5]
        cv2.polylines(panel, list((sides * size).astype(np.int32)), False, colour, 1, cv2.LINE_AA)
    _ring(panel, target * size, 7)
    return panel


@cache
def _colours() -> Picture:
    ramp = np.arange(256, dtype=np.uint8)[:, None]
    return cv2.cvtColor(cv2.applyColorMap(ramp, cv2.COLORMAP_INFERNO), cv2.COLOR_BGR2RGB)


def _ring(panel: Picture, point: Doubles, radius: int) -> None:
    for colour, thickness in (((0, 0, 0), 2 + radius // 10), (TARGET, 1 + radius // 10)):
        cv2.circle(panel, point.astype(int).tolist(), radius, colour, thickness, cv2.LINE_AA)


def _paste(picture: Picture, panel: Picture, x: int, y: int, title: str) -> None:
    _write(picture, title, x + 2, y)
    picture[y + LINE_PX : y + LINE_PX + len(panel), x : x + panel.shape[1]] = panel


def _write(picture: Picture, text: str, x: int, top: int, colour: tuple[int, ...] = INK) -> None:
    origin = (x, top + LINE_PX - 6)
    (width, _), _ = cv2.getTextSize(text, *FONT, 1)
    cv2.rectangle(picture, (x, top + 2), (x + width, top + LINE_PX - 2), (GROUND,) * 3, -1)
    cv2.putText(picture, text, origin, *FONT, colour, 1, cv2.LINE_AA)
