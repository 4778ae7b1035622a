"""The system's Firefox, kept off the network and driven over WebDriver BiDi."""

import json
import os
import re
import shutil
import subprocess
import time
from contextlib import contextmanager
from itertools import count

from websockets.sync.client import connect

FIREFOX = shutil.which("firefox-esr") or shutil.which("firefox")
ENTER = "\ue007"


def eventually(find, seconds=60):
    deadline = time.monotonic() + seconds
    while not (found := find()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return found


class Tab:
    def __init__(self, socket):
        self._socket, self._ids = socket, count()
        self.send("session.new", capabilities={})
        self.context = self.send("browsingContext.getTree")["contexts"][0]["context"]

    def send(self, method, **params):
        number = next(self._ids)
        self._socket.send(json.dumps({"id": number, "method": method, "params": params}))
        while (reply := json.loads(self._socket.recv(timeout=60))).get("id") != number:
            pass
        assert reply["type"] == "success", reply
        return reply["result"]

    def open(self, url):
        self.send("browsingContext.navigate", context=self.context, url=url, wait="complete")

    def reload(self):
        self.send("browsingContext.reload", context=self.context, wait="complete")

    def evaluate(self, expression):
        target = {"context": self.context}
        found = self.send(
            "script.evaluate", expression=expression, target=target, awaitPromise=True
        )
        assert found["type"] == "success", found
        return found["result"].get("value")

    def type(self, keys):
        presses = [{"type": way, "value": key} for key in keys for way in ("keyDown", "keyUp")]
        keyboard = {"type": "key", "id": "keyboard", "actions": presses}
        self.send("input.performActions", context=self.context, actions=[keyboard])


@contextmanager
def firefox(folder):
    """A tab. The profile, the log and the downloads go in the folder."""
    profile, log = folder / "profile", folder / "firefox.log"
    settings = {
        "browser.download.dir": str(folder),
        "browser.download.folderList": 2,
        "network.dns.disabled": True,
    }
    profile.mkdir()
    lines = (f"user_pref({json.dumps(n)}, {json.dumps(v)});\n" for n, v in settings.items())
    (profile / "user.js").write_text("".join(lines))
    command = [FIREFOX, "--headless", "--profile", profile, "--remote-debugging-port", "0"]
    own_home = os.environ | {"HOME": str(folder)}
    with (
        log.open("w") as output,
        subprocess.Popen(command, stdout=output, stderr=output, env=own_home) as process,
    ):
        try:
            address = eventually(lambda: re.search(r"ws://\S+(?=\n)", log.read_text()))[0]
            with connect(f"{address}/session", proxy=None) as socket:
                yield Tab(socket)
        finally:
            process.terminate()
