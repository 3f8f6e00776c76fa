"""The course of a study, and the model that it leaves."""
