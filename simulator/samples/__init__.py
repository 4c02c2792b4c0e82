"""The samples that an eye tracker would record along a scanpath."""

from gazeforage.samples.eye import EVENTS
from gazeforage.samples.pursuit import FrameGaze
from gazeforage.samples.tracker import DEFAULT_BLINKS_PER_MINUTE, DEFAULT_RATE_HZ, Tracker

__all__ = ["DEFAULT_BLINKS_PER_MINUTE", "DEFAULT_RATE_HZ", "EVENTS", "FrameGaze", "Tracker"]
