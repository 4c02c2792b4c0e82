import numpy as np
import pandas as pd
import pytest

from gazeforage.evaluation import compare, read_dataset

REGIONS = pd.DataFrame(
    [
        ("face", 0, 0, 100, 100),
        ("eye", 0, 0, 20, 20),
        ("sign", 100, 0, 200, 100),
        ("sky", 0, 200, 9, 209),
    ],
    columns=["region", "left", "top", "right", "bottom"],
)
# After the onset: elsewhere, face, eye, sign (on its edge), a blink, face, elsewhere.
PATH = pd.DataFrame(
    {
        "index": [0, 1, 2, 3, 4, 6, 7],
        "x": [50, 300, 50, 10, 100, 60, 300],
        "y": [50, 200, 50, 10, 50, 60, 200],
        "onset_ms": [0, 200, 330, 560, 890, 1500, 2030],
        "duration_ms": [170, 100, 200, 300, 400, 500, 600],
    }
).assign(image="a.png", observer=1, width=400, height=300, pixels_per_degree=12)


def by_region(result, name="people"):
    table = result.tables()["regions_by_trial"]
    return table[table["set"] == name].set_index("region")


def test_each_measure_of_a_known_scanpath():
    result = compare([], PATH, regions=REGIONS)
    columns = ["fixation_share", "dwell_ms", "first_fixation_ms", "fixations_before", "revisits"]
    expected = {
        "face": [3 / 6, 1000, 330, 1, 1],
        "eye": [1 / 6, 300, 560, 2, 0],
        "sign": [1 / 6, 400, 890, 3, 0],
        "sky": [0, 0, np.nan, np.nan, 0],
    }
    found = by_region(result)
    np.testing.assert_allclose(found.loc[list(expected), columns], list(expected.values()))
    assert found["area_share"]["face"] == pytest.approx(1 / 12, rel=0.03)
    moves = {(m["source"], m["target"]): m["share"] for m in result["transitions"]}
    assert moves == {
        ("elsewhere", "face"): 1,
        ("face", "eye"): 0.5,
        ("eye", "sign"): 1,
        ("face", "elsewhere"): 0.5,
    }


def test_all_sets_share_one_clock():
    result = compare(PATH, PATH.drop(columns="onset_ms"), regions=REGIONS)
    for name in ("simulated", "people"):
        assert by_region(result, name)["first_fixation_ms"]["sign"] == 100 + 200 + 300
    assert "sum of the earlier durations" in result["methods"]


def test_a_set_that_avoids_a_region_differs_from_the_recordings(scanpaths, dataset_folder):
    people = scanpaths()
    spots = people.groupby("image", as_index=False)[["x", "y"]].mean()[:5].assign(radius=35)
    result = compare(
        {"same": scanpaths(1), "wide": scanpaths(1, spread=90)}, dataset_folder, regions=spots
    )
    shares = result.tables()["regions"].query("measure == 'fixation_share'").set_index("set")
    assert shares["value"]["people"] == pytest.approx(1 - np.exp(-(35**2) / 2 / 30**2), abs=0.06)
    assert shares["difference_high"]["wide"] < 0
    assert shares["difference_low"]["same"] < 0 < shares["difference_high"]["same"]
    reached = result.tables()["regions"].query("measure == 'fixated' and set == 'people'").iloc[0]
    assert reached["low"] < 0.95 < reached["value"]
    assert "region: on 5 images" in str(result)
    with pytest.raises(ValueError, match="--unpaired"):
        compare(scanpaths(1), dataset_folder, regions=spots, unpaired=True, ppd=12)


def test_text_draws_the_published_share_of_osies_fixations(real):
    people = read_dataset(folder := real / "data/osie/val")
    visits = compare([], people, regions=folder / "text").tables()["regions_by_trial"]
    counts = people.fixations.groupby(["image", "observer"]).size().rename("count")
    visits = visits.join(counts, on=["image", "observer"])
    assert 0.04 < (visits["fixation_share"] * visits["count"]).sum() / counts.sum() < 0.12
