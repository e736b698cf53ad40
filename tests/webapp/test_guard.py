"""Who is let in. Each test asks its own server, with no browser."""

import http.client
import json
import socket
from contextlib import contextmanager
from itertools import count
from queue import Queue
from urllib.parse import urlsplit

import pytest
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

import clearwood as cw
from tests.webapp.browser import loans

FOREIGN = "example.invalid"  # only ever the text of a header


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CLEARWOOD_HOME", str(tmp_path_factory.mktemp("home")))
        with cw.workbench(loans(200), browser=False) as bench:
            yield urlsplit(bench.address)


def ask(server, path, method="GET", **headers):
    connection = http.client.HTTPConnection(server.netloc, timeout=60)
    connection.request(method, path, b"a,b\n" if method == "POST" else None, headers)
    response = connection.getresponse()
    response.text = response.read().decode()
    connection.close()
    return response


def socket_to(server, path, host=None, **options):
    own = socket.create_connection((server.hostname, server.port))
    return connect(f"ws://{host or server.netloc}{path}websocket/", sock=own, **options)


@contextmanager
def actions(server, view):
    """Gives a function that sends an action as the page would, and returns the reply."""
    with socket_to(server, server.path) as page:
        page.send(json.dumps({"method": "init", "data": {}}))
        numbers = count()

        def send(name, revision=None, /, **arguments):
            request = {"name": name, "arguments": arguments, "view": view, "revision": revision}
            request["id"] = next(numbers)
            page.send(json.dumps({"method": "update", "data": {"request": request}}))
            while True:
                reply = json.loads(page.recv(180)).get("custom", {}).get("reply", {})
                if reply.get("id") == request["id"]:
                    return reply

        yield send


ROUTES = [("GET", ""), ("GET", "static/frame.js"), ("POST", "upload")]


@pytest.mark.parametrize(("method", "route"), ROUTES)
def test_each_route_needs_the_token_and_its_own_host_and_origin(server, method, route):
    path = server.path + route
    assert ask(server, path, method).status == 200
    assert ask(server, path, method, Origin=f"http://{server.netloc}").status == 200
    assert ask(server, path, method, Host=f"localhost:{server.port}").status == 200
    for wrong in ("/", server.path[:-2] + "/", server.path[:-1] + "0/", "/%C3%A9/"):
        assert ask(server, wrong + route, method).status == 403
    for host in (f"{FOREIGN}:{server.port}", "127.0.0.1", f"{server.netloc}.{FOREIGN}"):
        assert ask(server, path, method, Host=host).status == 403
    for origin in (f"http://{FOREIGN}", "null", f"http://127.0.0.1:{server.port + 1}"):
        assert ask(server, path, method, Origin=origin).status == 403


def test_so_does_a_download():
    with cw.workbench(loans(200), "bad", model="empty tree", browser=False) as bench:
        own, script = urlsplit(bench.address), bench.session.download("script")
        with actions(own, "Download") as send:
            reply = send("download", send("connect")["screen"]["revision"], key="script")
        route = f"download/{reply['download']}"
        assert ask(own, own.path + route).text == script.data.decode()
        assert ask(own, f"/{route}").status == 403
        assert ask(own, own.path + route, Host=f"{FOREIGN}:{own.port}").status == 403
        assert ask(own, own.path + route, Origin=f"http://{FOREIGN}").status == 403


def test_so_does_the_socket(server):
    with socket_to(server, server.path, origin=f"http://{server.netloc}") as accepted:
        assert accepted.ping().wait(60)
    for path, options in [
        ("/", {}),
        (server.path, {"origin": f"http://{FOREIGN}"}),
        (server.path, {"host": f"{FOREIGN}:{server.port}"}),
    ]:
        with pytest.raises(InvalidStatus, match="403"), socket_to(server, path, **options):
            pass


def test_the_token_stays_in_the_address(server):
    page, refusal = ask(server, server.path), ask(server, "/")
    assert server.path.strip("/") not in refusal.text + str(refusal.headers)
    assert server.hostname == "127.0.0.1"
    assert page.headers["Set-Cookie"] is None
    assert page.headers["Referrer-Policy"] == "no-referrer"
    policy = page.headers["Content-Security-Policy"]
    for rule in ("default-src 'none'", "script-src 'self';", "frame-ancestors 'none'"):
        assert rule in policy


def test_no_route_leaves_its_folder(server):
    for route in ("static/../app.py", "static/%2e%2e/app.py", "download/..%2Fapp.py"):
        assert ask(server, server.path + route).status == 404


def test_the_browser_is_given_an_address_that_works_once(monkeypatch):
    opened = Queue()
    monkeypatch.setattr("webbrowser.open", opened.put)
    with cw.workbench() as bench:
        own, once = urlsplit(bench.address), urlsplit(opened.get(timeout=60))
        assert own.path.strip("/") not in once.geturl()
        assert ask(own, once.path).headers["Location"] == own.path
        assert ask(own, once.path).status == 403


def test_an_action_cannot_name_a_file_or_act_on_an_old_screen(server, tmp_path):
    private = tmp_path / "private.csv"
    loans(50).to_csv(private, index=False)
    with actions(server, "Data") as send:
        revision = send("connect")["screen"]["revision"]
        for name, arguments in [
            ("open", {"files": {str(private): str(private)}}),
            ("open_model", {"files": {str(private): "x"}}),
            ("choose", {"what": "model", "value": str(private)}),
            ("read", {"path": str(private)}),
            ("start", {"model": str(private)}),
        ]:
            reply = send(name, revision, **arguments)
            assert not reply["ok"]
            assert reply["screen"]["revision"] == revision
        assert "changed before" in send("start", "0.0")["message"]
