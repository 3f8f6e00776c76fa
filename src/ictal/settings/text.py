"""Text settings."""

from ictal.settings.base import Group


class TextSettings(Group):
    pass
