"""Who may reach the studio. It moves machines, and any web page that its user opens can send it requests.

The token is the first part of every path, or `?token=` for the page itself. A cookie would not do: browsers send those
to every other port of the same host too.
"""

import ipaddress
import secrets
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from starlette.datastructures import Headers, QueryParams
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

MOST_UPLOAD_BYTES = 64_000_000
_TOO_LARGE = f"That is over the studio's limit of {MOST_UPLOAD_BYTES / 1e6:g} MB for an upload. Use the command line."
_POLICY = "default-src 'self'; img-src 'self' blob:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
_HEADERS = [
    (b"content-security-policy", _POLICY.encode()),
    (b"referrer-policy", b"same-origin"),
    (b"x-content-type-options", b"nosniff"),
    (b"cache-control", b"no-store"),
]


@dataclass(frozen=True)
class Access:
    port: int
    names: frozenset[str] = frozenset({"localhost"})
    loopback_only: bool = True
    token: str = field(default_factory=lambda: secrets.token_urlsafe(18))

    def knows_host(self, header: str) -> bool:
        """A stranger can point a name of theirs at this computer, but not an address."""
        try:
            host = urlsplit(f"//{header}")
            if host.netloc != header or host.username is not None or (host.port or 80) != self.port:
                return False
            if host.hostname in self.names:
                return True
            return ipaddress.ip_address(host.hostname or "").is_loopback or not self.loopback_only
        except ValueError:
            return False

    def is_token(self, given: str) -> bool:
        return secrets.compare_digest(given.encode(errors="replace"), self.token.encode())


class Guard:
    def __init__(self, app: ASGIApp, access: Access) -> None:
        self._app, self._access = app, access

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self._app(scope, receive, send)
        received_bytes = 0

        async def receive_capped() -> Message:
            nonlocal received_bytes
            message = await receive()
            received_bytes += len(message.get("body", b""))
            if received_bytes > MOST_UPLOAD_BYTES:
                raise HTTPException(413, _TOO_LARGE)
            return message

        async def send_marked(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], *_HEADERS]
            await send(message)

        try:
            scope = self._admit(scope)
        except HTTPException as refusal:
            return await JSONResponse({"detail": refusal.detail}, refusal.status_code)(scope, receive, send_marked)
        return await self._app(scope, receive_capped, send_marked)

    def _admit(self, scope: Scope) -> Scope:
        headers = Headers(scope=scope)
        host = headers.get("host", "")
        if not self._access.knows_host(host):
            raise HTTPException(403, "The studio does not answer to that name. Use the address that it printed.")
        if headers.get("origin", f"http://{host}") != f"http://{host}":
            raise HTTPException(403, "The studio takes no requests from other pages.")
        first = scope["path"].removeprefix("/").partition("/")[0]
        if not self._access.is_token(first or QueryParams(scope["query_string"]).get("token", "")):
            raise HTTPException(403, "The token is missing or out of date. Open the address that the studio printed.")
        if int(headers.get("content-length", 0)) > MOST_UPLOAD_BYTES:
            raise HTTPException(413, _TOO_LARGE)
        return {**scope, "root_path": f"/{first}" if first else ""}
