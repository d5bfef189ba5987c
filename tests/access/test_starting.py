"""Each way to start the app, from a folder that is not the checkout."""

import os
import re
import socket
import subprocess
import sys
import time
from contextlib import ExitStack
from http.client import HTTPConnection
from urllib.parse import urlsplit

import psutil
import pytest
from driver import ROOT, free_port, running
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from vardass_engine.cli import main

LAUNCHERS = {
    "vardass": ["vardass_engine", "app", "--port"],
    "streamlit": ["streamlit", "run", ROOT / "app.py", "--server.port"],
    "uvicorn": ["uvicorn", "app:app", f"--app-dir={ROOT}", "--port"],
}
# Loaded by the server and its workers. It notes any attempt to reach out, and stops it.
WATCH = """
import os, sys, webbrowser

def note(name, line):
    with open(os.path.join(os.environ["VARDASS_HOME"], name), "a") as file:
        print(line, file=file)

def watch(event, arguments):
    if event in ("socket.connect", "socket.getaddrinfo") and "127.0.0.1" not in str(arguments[:2]):
        note("contacted", arguments)
        raise OSError("blocked by the test")

sys.addaudithook(watch)
webbrowser.open = lambda address: note("opened", address)
"""


@pytest.fixture
def start(home, tmp_path, monkeypatch):
    """Starts a server. It returns the process, its port and the query that it printed."""
    (tmp_path / "sitecustomize.py").write_text(WATCH)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    monkeypatch.setenv("STREAMLIT_SERVER_HEADLESS", "false")

    def start(launcher):
        port, log = free_port(), tmp_path / "log"
        output = servers.enter_context(log.open("w"))
        command = [*LAUNCHERS[launcher], str(port)]
        server = servers.enter_context(running(command, home, port, output))
        (query,) = re.findall(r"/\?token=\S+", log.read_text())
        return server, port, query

    with ExitStack() as servers:
        yield start
    assert not (home / "contacted").exists(), (home / "contacted").read_text()


def get(port, target):
    connection = HTTPConnection("127.0.0.1", port)
    connection.request("GET", target, headers={"Accept": "text/html"})
    return connection.getresponse()


def data_page(port, cookie="", first=None, **options):
    """The messages of one run of the Data page."""
    address, request = f"ws://127.0.0.1:{port}/_stcore/stream", BackMsg()
    request.rerun_script.page_name = "data"
    with connect(address, additional_headers={"Cookie": cookie}, proxy=None, **options) as stream:
        for message in filter(None, (first, request)):
            stream.send(message.SerializeToString())
        messages = [ForwardMsg.FromString(stream.recv(60))]
        while not messages[-1].HasField("script_finished"):
            messages.append(ForwardMsg.FromString(stream.recv(60)))
    assert "is ready to explore" in str(messages)
    return messages


def is_owners(messages):
    return "Local path" in str(messages)


@pytest.mark.parametrize("launcher", LAUNCHERS)
def test_it_is_private_and_the_printed_address_makes_the_owner(start, home, launcher):
    server, port, query = start(launcher)
    connections = psutil.Process(server.pid).net_connections()
    assert [c.laddr for c in connections if c.status == "LISTEN"] == [("127.0.0.1", port)]
    entry = get(port, query)
    assert (entry.status, entry.headers["location"]) == (303, "./")
    messages = data_page(port, entry.headers["set-cookie"].partition(";")[0])
    assert is_owners(messages)
    assert not messages[0].new_session.config.gather_usage_stats
    assert messages[0].new_session.custom_theme.base_font_size == 15
    assert sys.platform == "win32" or (home / "token").stat().st_mode & 0o077 == 0
    if launcher != "uvicorn":
        opened = urlsplit((home / "opened").read_text().strip())
        assert opened.port == port
        once, again = (get(port, f"/?{opened.query}").headers["set-cookie"] for _ in range(2))
        assert (once, again) == (entry.headers["set-cookie"], None)


def test_the_hubs_client_sends_no_telemetry(monkeypatch):
    monkeypatch.delenv("HF_HUB_DISABLE_TELEMETRY", raising=False)
    code = "import app, huggingface_hub.constants as hub; assert hub.HF_HUB_DISABLE_TELEMETRY"
    assert subprocess.run([sys.executable, "-c", code], cwd=ROOT).returncode == 0


def test_only_the_cookie_makes_the_owner_and_it_outlives_the_server(start, home):
    absent = home / "guests" / f"guest-{0:032}"
    absent.mkdir(parents=True)
    os.utime(absent, (0, time.time() - 8 * 24 * 3600))
    server, port, query = start("vardass")
    cookie = get(port, query).headers["set-cookie"].partition(";")[0]
    server.kill()
    _, port, _ = start("vardass")
    assert is_owners(data_page(port, cookie, origin=f"http://127.0.0.1:{port}"))
    assert not is_owners(data_page(port, cookie + "x"))
    assert not is_owners(data_page(port, cookie, origin="http://127.0.0.1:1"))
    with pytest.raises(InvalidStatus):
        data_page(port, cookie, origin="http://elsewhere.invalid")
    as_guest = data_page(port, first=BackMsg(load_git_info=True))
    assert not any(message.HasField("git_info_changed") for message in as_guest)
    assert not absent.exists()

    with socket.create_connection(("127.0.0.1", port)) as upload:
        upload.sendall(
            b"PUT /_stcore/upload_file/a/b HTTP/1.1\r\nHost: localhost\r\n"
            b"Content-Length: 2000000000\r\n\r\n"
        )
        assert b" 413 " in upload.recv(100)


@pytest.mark.parametrize(
    ("flags", "hosts"),
    [
        ([], []),
        (["--host=0.0.0.0"], ["*"]),
        (["--url=https://Lab.example/v/"], ["127.0.0.1", "localhost", "::1", "lab.example"]),
    ],
)
def test_other_host_names_are_served_only_on_request(flags, hosts, monkeypatch):
    monkeypatch.setattr("streamlit.web.cli.main", lambda prog_name: None)
    monkeypatch.setattr("sys.argv", [])
    assert main(["app", *flags]) == 0
    assert re.findall(r"allowedHosts=(\S+)", " ".join(sys.argv)) == hosts
    assert ("--server.address=0.0.0.0" in sys.argv) == ("--host=0.0.0.0" in flags)


def test_a_url_without_its_scheme_is_refused(capsys):
    assert main(["app", "--url=lab.example"]) == 1
    assert "https://lab.example" in capsys.readouterr().err
