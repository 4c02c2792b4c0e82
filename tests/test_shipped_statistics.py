"""The shipped models behave alike on every version of the libraries beneath them.

The figures are the models' own, so they change when a model is refitted. Their tolerance allows
for sampling, since rounding on another machine can send a scanpath elsewhere.
"""

import numpy as np
import pytest

import gazeforage as gf
from gazeforage.perception.video import VideoWriter

PPD = 24
TOLERANCE = 0.08
# Mean x and y, their deviations (pixels), the median saccade (degrees) and fixation (ms).
ON_THE_STREET = {
    "human": (340, 310, 193, 69, 3.99, 178),
    "levy": (337, 314, 198, 81.2, 4.65, 188),
    "paper": (322, 314, 179, 100, 4.37, 187),
    "text": (370, 244, 204, 72.3, 11.6, 222),
}
ON_THE_VIDEO = (180, 173, 76, 48, 3.2, 230)


def statistics(table, ppd):
    steps = table.groupby("observer")[["x", "y"]].diff().dropna()
    later = table[table["index"] > 0]
    return (
        *later[["x", "y"]].mean().tolist(),
        *later[["x", "y"]].std().tolist(),
        float(np.median(np.hypot(steps["x"], steps["y"])) / ppd),
        float(later["duration_ms"].median()),
    )


@pytest.mark.parametrize("model", ON_THE_STREET)
def test_on_the_sample_scene(model):
    observers = 100 if model == "paper" else 1000  # it foveates anew at each fixation
    paths = gf.simulate(gf.sample_image(), model=model, observers=observers, ppd=PPD, seed=0)
    assert statistics(paths.to_frame(), PPD) == pytest.approx(ON_THE_STREET[model], rel=TOLERANCE)


def test_on_a_video_of_a_ball_that_rolls_down_the_street(tmp_path):
    y, x = np.indices((300, 400))
    with VideoWriter(path := tmp_path / "street.mp4") as writer:
        for number in range(45):
            frame = gf.sample_image()[::2, ::2].copy()
            frame[np.hypot(x - 40 - 7 * number, y - 270) < 14] = (250, 220, 0)
            writer.write(frame, number / 15)
    table = gf.simulate_video(path, observers=800, ppd=PPD / 2, seed=0).to_frame()
    assert statistics(table, PPD / 2) == pytest.approx(ON_THE_VIDEO, rel=TOLERANCE)
