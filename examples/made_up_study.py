"""Write the files of the made-up study in docs/study.md: pictures, EyeLink exports and regions.

The observers are simulated. Patients feed on one object more often, and fixate for longer.
"""

from pathlib import Path

import numpy as np
from PIL import Image

import gazeforage as gf

SCREEN, PICTURE, PPD = np.array([1024, 768]), np.array([600, 450]), 24
LEVY = gf.load_model("levy")
GROUPS = {
    "controls": (10, LEVY),
    "patients": (9, LEVY.with_parameters({"all.to_feed": 1.0, "all.duration": np.log(280)})),
}
STREET_BOXES = [
    ("sign", 70, 236, 220, 280),
    ("sign", 362, 236, 496, 280),
    ("sign", 704, 288, 774, 358),
    ("face", 100, 330, 160, 394),
    ("face", 324, 328, 380, 384),
]


def write_pictures_and_regions() -> list[Path]:
    """The pictures are parts of one street."""
    street, pictures = gf.sample_image(), list[Path]()
    regions = ["image,region,left,top,right,bottom"]
    for x, y in ((x, y) for x in (0, 50, 100, 150, 200) for y in (60, 150)):
        pictures.append(path := Path(f"pictures/street{len(pictures)}.png"))
        Image.fromarray(street[y : y + PICTURE[1], x : x + PICTURE[0]]).save(path)
        regions += [
            f"{path.name},{name},{left - x},{top - y},{right - x},{bottom - y}"
            for name, left, top, right, bottom in STREET_BOXES
            if x < right and left < x + PICTURE[0]
        ]
    Path("regions.csv").write_text("\n".join(regions))
    return pictures


def trial(scene: gf.Scene, observer: int, group: str, onset: int) -> list[str]:
    """The tracker's lines for a view from a cross on the left or the right, for 3 to 6 seconds."""
    seconds, start = rng.uniform(3, 6), PICTURE * (rng.choice([0.15, 0.85]), 0.5)
    everyone = scene.sample(observer, duration=seconds, start=start, seed=list(GROUPS).index(group))
    fixations = everyone.to_frame().query(f"observer == {observer}")
    on_screen = fixations[["x", "y"]].to_numpy() + (SCREEN - PICTURE) / 2
    times = fixations[["onset_ms", "duration_ms"]].to_numpy().round().astype(int)
    offset = onset + round(1000 * seconds)
    return [
        f"MSG {onset - 50} TRIALID {onset}",
        f"START {onset - 40} LEFT EVENTS",
        f"MSG {onset} !V IMGLOAD CENTER {scene.name}",
        *(
            f"EFIX L {onset + begins} {onset + begins + lasts} {lasts} {x:.1f} {y:.1f} 900"
            for (begins, lasts), (x, y) in zip(times, on_screen, strict=True)
        ),
        f"MSG {offset} stimulus_off",
        f"END {offset + 40} EVENTS",
        f"MSG {offset + 50} !V TRIAL_VAR group {group}",
    ]


rng = np.random.default_rng(0)
for folder in ("pictures", "exports"):
    Path(folder).mkdir(exist_ok=True)
pictures = write_pictures_and_regions()
for group, (observers, model) in GROUPS.items():
    scenes = [gf.Scene(picture, model, PPD) for picture in pictures]
    for observer in range(1, observers + 1):
        lines = ["** CONVERTED FROM made-up.edf", "MSG 0 DISPLAY_COORDS 0 0 1023 767"]
        for number, scene in enumerate(scenes, 1):
            lines += trial(scene, observer, group, onset=10_000 * number)
        Path(f"exports/{group[0]}{observer:02}.asc").write_text("\n".join(lines))
