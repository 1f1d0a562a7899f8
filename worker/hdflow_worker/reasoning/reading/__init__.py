"""Pure functions from text to values. Nothing here is evaluated, asks a model or waits."""
