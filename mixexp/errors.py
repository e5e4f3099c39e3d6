"""The failures that a caller is expected to handle."""


class InputError(ValueError):
    """The data or settings cannot be used. The message names the cause and the remedy."""


class InputWarning(UserWarning):
    """The data can be used, but something in it is in doubt."""


class Cancelled(Exception):
    """The caller asked the work to stop."""
