"""The training images that the networks learn, and the sixth that they never see.

On images that the networks have learnt, a fitted walk comes to trust their maps too much.
"""

import json
import zlib

from gazeforage.perception.network import WEIGHTS

ONE_IN = 6
LEARNT = WEIGHTS.with_name("learnt_images.json")


def is_held_out(image_name: str) -> bool:
    return zlib.crc32(image_name.encode()) % ONE_IN == 0


def learnt_images() -> set[str]:
    """The names of the eye-tracked images that the shipped networks were trained on."""
    return set(json.loads(LEARNT.read_bytes()))
