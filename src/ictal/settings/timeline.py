"""Timeline settings."""

from ictal.settings.base import Group


class TimelineSettings(Group):
    pass
