import os
import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import settings
from tables import FAST_SETTINGS

import gpmeasures
from gpmeasures.cli import main

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data_directory():
    """The benchmark data directory. It is third-party data, so it is not in the repository."""
    default_directory = Path(__file__).resolve().parents[2] / "shared" / "data"
    directory = Path(os.environ.get("GPMEASURES_DATA", default_directory))
    if not directory.is_dir():
        pytest.skip("the benchmark data is absent; set GPMEASURES_DATA to its directory")
    return directory


@pytest.fixture(scope="session")
def sample():
    return gpmeasures.sample_table()


@pytest.fixture(scope="session")
def run_directory(sample, tmp_path_factory):
    directory = tmp_path_factory.mktemp("runs") / "sample"
    gpmeasures.evolve(sample, output=directory, **FAST_SETTINGS)
    return directory


@pytest.fixture(scope="session")
def run(run_directory):
    return gpmeasures.load_run(run_directory)


@pytest.fixture
def cli(tmp_path, monkeypatch):
    """A function that runs a command in an empty directory and checks the exit code."""
    monkeypatch.chdir(tmp_path)

    def run_command(*arguments, code=0):
        result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
        assert result.exit_code == code, result.output
        return result

    return run_command


@pytest.fixture(scope="module")
def browser():
    """Chromium. The scope is the module, since its event loop conflicts with Dask's."""
    path = (
        os.environ.get("CHROMIUM") or shutil.which("chromium") or shutil.which("chromium-browser")
    )
    if not path:
        pytest.skip("Chromium is not on the PATH; install it, or set CHROMIUM to its path")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def page(browser):
    """A browser page. Script errors and Content Security Policy violations fail the test."""
    browser_page = browser.new_page(viewport={"width": 1360, "height": 860})
    errors = []
    browser_page.set_default_timeout(60_000)
    browser_page.on("pageerror", errors.append)
    browser_page.on(
        "console",
        lambda message: "Content Security" in message.text and errors.append(message.text),
    )
    yield browser_page
    browser_page.close()
    assert errors == []
