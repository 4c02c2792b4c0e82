"""A model's parameters with their meanings, as `gazeforage model` lists them."""

from typing import NamedTuple

from gazeforage.guidance.glossary import NO_UNIT, meaning_of, plain_reading
from gazeforage.model import Model


class ListedParameter(NamedTuple):
    """`key` is the name that `with_parameters` and `fit --hold` take."""

    key: str
    name: str
    value: float
    unit: str
    effect: str
    fixed: bool

    @property
    def heading(self) -> str:
        amount = f"{self.value:.3g}" if self.unit == NO_UNIT else f"{self.value:.3g} {self.unit}"
        if reading := plain_reading(self.key, self.value):
            amount += f" ({reading})"
        return f"{self.name}: {amount}{', fixed' * self.fixed}  [{self.key}]"


def list_parameters(model: Model, constants: bool = False) -> list[ListedParameter]:
    """The parameters that the walk names and uses, and on request the model's constants.

    `interval_s` is left out: it is not free, but follows from the durations and the pause.
    """
    walk, rows = model.walk, []
    for key in [key for key in walk.values if walk.has_effect(key) and key != "interval_s"]:
        name, unit, effect = meaning_of(key)
        rows.append(ListedParameter(key, name, walk[key], unit, effect, key in walk.fixed))
    for group in model.constant_groups if constants else ():
        numbers = getattr(model, group)
        for key, meaning in numbers.meanings().items():
            effect, value = f"{meaning[0].upper()}{meaning[1:]}.", getattr(numbers, key)
            name = f"{group}, {key.replace('_', ' ')}"
            rows.append(ListedParameter(f"{group}.{key}", name, value, NO_UNIT, effect, True))
    return rows
