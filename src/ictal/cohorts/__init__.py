"""Cohorts: users' tables, the layouts of public corpora, downloads and the simulator."""

from ictal.cohorts.cohort import Cohort
from ictal.cohorts.places import would_be_read
from ictal.cohorts.reading import read_cohort

__all__ = ["Cohort", "read_cohort", "would_be_read"]
