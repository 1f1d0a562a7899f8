import openai
import pytest

from tests.support.waiting import TIMEOUT_S


@pytest.fixture
def sdk_options(stack):
    """Replies are validated against the SDK's own types."""
    options = {"base_url": f"{stack.url}/v1", "api_key": stack.api_key or "unused", "timeout": TIMEOUT_S}
    return options | {"max_retries": 0, "_strict_response_validation": True}


@pytest.fixture
def sdk(sdk_options):
    # Plain HTTP needs no certificates, which are slow to load.
    with openai.OpenAI(**sdk_options, http_client=openai.DefaultHttpxClient(verify=False, trust_env=False)) as client:
        yield client


@pytest.fixture
def ask(sdk):
    """Asks a mode one question, unless it is given `messages`."""

    def create(mode, **fields):
        fields.setdefault("messages", [{"role": "user", "content": "What is 6 times 7?"}])
        return sdk.chat.completions.create(model=f"hdflow-{mode}", **fields)

    return create


@pytest.fixture
def respond(sdk):
    """The same for a response."""

    def create(mode, input="What is 6 times 7?", **fields):
        return sdk.responses.create(model=f"hdflow-{mode}", input=input, **fields)

    return create
