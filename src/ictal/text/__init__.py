"""Cleaning and representing clinical text."""

from ictal.text.cleaning import Cleaner

__all__ = ["Cleaner"]
