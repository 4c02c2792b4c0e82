import pytest

from gazeforage.evaluation import ReadOptions, read_recordings


@pytest.fixture
def read(tmp_path):
    """Writes a file and reads it, checking that every row is accounted for."""

    def write_and_read(text, name="p1.csv", geometry=None, images=None, **options):
        (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        dataset = read_recordings(tmp_path / name, geometry, ReadOptions(**options), images=images)
        left_out = dataset.dropped.total() + dataset.account.other_rows.total()
        assert dataset.account.rows == len(dataset.fixations) + left_out
        return dataset

    return write_and_read


@pytest.fixture(scope="session")
def rows():
    """Some columns of a set's fixations, as lists."""

    def of(dataset, columns="index x y onset_ms duration_ms"):
        return dataset.fixations[columns.split()].round(3).to_numpy().tolist()

    return of
