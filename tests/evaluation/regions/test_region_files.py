import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.path import Path as Outline
from PIL import Image, ImageDraw

from gazeforage.evaluation import read_dataset
from gazeforage.evaluation.regions.reading import read_regions
from gazeforage.evaluation.regions.shapes import Polygon

# The face is the box from (100, 50) to (200, 150) on 0.png, which is 400x300.
POINTS = np.array([(104, 54), (196, 146), (150, 100), (96, 100), (150, 154), (60, 120)], float)
IN_FACE = [True, True, True, False, False, False]
CORNERS = [[100, 50], [200, 50], [200, 150], [100, 150]]


@pytest.fixture
def read(dataset_folder):
    dataset = read_dataset(dataset_folder)
    return lambda source: read_regions(source, dataset)


def inside(regions, image="0.png"):
    here = regions.by_image[image]
    return dict(zip(here.shapes, here.contain(POINTS).T.tolist(), strict=True))


@pytest.mark.parametrize(
    "text",
    [
        "image,region,left,top,right,bottom\n0.png,face,100,50,200,150",
        "AOIs\n\nStimulus;AOI Name;X [px];Y [px];Width;Height\n0.PNG;face;100,0;50,5;100;99,5\n;;;",
        "filename,width,height,class,xmin,ymin,xmax,ymax\n0.jpg,400,300,face,100,50,200,150",
        "image\tlabel\tx1\ty1\tx2\ty2\n0\tface\t200\t150\t100\t50",
        "image,name,cx,cy,w,h\n0.png,face,150,100,100,100",
        "image,x1,y1,x2,y2,x3,y3,x4,y4,x5,y5\n0.png,100,50,200,50,200,150,100,150,,",
        'image,region,points\n0.png,face,"(100, 50), (200, 50), (200, 150), (100, 150)"',
        "image,region,x,y\n0.png,face,100,50\n0.png,face,200,50\n0.png,face,200,150\n0.png,face,100,150",
        "region,left,top,right,bottom\nface,0.25,0.167,0.5,0.5",
        "image,region,left,top,right,bottom\n*,face,100,50,150,150\n0.png,Face ,150,50,200,150",
    ],
)
def test_tables_as_people_write_them(read, tmp_path, text):
    (tmp_path / "face.csv").write_text(text, encoding="utf-8-sig")
    assert inside(read(tmp_path / "face.csv")) == {"face": IN_FACE}


def test_an_ellipse_in_its_box(read, tmp_path):
    (tmp_path / "r.csv").write_text(
        "Shape,Left,Top,Right,Bottom,Label\nELLIPSE,100,50,200,150,face"
    )
    assert inside(read(tmp_path / "r.csv")) == {"face": [0, 0, 1, 0, 0, 0]}


def test_a_data_frame_with_polygons_and_circles(read):
    rows = [
        {"region": "face", "points": CORNERS},
        {"region": "eye", "x": 150, "y": 99, "radius": 56},
    ]
    regions = read(pd.DataFrame(rows))
    assert inside(regions, "5.png") == {"face": IN_FACE, "eye": [0, 0, 1, 1, 1, 0]}


@pytest.mark.parametrize(
    "content",
    [
        {
            "imagePath": "..\\pictures\\0.png",
            "imageWidth": 800,
            "imageHeight": 600,
            "shapes": [
                {"label": "face", "shape_type": "rectangle", "points": [[400, 300], [200, 100]]}
            ],
        },
        {
            "images": [{"id": 7, "file_name": "0.png", "width": 400, "height": 300}],
            "categories": [{"id": 1, "name": "face"}],
            "annotations": [
                {"image_id": 7, "category_id": 1, "bbox": [100, 50, 50, 100], "segmentation": []},
                {
                    "image_id": 7,
                    "category_id": 1,
                    "segmentation": [[150, 50, 200, 50, 200, 150, 150, 150]],
                },
            ],
        },
        {
            "0.png123": {
                "filename": "0.png",
                "regions": [
                    {
                        "shape_attributes": {
                            "name": "rect",
                            "x": 100,
                            "y": 50,
                            "width": 100,
                            "height": 100,
                        },
                        "region_attributes": {"kind": "face"},
                    }
                ],
            }
        },
    ],
    ids=["LabelMe", "COCO", "VIA"],
)
def test_annotation_tools(read, tmp_path, content):
    (tmp_path / "drawn").mkdir()
    (tmp_path / "drawn/0.json").write_text(json.dumps(content))
    assert inside(read(tmp_path / "drawn/0.json")) == inside(read(tmp_path / "drawn"))
    assert inside(read(tmp_path / "drawn")) == {"face": IN_FACE}


