"""A sample scene that needs no download and belongs to nobody else: a street, drawn here."""

from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

WIDTH, HEIGHT, PPD = 800, 600, 24.0
OVERSAMPLING = 2
PAVEMENT_Y, KERB_Y = 430, 492
DARK, GLASS, CREAM = "#2B2D38", "#9DB9C6", "#FFF7E6"


class _Pen:
    """Draws in units that are `scale` pixels of the scene, from an origin at (x, y)."""

    def __init__(self, image: Image.Image, x: float = 0, y: float = 0, scale: float = 1) -> None:
        self.image, self.draw = image, ImageDraw.Draw(image, "RGBA")
        self.origin, self.unit = (x * OVERSAMPLING, y * OVERSAMPLING), scale * OVERSAMPLING

    def at(self, x: float, y: float, scale: float = 1) -> "_Pen":
        return _Pen(self.image, x, y, scale)

    def _pixels(self, points: tuple[float, ...]) -> list[float]:
        return [self.origin[place % 2] + self.unit * value for place, value in enumerate(points)]

    def box(self, colour: str, *corners: float, radius: float = 0) -> None:
        self.draw.rounded_rectangle(self._pixels(corners), radius * self.unit, colour)

    def oval(self, colour: str, x: float, y: float, across: float, down: float = 0) -> None:
        down = down or across
        self.draw.ellipse(self._pixels((x - across, y - down, x + across, y + down)), colour)

    def polygon(self, colour: str, *points: float) -> None:
        self.draw.polygon(self._pixels(points), colour)

    def line(self, colour: str, width: float, *points: float) -> None:
        self.draw.line(self._pixels(points), colour, round(width * self.unit), "curve")
        for end in (points[:2], points[-2:]):
            self.oval(colour, end[0], end[1], width / 2)

    def text(self, colour: str, x: float, y: float, size: float, words: str, font: str) -> None:
        import matplotlib

        file = Path(matplotlib.get_data_path(), "fonts", "ttf", f"DejaVu{font}-Bold.ttf")
        face = ImageFont.truetype(file, size * self.unit, layout_engine=ImageFont.Layout.BASIC)
        left, top = self._pixels((x, y))
        self.draw.text((left, top), words, colour, face, "mm")


@cache
def _street() -> Image.Image:
    rows = np.linspace((150, 196, 228), (250, 236, 212), PAVEMENT_Y).astype(np.uint8)
    pen = _Pen(Image.new("RGB", (WIDTH * OVERSAMPLING, HEIGHT * OVERSAMPLING)))
    sky = Image.fromarray(rows[:, None]).resize((pen.image.width, PAVEMENT_Y * OVERSAMPLING))
    pen.image.paste(sky)
    for x, y, scale in ((690, 70, 1.0), (400, 42, 0.6)):
        for part in ((0, 0, 62, 13), (-16, -12, 26, 17), (18, -9, 22, 14)):
            pen.at(x, y, scale).oval("#F4F7F8", *part)
    for left, top, right in ((560, 250, 640), (640, 205, 715), (715, 275, 800)):
        pen.box("#BCC8D2", left, top, right, PAVEMENT_Y)
    pen.box("#CFC6B8", 0, PAVEMENT_Y, WIDTH, KERB_Y)
    pen.box("#ABA498", 0, KERB_Y, WIDTH, KERB_Y + 8)
    pen.box("#73767F", 0, KERB_Y + 8, WIDTH, HEIGHT)
    for x in range(20, WIDTH, 130):
        pen.box("#B9BAB8", x, 572, x + 64, 577)
    _shop(pen.at(0, PAVEMENT_Y), 290, 372, "#C9846B", "#27473F", "BAKERY")
    _shop(pen.at(290, PAVEMENT_Y), 280, 330, "#E6CF9F", "#2F3F66", "BOOKS")
    _tree(pen.at(650, PAVEMENT_Y + 10))
    _stop_sign(pen.at(738, KERB_Y - 8))
    _car(pen.at(520, 566))
    _person(pen.at(130, 560, 1.2), "#8A5A3C", "#231A17", "#E9A23B", long_hair=False)
    _person(pen.at(352, 520, 1.0), "#F0C4A2", "#6B3520", "#2E8B8B", long_hair=True)
    return pen.image.reduce(OVERSAMPLING)


def sample_image() -> NDArray[np.uint8]:
    """A street with shop signs, people and a car: RGB, 800x600, meant for 24 px/deg."""
    return np.array(_street())


