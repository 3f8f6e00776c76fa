"""The layouts of public corpora. Each reader returns None for what is not its own."""

from ictal.cohorts.layouts import bids, bonn, chbmit, hospitals, siena

# (folder, the relative paths of its files, settings) -> Cohort
LISTED_LAYOUTS = (chbmit.read, siena.read)  # seizures are listed in a text file beside the recordings
FOLDER_LAYOUTS = (*LISTED_LAYOUTS, hospitals.read_nmt, hospitals.read_tuh, bids.read, bonn.read)
CORPUS_FILES = (chbmit.SUMMARY, siena.LIST, hospitals.LABELS, bids.TABLES)  # the names of what they read
# (table, settings) -> the table with reserved column names; these corpora have no patient ids
TABLE_LAYOUTS = {"UCI": bonn.recognise_uci, "BEED": bonn.recognise_beed}
