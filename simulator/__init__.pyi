from .batch import simulate_to_file as simulate_to_file
from .camera import Camera as Camera
from .gaze import Gaze as Gaze
from .head import SimulatedHead as SimulatedHead
from .joints import Limits as Limits
from .loop_figure import animate_loop as animate_loop
from .loop_figure import plot_loop as plot_loop
from .model import Model as Model
from .model import load_model as load_model
from .observer import Observer as Observer
from .saliency import saliency_map as saliency_map
from .sample_scene import sample_image as sample_image
from .scanpaths import Scanpaths as Scanpaths
from .scene import Scene as Scene
from .searching import Search as Search
from .searching import find_text as find_text
from .simulation import simulate as simulate
from .storage import read_scanpaths as read_scanpaths
from .targets import Target as Target
from .video_simulation import simulate_video as simulate_video
from .watching import Watching as Watching

__version__: str
