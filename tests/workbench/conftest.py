import random
import threading
from contextlib import contextmanager

import pytest
from werkzeug.serving import make_server

from gpmeasures.workbench import database
from gpmeasures.workbench.app import HOST, create_app


@pytest.fixture(autouse=True)
def seeded_draws(monkeypatch):
    monkeypatch.setattr(database.secrets, "randbits", random.Random(0).getrandbits)


@pytest.fixture
def open_page(page):
    """A context manager that serves a workbench from a thread, and opens its page as Ana."""

    @contextmanager
    def serve_page(workbench):
        server = make_server(HOST, 0, create_app(workbench), threaded=True)
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            page.add_init_script("if (location.host) localStorage.annotator ??= 'Ana'")
            page.goto(f"http://{HOST}:{server.port}/")
            page.wait_for_selector("body[aria-busy=false]")
            yield page
        finally:
            page.goto("about:blank")
            server.shutdown()
            server.server_close()

    return serve_page
