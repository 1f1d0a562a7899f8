"""Trials as frozen records, the candidates that they gather into, and what accepted them."""
