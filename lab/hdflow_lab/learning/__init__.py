"""`hdflow learn`: from a preset's rows to a certified version. `publishing.py` has the steps in order."""
