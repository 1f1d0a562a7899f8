"""Decides what a job does next, and how likely its answer is to be right. Pure: the worker and a replay share it."""
