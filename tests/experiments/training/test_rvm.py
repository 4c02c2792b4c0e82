import cv2
import numpy as np
import pytest
from scipy.special import expit
from sklearn_rvm import EMRVC

from gazeforage.experiments.training import rvm as train_rvm
from gazeforage.perception.arrays import save_arrays
from gazeforage.perception.rvm import patch_log_odds


def test_the_arrays_predict_what_the_library_does(monkeypatch):
    rng = np.random.default_rng(0)
    points = rng.normal(size=(80, 2))
    labels = points[:, 0] * points[:, 1] + rng.normal(0, 0.3, 80) > 0
    machines = []
    monkeypatch.setattr(train_rvm, "EMRVC", lambda **k: machines.append(EMRVC(**k)) or machines[0])
    model = train_rvm.fit_relevance_vectors(points, labels)
    probability = expit(patch_log_odds(points, model))
    np.testing.assert_allclose(probability, machines[0].predict_proba(points)[:, 1], atol=1e-6)
    assert ((probability > 0.5) == labels).mean() > 0.75


def test_repeated_points_train_and_identical_ones_are_refused():
    labels = np.arange(40) % 2 == 0
    points = np.repeat(labels[:, None], 3, axis=1).astype(float)
    model = train_rvm.fit_relevance_vectors(points, labels)
    np.testing.assert_array_equal(patch_log_odds(points, model) > 0, labels)
    with pytest.raises(ValueError, match="pruned every vector"):
        train_rvm.fit_relevance_vectors(np.ones((40, 3)), labels)


def test_training_learns_what_the_boxes_mark(tmp_path, monkeypatch):
    monkeypatch.setattr(train_rvm, "RVM_PATCHES", 100)
    rng = np.random.default_rng(0)
    (tmp_path / "images").mkdir()
    rows = ["image,x1,y1,x2,y2,x3,y3,x4,y4"]
    for number in range(12):
        image = cv2.resize(rng.integers(99, 200, (9, 12, 3), np.uint8), (400, 300))
        x, y = rng.integers(10, 200, 2)
        image[y : y + 40, x : x + 160] = rng.integers(0, 2, (1, 160, 1)) * 255
        cv2.imwrite(str(tmp_path / f"images/{number}.png"), image)
        rows.append(f"{number}.png,{x},{y},{x + 160},{y},{x + 160},{y + 40},{x},{y + 40}")
    (tmp_path / "boxes.csv").write_text("\n".join(rows))
    save_arrays(tmp_path / "rvm.npz", "rvm", train_rvm.train_rvm([tmp_path]))
    assert train_rvm.patch_auc(tmp_path, tmp_path / "rvm.npz") > 0.99


def test_the_shipped_weights_find_real_text(real):
    assert train_rvm.patch_auc(real / "data/icdar2015/val") > 0.93
