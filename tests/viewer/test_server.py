"""Who may reach the server. Every request here goes to the test's own."""

from http.client import HTTPConnection

import psutil
import pytest
import viser
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from stess_ray.cli import app
from stess_ray.config import ConfigError
from stess_ray.viewer import server as serving


def test_only_its_own_page_on_loopback_gets_in(server, monkeypatch):
    port = server.get_port()
    listening = [one.laddr for one in psutil.Process().net_connections() if one.status == "LISTEN"]
    assert [one.ip for one in listening if one.port == port] == ["127.0.0.1"]

    def drive(origin):
        version = [f"viser-v{viser.__version__}"]
        with connect(
            f"ws://127.0.0.1:{port}", origin=origin, subprotocols=version, proxy=None
        ) as s:
            return s.recv(5)

    assert drive(f"http://127.0.0.1:{port}")
    for origin in ("https://other.test", f"http://127.0.0.1:{port + 1}", "null"):
        with pytest.raises(InvalidStatus, match="403"):
            drive(origin)

    for host, status in ((f"other.test:{port}", 403), ("localhost:9000", 200)):
        connection = HTTPConnection("127.0.0.1", port)
        connection.request("GET", "/", headers={"Host": host})
        assert (response := connection.getresponse()).status == status
        connection.close()
    assert "frame-ancestors 'none'" in response.getheader("Content-Security-Policy")

    monkeypatch.setattr("viser._viser.ViserTunnel", lambda *_: pytest.fail("a relay was opened"))
    assert server.request_share_url() is None


def test_a_taken_port_is_an_error_only_if_it_was_asked_for(monkeypatch):
    with serving.listen(0) as taken:
        port = taken.getsockname()[1]
        with pytest.raises(ConfigError, match=f"--port: cannot listen on {port} .* in use"):
            app(["view", "reach3d", "--port", str(port)], standalone_mode=False)
        monkeypatch.setattr(serving, "USUAL_PORT", port)
        with serving.listen(None) as other:
            assert other.getsockname()[1] != port


def test_what_has_no_cell_is_refused(tmp_path):
    with pytest.raises(ConfigError, match="Pendulum-v1 has no cell"):
        app(["view", "pendulum"], standalone_mode=False)
    with pytest.raises(ConfigError, match="not a run folder"):
        app(["view", str(tmp_path)], standalone_mode=False)
