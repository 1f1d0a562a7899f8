import pytest


@pytest.fixture
def serving(make_stack):
    """A stack whose engine lists a model of this name."""

    def make(model, **settings):
        stack = make_stack(workers=0, **settings)
        stack.engine.model = model
        stack.add_worker()
        return stack

    return make
