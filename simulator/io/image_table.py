"""A data set's images.csv: the size and the scale of each image."""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from gazeforage.io.delimited import column_key, read_table, read_text
from gazeforage.io.outputs import PathLike

SCALE = "pixels_per_degree"
# What each column may be called, best first.
HEADINGS = {
    "image": ("image", "image_name", "stimulus", "filename", "file_name", "file", "name"),
    "width": ("width", "image_width", "width_px"),
    "height": ("height", "image_height", "height_px"),
    SCALE: (SCALE, "ppd", "px_per_deg", "px_per_degree", "pixels_per_deg", "pix_per_deg", "px_deg"),
}
MAX_SIDE_PX = 1e6


def states_scale(path: PathLike) -> bool:
    """Whether a file named images.csv is a data set's, and not a list for some other program."""
    words = f"_{column_key(read_text(path)[: 2**16])}_"
    return any(f"_{heading}_" in words for heading in HEADINGS[SCALE])


def read_image_table(
    path: PathLike, columns: Sequence[str] = ("width", "height", SCALE)
) -> pd.DataFrame:
    """These columns, each full of positive numbers, indexed by the image's name."""
    wanted = ["image", *columns]
    table = read_table(path, [heading for column in wanted for heading in HEADINGS[column]])
    found = {next((h for h in HEADINGS[c] if h in table), c): c for c in wanted}
    table = replace(table, cells=table.cells.rename(columns=found))
    table.require(*wanted)
    names = table.text("image")
    table.refuse(names.duplicated().to_numpy(), "image", "is listed twice")
    outside = names.str.contains(r"^$|^[/\\]|^\w:|(?:^|[/\\])\.\.(?:$|[/\\])").to_numpy(bool)
    table.refuse(outside, "image", "is not a path below images/")
    images = pd.DataFrame(index=pd.Index(names, name="image"))
    for column in columns:
        values = table.numbers(column)
        table.refuse(pd.isna(values), column, "is empty; fill it in")
        table.refuse(values <= 0, column, "must be positive")
        if column != SCALE:
            odd = (values % 1 != 0) | (values > MAX_SIDE_PX)
            table.refuse(odd, column, "is not a number of pixels")
        images[column] = values if column == SCALE else values.astype(int)
    return images
