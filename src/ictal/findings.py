"""Things a user should know about their data, carried as data to the screen and the report."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Finding:
    """A stable ``code`` for programs and a ``message`` in plain sentences for people.

    A ``serious`` finding changes how the headline should be read, and stands on the report's first screen.
    """

    code: str
    message: str
    serious: bool = False


class Notice(Finding):
    """A finding that says nothing against the saved model, however serious: its card does not repeat it."""
