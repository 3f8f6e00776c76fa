"""Screening settings."""

from ictal.settings.base import Group


class ScreeningSettings(Group):
    pass
