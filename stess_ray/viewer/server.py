"""A viser server that only this machine can reach, and only its own page can drive."""

import io
import socket
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from http import HTTPStatus
from typing import Any
from unittest.mock import patch

import viser
from websockets.asyncio.server import ServerConnection, serve
from websockets.http11 import Request, Response

from stess_ray.config import ConfigError

HOST, USUAL_PORT = "127.0.0.1", 8080
# The browser then lets the page load nothing from elsewhere, and lets no other page frame it.
_CONTENT_POLICY = (
    "default-src 'self' data: blob: 'unsafe-inline' 'unsafe-eval'; frame-ancestors 'none'"
)


class _UnsharedServer(viser.ViserServer):
    def request_share_url(self, verbose: bool = True) -> None:
        """Hiding the button is not enough, as any client can ask for the relay."""


def listen(port: int | None) -> socket.socket:
    """With no port asked for, the usual one if it is free, or else any."""
    try:
        return socket.create_server((HOST, USUAL_PORT if port is None else port))
    except OSError as error:
        if port is None:
            return socket.create_server((HOST, 0))
        reason = str(error.strerror).partition(" (")[0].lower()
        raise ConfigError(
            f"--port: cannot listen on {port} ({reason}); choose another, or leave --port out"
        ) from None


@contextmanager
def open_server(listener: socket.socket, title: str) -> Iterator[viser.ViserServer]:
    """viser has no setting for origins or for a socket, so its one call of `serve` gets both."""

    def guarded_serve(handler: Any, *_: Any, process_request: Any, **options: Any) -> serve:
        def answer(connection: ServerConnection, request: Request) -> Response | None:
            if not _is_from_own_page(request):
                return connection.respond(HTTPStatus.FORBIDDEN, "Open the printed address.\n")
            if response := process_request(connection, request):
                response.headers["Content-Security-Policy"] = _CONTENT_POLICY
            return response

        return serve(handler, sock=listener, process_request=answer, **options)

    # It prints a banner even when it is not verbose, and a line when it stops.
    with patch("websockets.asyncio.server.serve", guarded_serve), redirect_stdout(io.StringIO()):
        server = _UnsharedServer(HOST, listener.getsockname()[1], title, verbose=False)
    try:
        server.gui.configure_theme(show_logo=False, show_share_button=False)
        yield server
    finally:
        with redirect_stdout(io.StringIO()):
            server.stop()


def _is_from_own_page(request: Request) -> bool:
    """Any port will do, as ssh may forward another. Another name may be a rebound domain's."""
    host, origins = ",".join(request.headers.get_all("Host")), request.headers.get_all("Origin")
    return host.partition(":")[0] in (HOST, "localhost") and origins in ([], [f"http://{host}"])
