import cv2
import numpy as np

from gazeforage.experiments.training.gist import prior_bits, train_gist


def test_the_prior_learns_to_follow_the_image(tmp_path):
    rng = np.random.default_rng(0)
    for part in ("train", "val"):
        (tmp_path / part / "images").mkdir(parents=True)
        images = ["image,width,height,pixels_per_degree"]
        fixations = ["image,observer,index,x,y,duration_ms"]
        for number in range(16):
            x, y = [(30, 30), (130, 90)][number % 2]
            image = np.full((120, 160), 128, np.uint8)
            image[y - 20 : y + 20, x - 20 : x + 20] = rng.integers(0, 256, (40, 40))
            cv2.imwrite(str(tmp_path / part / f"images/{number}.png"), image)
            images.append(f"{number}.png,160,120,5")
            points = rng.normal((x, y), 6, (20, 2))
            fixations += [f"{number}.png,1,{i},{a},{b},200" for i, (a, b) in enumerate(points, 1)]
        (tmp_path / part / "images.csv").write_text("\n".join(images))
        (tmp_path / part / "fixations.csv").write_text("\n".join(fixations))
    seeing, blind = prior_bits(tmp_path / "val", train_gist([tmp_path / "train"]))
    assert 0.6 < seeing - blind <= 1  # which of two places: one bit at most
