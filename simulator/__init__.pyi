from .batches.batch import simulate_to_file as simulate_to_file
from .evaluation.comparison import compare as compare
from .evaluation.fitting.adapt import fit as fit
from .evaluation.fitting.scores import score as score
from .evaluation.recordings.reading import read_recordings as read_recordings
from .model import Model as Model
from .model import load_model as load_model
from .pictures.loop_figure import animate_loop as animate_loop
from .pictures.loop_figure import plot_loop as plot_loop
from .robot.camera import Camera as Camera
from .robot.gaze import Gaze as Gaze
from .robot.head import SimulatedHead as SimulatedHead
from .robot.joints import Limits as Limits
from .robot.observer import Observer as Observer
from .saliency import saliency_map as saliency_map
from .sample_scene import sample_image as sample_image
from .scanpaths import Scanpaths as Scanpaths
from .scanpaths import read_scanpaths as read_scanpaths
from .scene import Scene as Scene
from .search.searching import Search as Search
from .search.searching import find_text as find_text
from .search.targets import Target as Target
from .simulation import simulate as simulate
from .video.simulation import simulate_video as simulate_video
from .video.watching import Watching as Watching

__version__: str
