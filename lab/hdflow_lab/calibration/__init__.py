"""Fits a policy to recorded trials, and replays one over them."""
