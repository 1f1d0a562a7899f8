# A caller chooses one by `model`. docs/fields.md has the fields.
default: paper
presets:
  # The default pool has the paper's model, which was tuned for this mode. `hdflow-hybrid` gives the same.
  paper: {mode: hybrid}
  quick: {pool: large, mode: auto, effort: low}
  careful: {pool: large, mode: auto, effort: high, min_confidence: 0.9}
