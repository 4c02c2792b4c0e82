"""Regions in the JSON of annotation tools: LabelMe, COCO and the VGG Image Annotator."""

import json
import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from gazeforage.evaluation.regions.shapes import Polygon, Region, box, ellipse
from gazeforage.io.delimited import read_text

Named = Iterator[tuple[Any, str, Polygon]]  # a name, an image and a shape


def read_annotations(path: Path) -> list[Region]:
    regions: list[Region] = []
    text = read_text(path)
    try:
        content = json.loads(text)
        read = _labelme if "shapes" in content else _coco if "annotations" in content else _via
        for name, image, shape in read(content):
            where = f"{path}, shape {len(regions) + 1}"
            regions.append(Region(str(name or path.stem), str(image), shape, where))
    except (KeyError, TypeError, AttributeError, json.JSONDecodeError, RecursionError) as error:
        raise ValueError(
            f"{path} is damaged, or not the JSON of LabelMe, COCO or the VGG Image Annotator "
            f"({error!r}); export it again, or list the regions in a CSV file"
        ) from None
    except ValueError as error:
        raise ValueError(f"{path}: cannot read shape {len(regions) + 1}: {error}") from None
    return regions


def _labelme(content: dict) -> Named:
    canvas = _canvas(content.get("imageWidth"), content.get("imageHeight"))
    for shape in content["shapes"]:
        kind, corners = shape.get("shape_type") or "polygon", np.array(shape["points"], float)
        if kind == "circle":
            centre, rim = corners
            corners = ellipse(centre[0], centre[1], math.dist(centre, rim), math.dist(centre, rim))
        elif kind == "rectangle":
            corners = box(*corners.min(axis=0), *corners.max(axis=0))
        elif kind not in ("polygon", "oriented_rectangle"):
            raise ValueError(f"a {kind} is not read; draw a polygon, a rectangle or a circle")
        yield shape["label"], content["imagePath"], Polygon(corners, canvas)


def _coco(content: dict) -> Named:
    images = {image["id"]: image for image in content["images"]}
    names = {category["id"]: category["name"] for category in content.get("categories", [])}
    for annotation in content["annotations"]:
        image, outlines = images[annotation["image_id"]], annotation.get("segmentation")
        if isinstance(outlines, dict):
            raise ValueError("run-length masks are not read; export polygons, or masks as PNG")
        if not outlines:
            x, y, width, height = annotation["bbox"]
            outlines = [box(x, y, x + width, y + height)]
        canvas = _canvas(image.get("width"), image.get("height"))
        for outline in outlines:
            shape = Polygon(np.array(outline, float).reshape(-1, 2), canvas)
            yield names.get(annotation.get("category_id")), image["file_name"], shape


def _via(content: dict) -> Named:
    """A region's name is its first attribute that is text."""
    for image in content.get("_via_img_metadata", content).values():
        regions = image["regions"]
        for region in regions.values() if isinstance(regions, dict) else regions:
            shape = region["shape_attributes"]
            match shape["name"]:
                case "rect":
                    x, y = shape["x"], shape["y"]
                    corners = box(x, y, x + shape["width"], y + shape["height"])
                case "circle":
                    corners = ellipse(shape["cx"], shape["cy"], shape["r"], shape["r"])
                case "ellipse":
                    turned = shape.get("theta", 0.0)
                    corners = ellipse(shape["cx"], shape["cy"], shape["rx"], shape["ry"], turned)
                case "polygon" | "polyline":
                    corners = np.array([shape["all_points_x"], shape["all_points_y"]], float).T
                case kind:
                    raise ValueError(f"a {kind} has no area; draw a polygon, a box or an ellipse")
            texts = [v for v in region["region_attributes"].values() if v and isinstance(v, str)]
            yield texts[0].strip() if texts else None, image["filename"], Polygon(corners)


def _canvas(width: float | None, height: float | None) -> tuple[float, float] | None:
    return (float(width), float(height)) if width and height else None
