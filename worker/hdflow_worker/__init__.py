"""The worker: takes jobs from Redis and reasons with the engine and the sandbox.

The lab uses what is exported here, and nothing else of the worker's.
"""

from hdflow_worker.archive import ARCHIVE_FILES, ArchivedJob
from hdflow_worker.engine import Engine
from hdflow_worker.reasoning import Prompts
from hdflow_worker.reasoning.methods import METHODS
from hdflow_worker.reasoning.policy.belief import Belief, Evidence, evidence, gain_features, weigh
from hdflow_worker.reasoning.policy.decision import Goal, decide
from hdflow_worker.reasoning.policy.rules import MethodRules, Policy, Rules, read_policy, shipped_policy
from hdflow_worker.reasoning.policy.scores import chance
from hdflow_worker.reasoning.policy.votes import LARGER, LARGER_PREFIX, Kind, Offer, Vote
from hdflow_worker.reasoning.reading.answer import extract, last_box
from hdflow_worker.reasoning.reading.givens import givens
from hdflow_worker.reasoning.reading.sections import without_markers
from hdflow_worker.reasoning.reading.thinking import without_thinking
from hdflow_worker.reasoning.reading.values.locales import Conventions, conventions_of
from hdflow_worker.reasoning.reading.values.moment import read_moment
from hdflow_worker.reasoning.reading.verdict import verdict_in
from hdflow_worker.reasoning.runtime.draft import Draft
from hdflow_worker.reasoning.runtime.hints import Example, Hints
from hdflow_worker.reasoning.runtime.ports import Run, Transient
from hdflow_worker.reasoning.runtime.profiles import GENERAL, profile_for
from hdflow_worker.reasoning.runtime.prompts import without_system_turn
from hdflow_worker.reasoning.steps.judges import JUDGE
from hdflow_worker.reasoning.steps.program import Execution
from hdflow_worker.rehearsal import READING, Opening, openings
from hdflow_worker.sandbox import SandboxClient

__all__ = [
    "ARCHIVE_FILES",
    "GENERAL",
    "JUDGE",
    "LARGER",
    "LARGER_PREFIX",
    "METHODS",
    "READING",
    "ArchivedJob",
    "Belief",
    "Conventions",
    "Draft",
    "Engine",
    "Evidence",
    "Example",
    "Execution",
    "Goal",
    "Hints",
    "Kind",
    "MethodRules",
    "Offer",
    "Opening",
    "Policy",
    "Prompts",
    "Rules",
    "Run",
    "SandboxClient",
    "Transient",
    "Vote",
    "chance",
    "conventions_of",
    "decide",
    "evidence",
    "extract",
    "gain_features",
    "givens",
    "last_box",
    "openings",
    "profile_for",
    "read_moment",
    "read_policy",
    "shipped_policy",
    "verdict_in",
    "weigh",
    "without_markers",
    "without_system_turn",
    "without_thinking",
]
