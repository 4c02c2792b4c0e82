"""The training images that the value network never sees.

The walk is fitted on them: on images that the network has learnt, it would trust the map too much.
"""

import zlib

ONE_IN = 6


def is_held_out(image_name: str) -> bool:
    return zlib.crc32(image_name.encode()) % ONE_IN == 0
