"""`hdflow serve`: everything on one machine."""

from typing import Any

from hdflow.settings import GatewaySettings, WorkerSettings
from hdflow_cli.flags import with_flags
from hdflow_cli.settings import EngineSettings, SandboxChoice, StackSettings
from hdflow_sandbox.settings import SandboxSettings


@with_flags(
    {
        "Model": [EngineSettings],
        "This machine": [StackSettings, SandboxChoice],
        "Gateway": [GatewaySettings],
        "Worker": [WorkerSettings],
        "Sandbox": [SandboxSettings],
    }
)
def serve(**flags: Any) -> None:
    """Run the whole service on this machine: gateway, queue, worker, sandbox and model.

    Each flag is also a variable: --model-url is HDFLOW_MODEL_URL.
    """
    import asyncio

    from hdflow_cli.local.plan import planned
    from hdflow_cli.local.stack import Stack

    async def serve_for_ever() -> None:
        await stack.until_ready()
        served = await stack.served_model()
        stack.display.choices(served, plan.worker, plan.gateway.catalog)
        keyed = bool(plan.gateway.api_keys or plan.gateway.accounts)
        stack.display.ready(stack.url, keyed, hybrid_tuned=served["profile"] == "hdflow")
        await asyncio.Future()

    with planned(flags) as plan:
        stack = Stack(plan)
        stack.run(serve_for_ever)
