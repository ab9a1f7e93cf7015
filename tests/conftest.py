"""Fixtures for the end-to-end tests. The helpers behind them are in support/."""

import http.server
import signal
import threading

import pytest

pytest.register_assert_rewrite("support")

from support import SHARED_RECORDINGS, Workspace  # noqa: E402
from support.browsed import compile_browsed  # noqa: E402
from support.tmux import Tmux  # noqa: E402

pytest_plugins = ["support.tiers"]


def pytest_configure():
    """A shell's background job ignores Ctrl-C, which the programs under test would inherit."""
    if signal.getsignal(signal.SIGINT) == signal.SIG_IGN:
        signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture
def workspace(tmp_path):
    """A folder and a home directory of this test's own."""
    return Workspace(tmp_path)


@pytest.fixture(scope="module")
def module_workspace(tmp_path_factory):
    """The same for programs and recordings that a module's tests share and do not change."""
    return Workspace(tmp_path_factory.mktemp("module"))


@pytest.fixture(scope="session")
def recordings():
    """The folder of public recordings, which is not part of the repository."""
    if not SHARED_RECORDINGS.is_dir():
        pytest.skip("the public recordings are not in ../shared/recordings")
    return SHARED_RECORDINGS


@pytest.fixture(scope="session")
def trio(tmp_path_factory):
    """A program with the functions alpha, beta and omega, for made-up recordings to point into."""
    return Workspace(tmp_path_factory.mktemp("trio")).compile("trio.c")


@pytest.fixture
def debuginfod(workspace):
    """Serves the folder `served` on the loopback address. Gives the settings that lead to it."""

    class Handler(http.server.SimpleHTTPRequestHandler):
        def __init__(self, *arguments):
            super().__init__(*arguments, directory=workspace / "served")

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield {"DEBUGINFOD_URLS": f"http://127.0.0.1:{server.server_port}", "no_proxy": "*"}
        server.shutdown()


@pytest.fixture(scope="session")
def browsed(tmp_path_factory):
    """The program that the browser's tests move about in."""
    return compile_browsed(Workspace(tmp_path_factory.mktemp("browsed")))


@pytest.fixture
def tmux(workspace):
    tmux = Tmux(workspace)
    yield tmux
    tmux.close()
