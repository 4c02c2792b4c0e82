import numpy as np
import pytest

from gazeforage.perception.arrays import load_arrays, save_arrays


def test_round_trip_and_wrong_kind(tmp_path):
    save_arrays(tmp_path / "w.npz", "gist", {"a": np.arange(3)})
    assert load_arrays(tmp_path / "w.npz", "gist")["a"].tolist() == [0, 1, 2]
    with pytest.raises(ValueError, match="not a file of rvm weights"):
        load_arrays(tmp_path / "w.npz", "rvm")


def test_other_files_are_refused(tmp_path):
    np.savez(tmp_path / "newer.npz", kind="gist", version=2)
    np.savez(tmp_path / "pickled.npz", kind="gist", version=1, a=np.array([{}]))
    (tmp_path / "text.npz").write_text("hello")
    for name, cause in [("newer", "version 2"), ("pickled", "not a file"), ("text", "not a file")]:
        with pytest.raises(ValueError, match=cause):
            load_arrays(tmp_path / f"{name}.npz", "gist")
