"""360-degree pictures. The models need no network: they follow a map that the test gives."""

import cv2
import numpy as np
import pytest
from scipy import stats

import gazeforage as gf
from gazeforage import equirectangular
from gazeforage.camera.joints import direction
from gazeforage.guidance.parameters import WalkParameters

GREY = np.full((180, 360, 3), 128, np.uint8)
RAYS = direction(
    *np.moveaxis(equirectangular.to_angles(np.indices((360, 180)).T + 0.5, (360, 180)), -1, 0)
)


def model(**values):
    return gf.Model(
        "plain",
        walk=WalkParameters(
            {k.replace("_", ".", 1) if k.startswith("all") else k: v for k, v in values.items()}
        ),
    )


FEEDER = model(all_to_feed=30, feed_scale_deg=6)
SEEKER = model(all_to_feed=-30, all_value=3, flight_scale_deg=1e5)


def simulate(walker, **options):
    return gf.simulate(GREY, walker, projection="equirectangular", **options).to_frame()


def rays_of(table):
    return direction(table["longitude"].to_numpy(), table["latitude"].to_numpy())


def degrees_between(first, second):
    return np.degrees(np.arccos((first * second).sum(axis=-1).clip(-1, 1)))


def cap(longitude, latitude, radius_deg):
    return degrees_between(RAYS, direction(longitude, latitude)) < radius_deg


@pytest.mark.parametrize("start", [(180, 90), (359.5, 80), (40, 0.2), (300, 174)])
def test_saccades_are_as_long_at_the_seam_and_the_poles_as_anywhere(start):
    table = simulate(FEEDER, observers=60, fixations=1, start=start)
    assert table.loc[0, ["longitude", "latitude"]].tolist() == pytest.approx(
        [start[0] - 180, 90 - start[1]]
    )
    rays = rays_of(table)
    assert (
        stats.kstest(degrees_between(rays[::2], rays[1::2]), stats.rayleigh(0, 6).cdf).pvalue
        > 0.005
    )


def test_a_blank_sphere_is_covered_by_area_and_not_by_pixels():
    table = simulate(model(all_to_feed=-30, flight_scale_deg=1e5), observers=1, fixations=500)
    assert (table["latitude"].abs() > 60).mean() == pytest.approx(1 - np.sin(np.pi / 3), abs=0.06)


@pytest.mark.parametrize(("place", "start"), [((180, 10), (330, 90)), ((0, 90), (20, 35))])
def test_a_thing_on_the_seam_or_the_pole_is_one_thing(place, start):
    table = simulate(SEEKER, observers=2, fixations=25, start=start, value=cap(*place, 6))
    looks = table[table["index"] > 0]
    assert degrees_between(rays_of(looks), direction(*place)).max() < 7.5
    assert 0.25 < (looks["longitude"] > 0).mean() < 0.75


def test_momentum_carries_the_gaze_round_a_great_circle_through_the_pole():
    north = cap(0, 0, 360) & (np.abs(RAYS[..., 0]) < 0.06)  # a band along the meridians 0 and 180
    runner = model(all_to_feed=30, feed_scale_deg=9, all_length=4, all_momentum=30)
    table = simulate(runner, observers=1, fixations=30, priority=north)
    rays = rays_of(table)
    turned = np.diff(np.unwrap(np.arctan2(rays[:, 1], rays[:, 2])))
    assert abs(turned.sum()) > 2 * np.pi and len(set(np.sign(turned))) == 1


def test_depletion_stays_on_the_sphere_while_the_view_turns():
    places = [(170, 75), (-60, 80), (60, 72), (-170, 62)]
    value = np.any([cap(*place, 2) for place in places], axis=0)
    walker = SEEKER.with_parameters(
        {"all.inhibition": -60, "inhibition_time_s": 60, "inhibition_radius_deg": 4}
    )
    table = simulate(walker, observers=5, fixations=4, start=(180, 1), value=value)
    rays = rays_of(table[table["index"] > 0]).reshape(5, 4, 1, 3)
    visits = (degrees_between(rays, direction(*np.transpose(places))) < 4).sum(axis=1)
    assert (visits == 1).all()


def test_zeros_of_a_priority_forbid_however_far_the_rest_is():
    allowed = cap(-175, -40, 5)
    looks = simulate(FEEDER, observers=2, fixations=15, priority=allowed).query("index > 0")
    assert allowed[looks["y"].astype(int), looks["x"].astype(int)].all()


def test_a_picture_is_perceived_across_its_seam(monkeypatch):
    monkeypatch.setitem(gf.sources.SOURCES, "red", lambda seen: (seen.image[..., 0] > 200) + 1e-5)
    picture = GREY.copy()
    picture[cap(180, -55, 4)] = (255, 0, 0)
    seeker = gf.Model("red", {"value": ("red",)}, SEEKER.walk)
    paths = gf.simulate(
        picture, seeker, observers=1, fixations=20, start=(340, 120), projection="equirectangular"
    )
    assert degrees_between(rays_of(paths.to_frame()[1:]), direction(180, -55)).max() < 5.5
    heat = paths.heat_map(sigma_deg=3)
    assert (
        heat[:, 0].sum() == pytest.approx(heat[:, -1].sum(), rel=0.15) and heat[:, 0].sum() > 0.01
    )


def test_the_table_is_stored_and_read_back(tmp_path):
    cv2.imwrite(str(picture := tmp_path / "room.png"), GREY)
    gf.simulate_to_file(
        picture, tmp_path / "gaze.csv", FEEDER, projection="equirectangular", observers=2, jobs=1
    )
    again = gf.simulate(picture, FEEDER, projection="equirectangular", observers=2)
    stored = gf.read_scanpaths(tmp_path / "gaze.csv")
    assert (
        stored.to_frame().equals(again.to_frame())
        and stored.record["projection"] == "equirectangular"
    )
    assert "longitude,latitude" in (tmp_path / "gaze.csv").read_text()
    with pytest.raises(ValueError, match="flat pictures"):
        stored.samples()


@pytest.mark.parametrize(
    ("image", "options", "cause"),
    [
        (GREY[:100], {}, "twice as wide"),
        (GREY, {"ppd": 5}, "its own scale"),
        (GREY, {"typical": True}, "flat pictures"),
        (GREY, {"history": [(1, 1)]}, "flat pictures"),
        (GREY, {"projection": "cube"}, "equirectangular"),
    ],
)
def test_what_cannot_be_done_is_refused(image, options, cause):
    with pytest.raises(ValueError, match=cause):
        gf.simulate(image, FEEDER, **{"projection": "equirectangular"} | options)
