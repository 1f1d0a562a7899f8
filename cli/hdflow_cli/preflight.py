"""Finds the bad settings that only making a role's app would show, so that they too are one-line errors."""

from pydantic import ValidationError
from pydantic_settings import BaseSettings

from hdflow.settings import GatewaySettings, RoleSettings, WorkerSettings
from hdflow_cli.errors import CommandError
from hdflow_cli.extras import needs


def check_role(settings: BaseSettings) -> None:
    if isinstance(settings, RoleSettings) and settings.otlp_endpoint:
        with needs("otel"):
            __import__("opentelemetry.exporter.otlp.proto.http.trace_exporter")
    if isinstance(settings, WorkerSettings) and (settings.profile or settings.profile_file):
        from hdflow_worker.profile_choice import override

        try:
            override(settings.profile, settings.profile_file)
        except (OSError, ValueError) as error:
            raise CommandError(str(error)) from None
    if isinstance(settings, WorkerSettings) and settings.prompts_dir:
        from jinja2 import TemplateSyntaxError

        from hdflow_worker.reasoning import Prompts

        try:
            Prompts(settings.prompts_dir)
        except TemplateSyntaxError as error:
            raise CommandError(f"{error.filename}, line {error.lineno}: {error.message}") from None
        except (OSError, ValueError) as error:
            raise CommandError(f"--prompts-dir: {error}") from None
    if isinstance(settings, WorkerSettings) and settings.policy:
        from hdflow_worker import read_policy

        try:
            read_policy(settings.policy)
        except (OSError, ValueError) as error:
            raise CommandError(f"--policy: {error}") from None
    if isinstance(settings, GatewaySettings) and any(preset.policy for preset in settings.catalog.presets.values()):
        from hdflow_worker import Policy

        for name, preset in settings.catalog.presets.items():
            try:
                if preset.policy:
                    Policy.model_validate(preset.policy)
            except ValidationError as error:
                field = ".".join(map(str, error.errors()[0]["loc"]))
                fault = (
                    f"{settings.presets}: the policy of {name} is not one (`{field}`). `hdflow calibrate` writes one."
                )
                raise CommandError(fault) from None
