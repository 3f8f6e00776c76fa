"""Outcome settings."""

from ictal.settings.base import Group


class OutcomeSettings(Group):
    pass
