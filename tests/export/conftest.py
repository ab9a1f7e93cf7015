"""Browsers for the tests of the web page."""

import pytest
from support.caps import IS_SANITIZED
from support.web import Chromium, Firefox


def running(kind, folders):
    browser = kind(folders.mktemp(kind.__name__))
    yield browser
    browser.quit()


@pytest.fixture(scope="session")
def chromium(tmp_path_factory):
    yield from running(Chromium, tmp_path_factory)


@pytest.fixture(scope="session")
def firefox(tmp_path_factory):
    if IS_SANITIZED:
        pytest.skip("the sanitizers see the same exports in the tests with Chromium")
    yield from running(Firefox, tmp_path_factory)


def watched(browser):
    browser.resize(1280, 800)
    yield browser
    assert browser.complaints() == []


@pytest.fixture
def web(chromium):
    yield from watched(chromium)


@pytest.fixture(params=["chromium", "firefox"])
def either(request):
    yield from watched(request.getfixturevalue(request.param))
