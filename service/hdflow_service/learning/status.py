"""How a preset stands for one caller."""

from hdflow.learning import PresetStatus
from hdflow.settings.presets import Preset
from hdflow.store import Contents
from hdflow_service.caller import Caller
from hdflow_service.learning.owners import may_publish


async def status_of(name: str, caller: Caller) -> PresetStatus:
    preset, shelf = caller.presets.presets[name], caller.shelf(name)
    contents = await shelf.contents()
    served, audits = contents.count("served"), contents.count("audits")
    status = PresetStatus(
        name=name,
        learn=preset.learn,
        precision=preset.precision,
        audit=preset.audit,
        embedder=preset.embedder,
        may_publish=may_publish(preset, caller.identity),
        task=preset.task,
        request=preset.model_dump(include={"instructions", "labels", "answer_schema", "documents"}, exclude_none=True),
        labels=preset.form.labels or None,
        classifies=bool(preset.form.labels) and preset.check is None and preset.proposed_answer is None,
        answer_schema=preset.answer_schema,
        version=contents.number or None,
        stopped=contents.is_stopped,
        drifted_at=stop.at if (stop := contents.latest_stop) else None,
        served=served,
        share_accepted=contents.count("accepted") / served if served else None,
        tokens=contents.count("tokens") / served if served else None,
        audits=audits,
        audited_accuracy=1 - contents.count("wrong") / audits if audits else None,
        rows=contents.rows,
        labelled=contents.labelled,
        waiting=contents.waiting,
        passed_over=int(contents.state.get("passed_over", 0)),
        passed_over_at=float(contents.state.get("passed_over_at", 0)),
        bytes=int(contents.state.get("bytes", 0)),
        max_bytes=shelf.max_bytes,
        versions=contents.versions,
    )
    if version := status.in_use:
        status.examples, status.threshold, status.bound = version.examples, version.threshold, version.bound
    status.reason = _why_not_accepting(status, preset, contents)
    status.accepting = status.reason is None
    return status


def _why_not_accepting(status: PresetStatus, preset: Preset, contents: Contents) -> str | None:
    if preset.precision is None:
        return None if preset.min_confidence is not None else "The preset has no `precision` to certify."
    if not (version := status.in_use):
        return "No version has been published. `hdflow learn` makes one."
    return version.why_not_accepting(preset.task, contents.latest_stop)