def _shop(pen: _Pen, width: int, height: int, wall: str, paint: str, name: str) -> None:
    pen.box(wall, 0, -height, width, 0)
    pen.box("#00000038", 0, -height, width, 12 - height)
    for top in range(34 - height, -250, 78):
        for left in np.linspace(28, width - 70, 3):
            pen.box("#FFFFFF70", left - 4, top - 4, left + 46, top + 56)
            pen.box(GLASS, left, top, left + 42, top + 52)
            pen.line("#E4DCCD", 2, left + 21, top, left + 21, top + 52)
    pen.box(paint, 14, -196, width - 14, 0)
    pen.text(CREAM, width / 2, -173, 26, name, "Serif")
    pen.box("#56707A", 26, -140, width - 100, -28)
    pen.box("#56707A", width - 84, -140, width - 28, -8)
    for shelf in (-78, -38):
        pen.box("#7E8C88", 26, shelf, width - 100, shelf + 4)
        for place, left in enumerate(range(34, width - 122, 26)):
            if name == "BAKERY":
                pen.oval("#B99A6B", left + 9, shelf - 6, 11, 7)
            else:
                cover = ("#A9786F", "#B5AA85", "#7F9C92")[(place + shelf) % 3]
                pen.box(cover, left, shelf - 24, left + 18, shelf)
    for place, left in enumerate(np.linspace(8, width - 8, 13)[:-1]):
        stripe = "#D9CDB8" if place % 2 else wall
        pen.box(stripe, left, -150, left + (width - 16) / 12, -124, radius=4)


def _tree(pen: _Pen) -> None:
    pen.line("#77604C", 11, 0, 0, 0, -140)
    for x, y, radius in ((-32, -150, 42), (32, -156, 44), (0, -200, 48)):
        pen.oval("#6F9A68", x, y, radius)
    for x, y, radius in ((-12, -205, 28), (-38, -160, 24), (22, -168, 24)):
        pen.oval("#7EA873", x, y, radius)


def _stop_sign(pen: _Pen) -> None:
    pen.line("#666A72", 5, 0, 0, 0, -140)
    turns = np.radians(np.arange(8) * 45 + 22.5)
    for colour, radius in (("#FFFFFF", 37), ("#C8302B", 34)):
        pen.polygon(colour, *(np.c_[np.cos(turns), np.sin(turns)] * radius - (0, 160)).ravel())
    pen.text("#FFFFFF", 0, -160, 18, "STOP", "Sans")


def _car(pen: _Pen) -> None:
    body = "#3E78B5"
    pen.oval("#00000040", 105, 0, 118, 7)
    pen.polygon(body, 40, -52, 70, -92, 158, -92, 192, -52)
    pen.box(body, 0, -56, 212, -14, radius=14)
    pen.polygon("#CFE2EA", 54, -56, 75, -85, 111, -85, 111, -56)
    pen.polygon("#CFE2EA", 117, -56, 117, -85, 154, -85, 177, -56)
    pen.line("#2F5E90", 1.5, 114, -54, 114, -19)
    pen.oval("#FFE9A8", 8, -43, 6, 5)
    for x in (45, 168):
        pen.oval(DARK, x, -18, 19)
        pen.oval("#B8BDC4", x, -18, 9)


def _person(pen: _Pen, skin: str, hair: str, coat: str, long_hair: bool) -> None:
    pen.oval("#00000038", 0, 0, 30, 5)
    if long_hair:
        pen.box(hair, -21, -186, 21, -128, radius=17)
    for side in (-1, 1):
        pen.line("#39415A", 15, 9 * side, -75, 11 * side, -10)
        pen.oval(DARK, 13 * side, -3, 11, 5)
        pen.oval(skin, 29 * side, -70, 5, 6)
        pen.line(coat, 11, 19 * side, -128, 27 * side, -102, 29 * side, -79)
    pen.box(coat, -21, -137, 21, -66, radius=9)
    pen.line("#00000030", 1, 0, -130, 0, -68)
    pen.box(skin, -5, -148, 5, -131, radius=4)
    pen.oval(hair, 0, -169, 18.5, 18)
    pen.oval(skin, 0, -161, 15.5, 19)
    pen.polygon(hair, -17, -166, -13, -180, 0, -184, 13, -180, 17, -166, 9, -174, -4, -175)
    for side in (-1, 1):
        pen.oval("#FFFFFF", 6.3 * side, -163, 3.6, 2.2)
        pen.oval("#261C18", 6.3 * side, -163, 1.9, 2)
        pen.line(hair, 1.2, 3 * side, -168, 7 * side, -169, 10.5 * side, -167.5)
    pen.line("#00000045", 1, 0, -161, -1.6, -155.5, 1, -155)
    pen.polygon("#8E3B36", -6, -151.5, 6, -151.5, 3, -147.3, -3, -147.3)
    pen.polygon("#FFFFFF", -4.5, -151, 4.5, -151, 3, -149.4, -3, -149.4)
