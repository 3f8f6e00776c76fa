"""Ictal in a browser: a local server, its guards, and pages that call ``api``."""
