"""Probabilities in; classes, triage, events, alarms or one answer per patient out."""

# Each kind of saved node, and where its class is.
DECISIONS = {
    "class": "ictal.evaluation.deciding:Decision",
    "triage": "ictal.decisions.triage:Triage",
    "events": "ictal.decisions.events:Events",
    "alarms": "ictal.decisions.alarms:Alarms",
    "per_patient": "ictal.decisions.patients:PerPatient",
}
