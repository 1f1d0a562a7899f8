"""Presets that learn: feedback, the review queue, rows and versions. The gateway stores them, and fits nothing."""
