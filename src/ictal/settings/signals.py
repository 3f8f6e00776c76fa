"""Signal settings."""

from ictal.settings.base import Group


class SignalSettings(Group):
    pass
