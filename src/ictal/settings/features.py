"""Feature settings."""

from ictal.settings.base import Group


class FeatureSettings(Group):
    pass
