"""Opens exported pages in headless Chromium, and watches for errors and requests."""

import json
import os
import shutil

import pytest

from .workspace import require

FLAGS = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--window-size=1280,800",
]


class Chromium:
    def __init__(self, folder):
        require("chromium", "chromedriver")
        webdriver = pytest.importorskip("selenium.webdriver")
        options = webdriver.ChromeOptions()
        options.binary_location = shutil.which("chromium")
        as_root = ["--no-sandbox"] if os.geteuid() == 0 else []
        for flag in [*FLAGS, *as_root, f"--user-data-dir={folder}"]:
            options.add_argument(flag)
        options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
        service = webdriver.chrome.service.Service(shutil.which("chromedriver"))
        self.driver = webdriver.Chrome(service=service, options=options)

    def open(self, path, place=""):
        self.driver.get("about:blank")
        self.driver.get(path.as_uri() + place)

    def back(self):
        """The driver's own may return before a step within one page has been taken."""
        self.driver.execute_async_script(
            "addEventListener('hashchange', () => arguments[0](), {once: true}); history.back()"
        )

    def complaints(self):
        """What was written to the console, or requested besides the page, since the last call."""
        log = self.driver.get_log("performance")
        events = [json.loads(entry["message"])["message"] for entry in log]
        requests = [
            event["params"]["request"]["url"]
            for event in events
            if event["method"] == "Network.requestWillBeSent"
            and event["params"].get("type") != "Document"
            and event["params"]["documentURL"].startswith("file:")
        ]
        messages = [entry["message"] for entry in self.driver.get_log("browser")]
        # Chromium's own start page, and the empty icon, are not the page's doing.
        return [text for text in messages + requests if not text.startswith(("chrome:", "data:,"))]

    def evaluate(self, expression, *arguments):
        """Waits until the page has followed the last change of its URL."""
        script = (
            f"setTimeout(() => setTimeout(() => arguments[arguments.length - 1]({expression})))"
        )
        return self.driver.execute_async_script(script, *arguments)

    def texts(self, selector):
        return self.evaluate(
            "[...document.querySelectorAll(arguments[0])].map((found) => found.textContent)",
            selector,
        )

    def click(self, selector, text=""):
        """Clicks the first such element that holds the text."""
        index = next(index for index, its in enumerate(self.texts(selector)) if text in its)
        self.driver.find_elements("css selector", selector)[index].click()

    def press(self, *keys):
        """Each is a character, or a name such as ENTER."""
        from selenium.webdriver import Keys

        for key in keys:
            self.evaluate("document.activeElement").send_keys(getattr(Keys, key, key))
