import os

import pytest


@pytest.fixture(autouse=True)
def no_vendor_variables(monkeypatch):
    for name in list(os.environ):
        if name.startswith(("OPENAI_", "ANTHROPIC_")):
            monkeypatch.delenv(name)


@pytest.fixture(params=["compatible", "openai", "anthropic"])
def provider(request):
    return request.param
