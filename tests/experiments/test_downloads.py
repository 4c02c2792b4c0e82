import hashlib
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import numpy as np
import pytest
from PIL import Image
from scipy.io import savemat

from gazeforage.evaluation import read_dataset
from gazeforage.experiments.downloads import PublicSet, fetch, import_copy, public_set


class Handler(SimpleHTTPRequestHandler):
    def copyfile(self, source, output):
        self.server.asked.append(self.path)
        output.write(source.read(50 if self.path in self.server.cut_short else -1))

    def log_message(self, *arguments):
        pass


@pytest.fixture
def published(tmp_path, monkeypatch):
    """A set of two images on a local server."""
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    root = tmp_path / "repository" / "data"
    for folder in ("eye", "stimuli"):
        (root / folder).mkdir(parents=True)
    subjects = np.array([{"fix_x": [11, 21], "fix_y": [5, 6], "fix_duration": [200, 300]}], object)
    entries = [{"img": name, "subjects": subjects} for name in ("a.jpg", "b c.jpg")]
    savemat(root / "eye/fixations.mat", {"fixations": np.array(entries, object)})
    for entry in entries:
        Image.effect_noise((40, 30), 50).save(root / "stimuli" / entry["img"])
    checksum = hashlib.sha256((root / "eye/fixations.mat").read_bytes()).hexdigest()
    with HTTPServer(("127.0.0.1", 0), partial(Handler, directory=root)) as server:
        server.asked, server.cut_short = [], []
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield PublicSet(f"http://127.0.0.1:{server.server_port}/", checksum, 24, ""), root, server
        server.shutdown()


def test_a_cut_download_fails_and_then_resumes(published, tmp_path):
    source, _, server = published
    server.cut_short = ["/stimuli/b%20c.jpg"]
    with pytest.raises(OSError, match=r"b c\.jpg.*again"):
        fetch(source, tmp_path / "set")
    assert not (tmp_path / "set").exists()
    server.asked, server.cut_short = [], []
    fetch(source, tmp_path / "set")
    assert server.asked == ["/stimuli/b%20c.jpg"]
    dataset = read_dataset(tmp_path / "set")
    assert dataset.images.loc["b c.jpg"].tolist() == [40, 30, 24]
    assert list(dataset.fixations["x"]) == [10, 20, 10, 20]
    assert sorted(path.name for path in tmp_path.iterdir()) == ["repository", "set"]


def test_changed_files_are_refused(published, tmp_path):
    source, root, _ = published
    picture = root / "stimuli/a.jpg"
    picture.write_bytes(picture.read_bytes()[:-300])
    with pytest.raises(OSError, match=r"a\.jpg arrived damaged"):
        fetch(source, tmp_path / "one")
    (root / "eye/fixations.mat").write_bytes(b"other")
    with pytest.raises(OSError, match="SHA256"):
        fetch(source, tmp_path / "two")
    with pytest.raises(ValueError, match="not the published file"):
        import_copy(source, root, tmp_path / "three")


def test_a_local_copy_must_be_whole(published, tmp_path):
    source, root, server = published
    assert len(import_copy(source, root.parent, tmp_path / "set").images) == 2
    assert not server.asked
    (tmp_path / "set/images.csv").write_text("edited")
    with pytest.raises(FileExistsError, match="--force"):
        import_copy(source, root, tmp_path / "set")
    assert len(import_copy(source, root, tmp_path / "set", force=True).images) == 2
    (root / "stimuli/a.jpg").unlink()
    with pytest.raises(FileNotFoundError, match="lacks the images"):
        import_copy(source, root, tmp_path / "other")


def test_an_unknown_set_lists_the_known_ones():
    with pytest.raises(ValueError, match="osie or mit1003"):
        public_set("coco")
