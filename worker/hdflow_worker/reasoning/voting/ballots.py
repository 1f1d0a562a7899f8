"""The ballot for the form that a job's answer takes."""

from hdflow_worker.reasoning.runtime.context import Context
from hdflow_worker.reasoning.voting.ballot import Ballot
from hdflow_worker.reasoning.voting.by_field import FieldBallot
from hdflow_worker.reasoning.voting.values import CallAnswers, JsonAnswers


def ballot_for(context: Context) -> Ballot:
    form = context.form
    if form.tools:
        return Ballot(context, CallAnswers(context, form.tools))
    if not form.schema:
        return Ballot(context)
    # A check or the model's verdict is on a whole value, so none is then made up from parts.
    is_judged = context.has_check or context.request.mode != "auto"
    return Ballot(context, JsonAnswers(context)) if is_judged else FieldBallot(context, form.schema)
