from .batches.to_file import simulate_to_file as simulate_to_file
from .camera.intrinsics import Camera as Camera
from .camera.joints import Limits as Limits
from .constants import Watching as Watching
from .evaluation.comparison import compare as compare
from .evaluation.fitting.adapt import fit as fit
from .evaluation.fitting.scores import score as score
from .evaluation.recordings.reading import read_recordings as read_recordings
from .model import Model as Model
from .model import load_model as load_model
from .perception.targets import Target as Target
from .pictures.loop_figure import animate_loop as animate_loop
from .pictures.loop_figure import plot_loop as plot_loop
from .robot.gaze import Gaze as Gaze
from .robot.head import SimulatedHead as SimulatedHead
from .robot.observer import Observer as Observer
from .saliency import saliency_map as saliency_map
from .sample_scene import sample_image as sample_image
from .scanpaths import Scanpaths as Scanpaths
from .scanpaths import read_scanpaths as read_scanpaths
from .scene import Scene as Scene
from .search.searching import Search as Search
from .search.searching import find_text as find_text
from .simulation import simulate as simulate
from .video.simulation import simulate_video as simulate_video

__version__: str
