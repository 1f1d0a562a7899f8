"""Answers with what a preset has learnt, decides whether to accept the answer, and keeps it for feedback."""

from hdflow_worker.learning.lesson import CLASSIFIER, Lesson
from hdflow_worker.learning.library import Library

__all__ = ["CLASSIFIER", "Lesson", "Library"]
