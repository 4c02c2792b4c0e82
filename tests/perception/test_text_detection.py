import hashlib
import http.server
import threading
from functools import partial

import cv2
import numpy as np
import pytest

from gazeforage.perception.text import extremal_regions, stroke_width
from gazeforage.perception.text.boxes import box_mask
from gazeforage.perception.text_detection import text_detector


def sign(ink, paper, angle=0):
    text = np.zeros((480, 640), np.uint8)
    cv2.putText(text, "MARKET 24", (220, 150), cv2.FONT_HERSHEY_SIMPLEX, 1.8, 255, 4)
    text = cv2.warpAffine(text, cv2.getRotationMatrix2D((380, 130), angle, 1), (640, 480))
    share = cv2.GaussianBlur(text, (0, 0), 0.8)[..., None] / 255
    image = np.uint8(share * ink + (1 - share) * paper)
    cv2.circle(image, (150, 350), 60, ink, -1)
    return image, text > 127


def assert_finds_only_the_text(detector, image, text):
    found = detector(image)
    covered = box_mask(found.corners, image.shape)
    assert covered[text].mean() > 0.8 and not covered[260:].any()
    assert ((found.scores > 0) & (found.scores <= 1)).all()


@pytest.mark.parametrize("angle", [0, 10])
@pytest.mark.parametrize("colours", [((20, 20, 60), (230, 220, 200)), ((250, 250, 90), (90, 0, 0))])
def test_swt_finds_dark_and_bright_text(colours, angle):
    assert_finds_only_the_text(text_detector("swt"), *sign(*colours, angle))


def test_extremal_regions_find_text(real):
    detector = text_detector("er", real / "models")
    assert_finds_only_the_text(detector, *sign((20, 20, 60), (230, 220, 200)))
    for shape in [(1, 1), (30, 40), (200, 3000)]:
        assert len(detector(np.zeros((*shape, 3), np.uint8))) == 0


@pytest.mark.parametrize("shape", [(1, 1), (30, 40), (200, 3000), (3000, 2)])
def test_swt_finds_nothing_in_a_blank_image(shape):
    assert text_detector("swt")(np.zeros((*shape, 3), np.uint8)).corners.shape == (0, 4, 2)


@pytest.mark.parametrize("width", [4, 9, 20])
def test_a_ring_has_its_own_stroke_width(width):
    radius = np.hypot(*(np.indices((140, 140)) - 70))
    ring = (radius >= 30) & (radius < 30 + width)
    grey = np.where(ring, 30, 220).astype(np.uint8)
    dark, bright = stroke_width.stroke_widths(grey)
    (letter,) = stroke_width.components(dark, np.dstack([grey] * 3), 20)
    assert letter[stroke_width.STROKE] == pytest.approx(width, abs=1)
    assert (dark[ring] > 0).mean() > 0.9 and not bright.any()


def test_unknown_detectors_and_altered_classifiers_are_refused(tmp_path):
    with pytest.raises(ValueError, match="network, swt, er"):
        text_detector("ocr")
    for name in extremal_regions.CHECKSUMS:
        (tmp_path / name).write_text("<opencv_storage/>")
    with pytest.raises(ValueError, match=r"NM1\.xml is missing or altered"):
        text_detector("er", tmp_path)


def test_downloads_are_checked(tmp_path, monkeypatch):
    (tmp_path / "a.xml").write_bytes(b"whole")
    handler = partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        monkeypatch.delenv(extremal_regions.FOLDER_VARIABLE, raising=False)
        monkeypatch.setattr(extremal_regions, "URL", f"http://127.0.0.1:{server.server_port}/")
        monkeypatch.setattr(extremal_regions.pooch, "os_cache", lambda name: tmp_path / name)
        checksums = {"a.xml": hashlib.sha256(b"whole").hexdigest()}
        monkeypatch.setattr(extremal_regions, "CHECKSUMS", checksums)
        (file,) = extremal_regions.classifier_files()
        assert file.read_bytes() == b"whole"
        file.unlink()
        (tmp_path / "a.xml").write_bytes(b"who")
        with pytest.raises(OSError, match="--classifiers"):
            extremal_regions.classifier_files()
        assert not file.exists()
        server.shutdown()
