from .model import Model as Model
from .model import load_model as load_model
from .scanpaths import Scanpaths as Scanpaths
from .scene import Scene as Scene
from .simulation import simulate as simulate

__version__: str
