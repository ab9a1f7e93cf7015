"""Opens exported pages in headless Chromium or Firefox, and watches for errors and requests."""

import base64
import json
import os
import shutil
import socket
import subprocess
import time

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
    "--disable-ipc-flooding-protection",  # which limits the changes of the URL in a second
    "--window-size=1280,800",
]

PREFERENCES = {
    "marionette.port": 0,
    "network.dns.disabled": True,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "fission.autostart": False,
    "dom.ipc.processPrelaunch.enabled": False,
}

# As WebDriver spells them.
KEYS = {
    "TAB": "\ue004",
    "ENTER": "\ue007",
    "ESCAPE": "\ue00c",
    "LEFT": "\ue012",
    "UP": "\ue013",
    "RIGHT": "\ue014",
    "DOWN": "\ue015",
}


def export(workspace, *arguments, **options):
    workspace.hotloop("export", "--to", "html", "-o", "page.html", *arguments, **options)
    return workspace / "page.html"


class Browser:
    """What tests do with a page. A subclass speaks WebDriver to one browser."""

    def open(self, path, place=""):
        self.visit("about:blank")
        self.visit(path.as_uri() + place)

    def back(self):
        """The driver's own may return before a step within one page has been taken."""
        self.run(
            "addEventListener('hashchange', () => arguments[0](), {once: true}); history.back()"
        )

    def evaluate(self, expression, *arguments):
        """Waits until the page has followed the last change of its URL. `await go(URL)` in the
        expression takes another step."""
        script = f"""
            const pause = () => new Promise((resume) => setTimeout(resume));
            const go = (place) => place === location.hash || new Promise((resume) => {{
                addEventListener("hashchange", () => resume(), {{once: true}});
                location.hash = place;
            }});
            const all = (selector) => [...document.querySelectorAll(selector)];
            pause().then(pause).then(async () => [await ({expression})], (error) => error)
                .catch(String).then(arguments[arguments.length - 1]);"""
        result = self.run(script, *arguments)
        assert isinstance(result, list), result
        return result[0]

    def texts(self, selector):
        return self.evaluate("all(arguments[0]).map((found) => found.textContent)", selector)

    def box(self, selector, text=""):
        """The left, top, right and bottom of the first such element that holds the text."""
        return self.evaluate(
            """all(arguments[0]).filter((found) => found.textContent.includes(arguments[1]))
                .map((found) => found.getClientRects()[0]).filter(Boolean)
                .map(({left, top, right, bottom}) => [left, top, right, bottom])[0]""",
            selector,
            text,
        )

    def is_in_view(self, selector, text=""):
        """Whether its left end can be seen without scrolling."""
        left, top, _, bottom = self.box(selector, text)
        found = "document.elementFromPoint(arguments[0], arguments[1])?.closest(arguments[2])"
        return self.evaluate(f"Boolean({found})", left + 2, (top + bottom) / 2, selector)

    def drag(self, *points):
        moves = [{"type": "pointerMove", "x": int(x), "y": int(y)} for x, y in points]
        down, up = ({"type": kind, "button": 0} for kind in ("pointerDown", "pointerUp"))
        self.act({"type": "pointer", "id": "mouse", "actions": [moves[0], down, *moves[1:], up]})

    def click(self, selector, text=""):
        self.evaluate(
            """all(arguments[0]).find((found) => found.textContent.includes(arguments[1]))
                .scrollIntoView({block: "nearest"})""",
            selector,
            text,
        )
        left, top, right, bottom = self.box(selector, text)
        self.drag((min(left + 10, (left + right) / 2), (top + bottom) / 2))

    def press(self, *keys):
        """Each is a character, or a name such as ENTER."""
        for key in keys:
            self.evaluate("0")
            steps = [{"type": kind, "value": KEYS.get(key, key)} for kind in ("keyDown", "keyUp")]
            self.act({"type": "key", "id": "keyboard", "actions": steps})


class Chromium(Browser):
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

    def visit(self, url):
        self.driver.get(url)

    def run(self, script, *arguments):
        return self.driver.execute_async_script(script, *arguments)

    def act(self, source):
        for action in source["actions"]:
            action.setdefault("duration", 0)
        self.driver.execute("actions", {"actions": [source]})

    def resize(self, width, height):
        size = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", size)

    def screenshot(self):
        return self.driver.get_screenshot_as_png()

    def quit(self):
        self.driver.quit()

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


class Firefox(Browser):
    """Debian has no geckodriver, so this speaks to Firefox's Marionette port itself."""

    def __init__(self, folder):
        require("firefox-esr")
        lines = [f'user_pref("{name}", {json.dumps(to)});' for name, to in PREFERENCES.items()]
        (folder / "user.js").write_text("\n".join(lines))
        self.process = subprocess.Popen(
            ["firefox-esr", "--headless", "--marionette", "--no-remote", "--profile", folder],
            env={**os.environ, "HOME": str(folder)},
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        port = folder / "MarionetteActivePort"
        while not port.exists() or not port.read_text():
            assert self.process.poll() is None, "Firefox ended"
            time.sleep(0.05)
        self.stream = socket.create_connection(("127.0.0.1", int(port.read_text()))).makefile("rwb")
        self.errors = []
        self.receive()
        self.send("WebDriver:NewSession")
        self.send("WebDriver:SetTimeouts", script=120_000)

    def receive(self):
        length = b""
        while (byte := self.stream.read(1)) not in (b":", b""):
            length += byte
        return json.loads(self.stream.read(int(length)))

    def send(self, command, **parameters):
        message = json.dumps([0, 0, command, parameters]).encode()
        self.stream.write(b"%d:%s" % (len(message), message))
        self.stream.flush()
        _, _, error, result = self.receive()
        assert not error, error
        return result and result.get("value")

    def visit(self, url):
        """An error while the page loads is not caught, but leaves it empty."""
        self.errors = self.complaints()
        self.send("WebDriver:Navigate", url=url)
        self.run(
            """window.errors = [];
            addEventListener("error", ({message}) => window.errors.push(message));
            arguments[0]();"""
        )

    def run(self, script, *arguments):
        return self.send("WebDriver:ExecuteAsyncScript", script=script, args=arguments)

    def act(self, source):
        self.send("WebDriver:PerformActions", actions=[source])

    def resize(self, width, height):
        """It makes no window narrower than about 500 pixels."""
        frame = self.evaluate("outerHeight - innerHeight")
        self.send("WebDriver:SetWindowRect", width=width, height=height + frame)

    def screenshot(self):
        return base64.b64decode(self.send("WebDriver:TakeScreenshot", full=False))

    def quit(self):
        self.stream.close()
        self.process.terminate()
        self.process.wait()

    def complaints(self):
        """The script's errors since the last call."""
        errors, self.errors = self.errors, []
        return errors + self.run("arguments[0](window.errors?.splice(0) ?? [])")
