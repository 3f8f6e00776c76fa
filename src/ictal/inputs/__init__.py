"""A cohort in; samples out, and whether each can be judged."""

# Each kind of saved node, and where its class is.
INPUTS = {
    "table": "ictal.inputs.tables:TableRows",
    "patient_table": "ictal.inputs.tables:PatientRows",
    "windows": "ictal.inputs.windows:WindowFeatures",
    "timeline": "ictal.inputs.timelines:PooledWindows",
    "recordings": "ictal.inputs.recordings:RecordingSummary",
    "signals": "ictal.inputs.signals:PreparedSignals",
    "patient_eeg": "ictal.inputs.excerpts:PatientFeatures",
    "series_rows": "ictal.inputs.series:SeriesRows",
    "series_timeline": "ictal.inputs.series:SeriesTimeline",
    "series_summary": "ictal.inputs.series:SeriesSummary",
    "patient_series": "ictal.inputs.series:PatientSeries",
    "descriptions": "ictal.inputs.descriptions:Descriptions",
    "usual": "ictal.inputs.usual:Usual",
    "ranges": "ictal.inputs.usual:Ranges",
    "spread": "ictal.inputs.usual:Spread",
}
