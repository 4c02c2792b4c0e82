import numpy as np
import pytest

torch = pytest.importorskip("torch")
pytest.importorskip("transformers")

from gazeforage.experiments.training.network import crops, teacher  # noqa: E402
from gazeforage.experiments.training.network.architecture import HalvingDepthwise  # noqa: E402
from gazeforage.experiments.training.network.examples import Example  # noqa: E402
from gazeforage.experiments.training.network.labs import Labs  # noqa: E402
from gazeforage.experiments.training.network.rendered_text import add_sign  # noqa: E402

NO_BIAS = Labs().requires_grad_(False)


def example(**known):
    """A white patch on black, which the teacher too points at."""
    image, maps = np.zeros((600, 800, 3), np.uint8), np.full((75, 100, 6), -20, np.float32)
    image[280:320, 416:496], maps[35:40, 52:62] = 255, 5
    features = np.zeros((25, 33, teacher.FEATURE_COMPONENTS), np.float16)
    return Example(
        "osie", "patch", image, 24, teacher_maps=maps, teacher_features=features, **known
    )


def middle(values, stride=1):
    y, x = (np.indices(values.shape) + 0.5) * stride
    return np.average(x, weights=values), np.average(y, weights=values)


@pytest.mark.parametrize("seed", range(6))
def test_targets_move_with_the_augmented_image(seed):
    rng = np.random.default_rng(seed)
    looked_at = example(fixations=np.array([[456.0, 300, 1]] * 20))
    crop = crops.gaze_crop(looked_at, (384, 320), rng, NO_BIAS)
    patch = middle(crop.image[..., 1] > 100)
    assert middle(crop.targets[..., 1], 4) == pytest.approx(patch, abs=1.5)
    boxed = example(words=np.array([[416.0, 280, 496, 280, 496, 320, 416, 320, 1]]))
    crop = crops.text_crop(boxed, (384, 320), rng, NO_BIAS)
    word = middle(crop.image[..., 1] > 100)
    assert middle(crop.targets[..., crops.TEXT], 4) == pytest.approx(word, abs=1.5)


def test_a_rendered_sign_says_where_its_words_are():
    image = np.full((900, 2400, 3), 128, np.uint8)
    words = add_sign(image, np.random.default_rng(1))
    y, x = np.nonzero((image != 128).any(2))
    centres = words[:, :8].reshape(-1, 4, 2).mean(1)
    assert ((centres > (x.min(), y.min())) & (centres < (x.max(), y.max()))).all()


@pytest.mark.parametrize("side", [3, 5])
def test_the_quick_backward_pass_equals_pytorchs(side):
    torch.manual_seed(0)
    x, weight = torch.randn(2, 4, 8, 6, requires_grad=True), torch.randn(4, 1, side, side)
    outputs = (
        HalvingDepthwise.apply(x, weight, None),
        torch.conv2d(x, weight, None, 2, side // 2, 1, 4),
    )
    torch.testing.assert_close(*(torch.autograd.grad(y.square().sum(), x) for y in outputs))


def test_a_flat_map_gains_no_bits_and_half_the_image_gains_one():
    seen = example(fixations=np.array([[100.0, 300, 0], [300, 20, 1]]))
    maps = torch.zeros(6, 6, 8)
    assert float(NO_BIAS.bits(maps, seen)) == pytest.approx(0, abs=1e-5)
    maps[..., 4:] = -50
    assert float(NO_BIAS.bits(maps, seen)) == pytest.approx(1, abs=1e-5)


def test_a_labs_sharpness_is_a_power_on_the_first_labs_map():
    labs, maps = Labs().requires_grad_(False), torch.zeros(6, 6, 8)
    labs.log_sharpness[:] = torch.tensor([[0.3], [0.3 + np.log(2)], [0.0]])
    maps[..., :4] = np.log(3)
    left = example(fixations=np.array([[100.0, 300, 0]]))
    assert float(labs.bits(maps, left)) == pytest.approx(np.log2(2 * 3 / 4), abs=1e-5)
    left.dataset = "mit1003"
    assert float(labs.bits(maps, left)) == pytest.approx(np.log2(2 * 9 / 10), abs=1e-5)
