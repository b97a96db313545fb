"""The failures that Sightbench can explain."""


class InputError(Exception):
    """Something the user can put right. The message is one line that names the cause."""


class MissingInputError(Exception):
    """A cached file that a step needs is gone or was damaged. Planning again recomputes it."""
