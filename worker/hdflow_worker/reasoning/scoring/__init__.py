"""Labels, records and passages: one constrained call, scored by its probabilities, and more only where in doubt."""

from hdflow.result import ScoredKind
from hdflow_worker.reasoning.scoring.labels import LabelReader
from hdflow_worker.reasoning.scoring.passages import PassageReader
from hdflow_worker.reasoning.scoring.reader import Reader
from hdflow_worker.reasoning.scoring.records import RecordReader

READERS: dict[ScoredKind, type[Reader]] = {"label": LabelReader, "record": RecordReader, "passage": PassageReader}
