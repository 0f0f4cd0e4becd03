"""Listening for the browser."""

import ipaddress
import socket
import webbrowser
from threading import Thread

import uvicorn

import penbot
from penbot.studio.app import make_app
from penbot.studio.drive.offers import Offers
from penbot.studio.guard import Access

_USUAL_PORT = 8420


class Studio:
    """Listens from the moment that it is made, so `address` can be opened before `serve` is called."""

    def __init__(self, host: str = "127.0.0.1", port: int | None = None, offers: Offers | None = None) -> None:
        self._socket = _listen(host, port)
        bound, port = self._socket.getsockname()[:2]
        where = ipaddress.ip_address(bound)
        shown = socket.gethostname().lower() if where.is_unspecified else host.lower()
        access = Access(port, frozenset({"localhost", shown, f"{shown}.local"}), where.is_loopback)
        self.loopback_only = where.is_loopback
        self.address = f"http://{f'[{shown}]' if ':' in shown else shown}:{port}/?token={access.token}"
        app = make_app(access, offers or Offers())
        # No access log, since each path holds the token.
        config = uvicorn.Config(
            app, access_log=False, log_level="warning", ws="none", proxy_headers=False, lifespan="on"
        )
        self._server = uvicorn.Server(config)

    def serve(self, *, browser: bool = False) -> None:
        """Until Ctrl-C or `stop`."""
        if browser:
            Thread(target=webbrowser.open, args=[self.address], daemon=True).start()
        with self._socket:
            self._server.run([self._socket])

    def stop(self) -> None:
        self._server.should_exit = True


def _listen(host: str, port: int | None) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, _USUAL_PORT if port is None else port), family=family)
    except OSError as error:
        if port is None:
            return _listen(host, 0)
        raise penbot.BadInput(
            f"The studio can't listen on {host}, port {port}: {error.strerror}. Choose another --http-port or --host."
        ) from error
    # Its connections inherit this. Without it, a small reply waits 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
