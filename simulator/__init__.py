"""Where a person would look, in what order and for how long."""

import os

import lazy_loader

from gazeforage.version import VERSION

# Unless told not to, ONNX Runtime stores a device identifier and reports its use over the network.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
__version__ = VERSION
# The public names are listed in __init__.pyi and load on first use, which keeps start-up quick.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
