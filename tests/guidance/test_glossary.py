from gazeforage.guidance.glossary import meaning_of
from gazeforage.guidance.memory import ACTIONS, CONTEXTS
from gazeforage.guidance.parameters import ROWS, ROWS_OF_CONTEXT, SCOPES, SHAPES, TO_FEED


def test_every_possible_parameter_has_a_name_of_its_own():
    weights = [
        f"{scope}.{term}@{context}"
        for row, term in enumerate(ROWS)
        for scope in (SCOPES if row < TO_FEED else ("all", *ACTIONS))
        for context in CONTEXTS
        if term in ROWS_OF_CONTEXT.get(context, ROWS)
    ]
    names = [meaning_of(name).name for name in [*SHAPES, *weights]]
    assert len(set(names)) == len(names)
