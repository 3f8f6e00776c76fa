import shutil
import subprocess
import sys
from contextlib import ExitStack
from threading import Thread

import pytest

import ictal
from ictal.api.viewing import Viewing
from ictal.app.server import Server
from ictal.app.viewer import routes
from ictal.cohorts.simulate.timelines import simulate_timelines

QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api", reason="the viewer's tests need Playwright")
    with playwright.sync_playwright() as driver:
        names = ("chromium", "chromium-browser", "google-chrome", driver.chromium.executable_path)
        if not (path := next(filter(None, map(shutil.which, names)), None)):
            pytest.skip("no Chromium was found: install it, or run `playwright install chromium`")
        yield driver.chromium.launch(executable_path=path, args=QUIET)


@pytest.fixture
def tab(browser):
    """Open an address and wait for the first page. A script's error or a request to elsewhere fails the test."""
    context, faults = browser.new_context(viewport={"width": 1366, "height": 768}), []
    context.set_default_timeout(60_000)

    def open_tab(address):
        page = context.new_page()
        page.on("pageerror", faults.append)
        page.on("request", lambda sent: sent.url.startswith((address, "blob:")) or faults.append(sent.url))
        page.goto(address)
        page.wait_for_selector("#read:not(:empty)")
        return page

    yield open_tab
    context.close()
    assert not faults


@pytest.fixture
def serve():
    """Serve a recording from this process, and return the address."""
    with ExitStack() as stack:

        def start(path, run=None):
            server = Server(routes(Viewing(path, run)))
            (thread := Thread(target=server.run)).start()
            stack.callback(thread.join)
            stack.callback(server.stop)
            return server.address

        yield start


@pytest.fixture
def view_command():
    """Start ``ictal view`` as a user would, and return the process and the address that it prints."""
    with ExitStack() as stack:

        def start(*arguments):
            command = [sys.executable, "-m", "ictal", "view", *map(str, arguments), "--no-browser"]
            process = stack.enter_context(subprocess.Popen(command, stdout=subprocess.PIPE, text=True))
            stack.callback(process.kill)
            return process, process.stdout.readline().strip()

        yield start


@pytest.fixture(scope="session")
def detector(tmp_path_factory):
    """A small detector's run, and the folder of its simulated cohort."""
    folder = tmp_path_factory.mktemp("detector")
    channels = ("F7", "F8", "T7", "C3", "C4", "T8")
    simulate_timelines(folder / "data", patients=4, hours=0.25, seizures=2, ictal=1.5, channels=channels)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("ictal.report.charts.image", lambda *_, **__: "")
        return ictal.study("detect", folder / "data", out=folder / "run", jobs=1, folds=2, repeats=1), folder / "data"
