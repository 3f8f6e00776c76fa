"""Comparison settings."""

from ictal.settings.base import Group


class ComparisonSettings(Group):
    pass
