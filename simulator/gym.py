"""The hunt for text as a Gymnasium environment. Importing this registers `ENVIRONMENT`."""

from collections.abc import Callable
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from gazeforage.model import ModelLike, load_model
from gazeforage.perception.images import ImageSource
from gazeforage.perception.targets.target import TargetLike
from gazeforage.robot.hunt import Hunt, ModelPolicy, Policy, RandomPolicy, RasterPolicy, street_hunt
from gazeforage.task import Task

try:
    import gymnasium
    from gymnasium import spaces
except ImportError:
    raise ImportError("the environment needs Gymnasium: pip install gymnasium") from None

ENVIRONMENT = "gazeforage/FindText-v0"

Observation = dict[str, np.ndarray]


class FindTextEnv(gymnasium.Env):
    """Turn a head until a target is in the middle of its view; each step is one frame.

    `hunts` makes an episode's `Hunt` from the generator; all must have one size of frame.
    Actions and the observed pose are (pan, tilt), scaled so that each joint's range is -1 to 1.
    The reward is minus the seconds that passed. With a `cue` or something to `find`, as for
    `Scene`, the targets are the instances of that in each hunt's picture.
    """

    metadata: ClassVar[dict[str, Any]] = {"render_modes": ["rgb_array"], "render_fps": 30}  # type: ignore[misc]

    def __init__(
        self,
        hunts: Callable[[np.random.Generator], Hunt] = street_hunt,
        render_mode: str | None = None,
        *,
        cue: ImageSource | None = None,
        find: TargetLike | None = None,
    ) -> None:
        if render_mode not in (None, "rgb_array"):
            raise ValueError(f"render_mode is None or 'rgb_array', not {render_mode!r}")
        self.hunts, self.render_mode, self.task = hunts, render_mode, Task.of(find, cue)
        self.hunt = hunts(np.random.default_rng(0))
        self.metadata = {**self.metadata, "render_fps": round(1 / self.hunt.rules.frame_s)}  # type: ignore[misc]
        camera = self.hunt.head.camera
        self.action_space = spaces.Box(-1, 1, (2,), np.float32)
        self.observation_space = spaces.Dict(
            image=spaces.Box(0, 255, (camera.height, camera.width, 3), np.uint8),
            pose=spaces.Box(-1, 1, (2,), np.float32),
        )

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        super().reset(seed=seed)
        self.hunt = self.hunts(self.np_random)
        if self.task:
            self.hunt = Hunt.for_target(self.hunt.head, self.task.target, self.hunt.rules)
        self.hunt.reset(self.hunt.random_start(self.np_random))
        return self._observed()

    def step(self, action: np.ndarray) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        hunt, (least, most) = self.hunt, self.hunt.head.limits.ranges
        hunt.step(*(least + (np.asarray(action, float) + 1) / 2 * (most - least)).clip(least, most))
        observation, info = self._observed()
        late = hunt.out_of_time and not hunt.found
        return observation, -hunt.rules.frame_s, hunt.found, late, info

    def render(self) -> Any:
        return self.hunt.head.view() if self.render_mode else None

    def scaled(self, pose: tuple[float, float]) -> NDArray[np.float32]:
        """The action that commands this (pan, tilt) in degrees."""
        limits = self.hunt.head.limits
        least, most = limits.ranges
        offset = 2 * limits.nearest(pose, pose) - least - most
        return (offset / np.maximum(most - least, 1e-9)).clip(-1, 1).astype(np.float32)

    def _observed(self) -> tuple[Observation, dict[str, Any]]:
        head = self.hunt.head
        info = {"time_s": head.time, "pan_deg": head.pose[0], "tilt_deg": head.pose[1]}
        return {"image": head.view(), "pose": self.scaled(head.pose)}, info


def baseline(
    env: gymnasium.Env, policy: ModelLike | None = None, seed: int = 0
) -> Callable[[Observation, dict[str, Any]], NDArray[np.float32]]:
    """A model, "raster" or "random", as a function from (observation, info) to an action.

    The default is "search" if the environment has a task, and otherwise "text". It starts afresh
    with each episode, and is never told where the targets are.
    """
    inner = env.unwrapped
    if not isinstance(inner, FindTextEnv):
        raise TypeError(f"baselines are for {ENVIRONMENT}, not {inner}")
    acting: Policy | None = None
    chosen = policy or ("search" if inner.task else "text")

    def act(observation: Observation, info: dict[str, Any]) -> NDArray[np.float32]:
        nonlocal acting
        if acting is None or info["time_s"] == 0:
            head, rules = inner.hunt.head, inner.hunt.rules
            if policy == "raster":
                acting = RasterPolicy(head, rules)
            elif policy == "random":
                acting = RandomPolicy(head, rules, seed)
            else:
                model = load_model(chosen)
                find = inner.task.given if inner.task and model.searches else None
                acting = ModelPolicy(head, model, seed, find=find)
        pose = info["pan_deg"], info["tilt_deg"]
        return inner.scaled(acting(lambda: observation["image"], info["time_s"], pose))

    return act


gymnasium.register(ENVIRONMENT, f"{__name__}:FindTextEnv")