def painted(mode, ground, paint, zoom=1):
    picture = Image.new(mode, (400 * zoom, 300 * zoom), ground)
    ImageDraw.Draw(picture).rectangle([100 * zoom, 50 * zoom, 200 * zoom, 150 * zoom], paint)
    return picture


@pytest.mark.parametrize(
    ("name", "picture"),
    [
        ("face/0.png", painted("1", 0, 1)),
        ("0/face.png", painted("L", 0, 1)),
        ("0_face.tif", painted("I;16", 0, 4000)),
        ("face/0_mask.jpg", painted("RGB", "black", "white", zoom=2)),
        ("face/0.png", painted("L", 0, 255, zoom=3).resize((200, 150), Image.Resampling.LANCZOS)),
        ("face/0.png", painted("RGBA", (255, 255, 255, 0), (0, 0, 0, 120))),
        ("face/0.png", painted("RGB", "white", "red").convert("P")),
    ],
)
def test_masks_as_people_paint_and_name_them(read, tmp_path, name, picture):
    (path := tmp_path / "masks" / name).parent.mkdir(parents=True)
    picture.save(path)
    picture.save(tmp_path / "masks" / f"typo{path.suffix}")
    assert inside(regions := read(tmp_path / "masks")) == {"face": IN_FACE}
    assert "typo" in regions.notes[0]


def test_a_colour_for_each_region_and_masks_in_a_table(read, tmp_path):
    picture = painted("RGB", "black", "red")
    ImageDraw.Draw(picture).rectangle([40, 100, 80, 140], "blue")
    picture.save(tmp_path / "parts.png")
    expected = {"parts #ff0000": IN_FACE, "parts #0000ff": [0, 0, 0, 0, 0, 1]}
    assert inside(read(tmp_path / "parts.png"), "3.png") == expected
    (tmp_path / "list.csv").write_text(
        "image,region,mask\n0.png,parts,parts.png\n9.png,x,parts.png"
    )
    regions = read(tmp_path / "list.csv")
    assert list(regions.by_image) == ["0.png"] and inside(regions) == expected
    assert tmp_path / "parts.png" in regions.files and "9.png" in regions.notes[0]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("r.csv", "image,region,left,top\n0.png,a,1,2", "line 2.*right and bottom"),
        ("r.csv", "image,x,y,w,h\n0.png,5,5,9,9\n0.png,5,5,-9,9", "line 3.*positive"),
        ("r.csv", "image,x,y,w,h\n0.png,5,five,9,9", "line 2.*not a number"),
        ("r.csv", "image,x,y,w,h\n0.png,5,5,9,9\n,5,5,9,9", "line 3.*is empty"),
        ("r.csv", "image,x,y,w,h\n0.png,900,500,90,90", "line 2.*not in the screen's"),
        ("r.csv", "x,y,w,h\n900,500,90,90", "line 2.*not in the screen's"),
        ("r.csv", "image,x,y,w,h\nother.png,5,5,9,9", "no region on the recorded images"),
        ("r.csv", "Bild,region,x,y,w,h\n0,a,5,5,9,9", "no column image; if bild"),
        ("r.csv", "image,Gebiet,x,y,w,h\n0,a,5,5,9,9", "no column region; if gebiet"),
        ("r.csv", "image,x,y,w,h\n", "no region on the recorded images"),
        ("r.json", '{"shapes": [{"label"', "damaged"),
        ("r.json", "[1, 2]", "not the JSON of LabelMe"),
        ("r.json", '{"shapes": [{"shape_type": "point", "points": [[1, 2]]}]}', "shape 1: a point"),
        ("0.png", "text", "cannot read the mask"),
        ("0.png", Image.new("L", (300, 300), 255), "300x300.*400x300"),
        ("0.png", Image.effect_noise((400, 300), 40), "is not a mask"),
    ],
)
def test_bad_files_are_named(read, tmp_path, name, content, message):
    path = tmp_path / name
    path.write_text(content) if isinstance(content, str) else content.save(path)
    with pytest.raises(ValueError, match=f"{name}.*{message}|{message}.*{name}"):
        read(path)


@given(st.integers(0, 10**6), st.integers(3, 9))
def test_polygons_agree_with_matplotlib(seed, count):
    rng = np.random.default_rng(seed)
    corners, points = rng.uniform(2, 100, (count, 2)), rng.uniform(0, 100, (200, 2))
    found = Polygon(corners).contains(points, (100, 100))
    assert np.array_equal(found, Outline(corners).contains_points(points))
