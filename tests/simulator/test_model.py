import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import gazeforage as gf

# A file as the first format version wrote it. It must load in every later release.
VERSION_1 = {
    "format": "gazeforage-model",
    "version": 1,
    "name": "lab",
    "description": "fitted",
    "sources": {"saliency": ["resemblance"]},
    "parameters": {"flight_alpha": 1.4, "fly.saliency@first": 0.5, "all.duration": 5.3},
    "observers": [{"all.length": 0.1}, {"all.length": -0.1}],
    "duration_quantiles": [-0.5, 0.0, 0.7],
}
IMAGE = np.random.default_rng(0).integers(0, 256, (30, 40, 3), np.uint8)
ANYTHING = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(
            st.sampled_from(["value", "all.value", "pause_ms", "?"]), inner, max_size=2
        )
    ),
    max_leaves=4,
)


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("models") / "lab.model"


def test_version_1_opens_whole(path):
    path.write_text(json.dumps(VERSION_1))
    assert gf.load_model(path).to_dict().items() >= (VERSION_1 | {"version": 3}).items()


def test_a_saved_model_gives_the_same_scanpaths(path):
    model = gf.load_model("human").with_parameters({"flight_alpha": 1.7})
    model.save(path)
    first, second, shipped = (
        gf.Scene(IMAGE, m).sample().to_frame() for m in (model, path, "human")
    )
    assert first.equals(second)
    assert not first.equals(shipped)


def test_the_constants_of_a_group_are_changed_by_name_and_saved(path):
    changes = {
        "exploration.glance_ms": 80,
        "exploration.stop_s": 1,
        "examination.fovea_radius_deg": 2,
    }
    gf.load_model("text").with_parameters(changes).save(path, force=True)
    model = gf.load_model(path)
    assert (model.exploration.glance_ms, model.exploration.stop_s) == (80, 1)
    assert model.examination.fovea_radius_deg == 2
    with pytest.raises(ValueError, match="exploration has new_view_worth"):
        model.with_parameters({"exploration.glance": 80})
    with pytest.raises(ValueError, match="reaction_s must be between"):
        model.with_parameters({"watching.reaction_s": -1})


def test_without_switches_off_terms_and_contexts():
    names = gf.load_model("human").without("inhibition", "@first").walk.values
    assert {"inhibition_time_s", "all.inhibition_value"} <= set(names)
    assert not any(name.endswith((".inhibition", "@first")) for name in names)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"version": 4}, "upgrade gazeforage"),
        ({"format": "other"}, "not a gazeforage model"),
        ({"parameters": {"flight_alpha": 3}}, "flight_alpha must be between"),
        ({"parameters": {"all.colour": 1}}, "unknown parameter 'all.colour'"),
        ({"sources": {"value": ["foveated_resemblance"]}}, "value cannot come from"),
        ({"observers": []}, "kind of observer"),
    ],
)
def test_a_wrong_file_is_named_with_its_fault(path, change, message):
    path.write_text(json.dumps(VERSION_1 | change))
    with pytest.raises(ValueError, match=f"lab.model.*{message}"):
        gf.load_model(path)


@given(st.binary(max_size=20), st.integers(0, 200))
def test_damaged_bytes_are_a_clear_error(path, noise, length):
    path.write_bytes(json.dumps(VERSION_1).encode()[:length] + noise)
    with pytest.raises(ValueError, match=r"lab\.model"):
        gf.load_model(path)


@settings(max_examples=300)
@given(st.sampled_from(list(VERSION_1)), ANYTHING)
def test_any_entry_either_runs_or_is_refused(path, key, value):
    path.write_text(json.dumps(VERSION_1 | {key: value}))
    try:
        model = gf.load_model(path)
    except ValueError as error:
        assert "lab.model" in str(error)
    else:
        table = gf.Scene(IMAGE, model).sample(2, fixations=3).to_frame()
        assert np.isfinite(table[["x", "y", "duration_ms"]]).all(axis=None)
