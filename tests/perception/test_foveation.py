import numpy as np
import pytest

from gazeforage.perception.foveation import foveate, pyramid
from gazeforage.perception.images import resize

NOISE = np.random.default_rng(0).integers(0, 256, (384, 512, 3), np.uint8)


def test_the_focus_is_sharp_and_blur_grows_with_distance():
    view = foveate(pyramid(NOISE), (0.25, 0.75))
    rows, columns = np.indices(NOISE.shape[:2]) + 0.5
    radii = np.hypot(columns - 128, rows - 288) / (384 / 8)
    np.testing.assert_array_equal(view[radii <= 1], NOISE[radii <= 1])
    contrast = [view[np.ceil(radii) == ring].std() for ring in range(1, 6)]
    assert (np.diff(contrast) < -1).all()


def test_foveating_leaves_the_pyramid_alone():
    levels = pyramid(NOISE)
    before = [level.copy() for level in levels]
    foveate(levels, (0.1, 0.9))
    assert all(map(np.array_equal, levels, before))


def test_resolution_does_not_matter():
    seed = NOISE[:12, :16]
    small, large = (foveate(pyramid(resize(seed, 4 * n, 3 * n)), (0.3, 0.6)) for n in (200, 700))
    assert np.abs(small.astype(int) - large).mean() < 1


@pytest.mark.parametrize("shape", [(1, 1), (30, 40), (200, 3000), (3000, 2)])
@pytest.mark.parametrize("gaze", [(0, 0), (1, 1), (-3, 7)])
def test_a_blank_image_stays_blank(shape, gaze):
    levels = pyramid(np.full((*shape, 3), 77, np.uint8))
    view = foveate(levels, gaze)
    assert len(levels) == 4 and view.shape == levels[0].shape and (view == 77).all()


def test_a_lost_gaze_is_refused():
    with pytest.raises(ValueError, match="finite"):
        foveate(pyramid(NOISE), (np.nan, 0.5))
