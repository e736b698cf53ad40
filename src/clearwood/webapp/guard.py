"""The layer around the whole application that lets in only the person who has its address."""

import secrets

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse, RedirectResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_REFUSAL = "This is not the workbench's address. Use the whole address that it printed."
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self' 'unsafe-inline'; "
    "img-src 'self' data:; connect-src 'self' ws://{host}; base-uri 'none'; form-action 'none'; "
    "frame-ancestors 'none'"
)
_HEADERS = {
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
}


class Guard:
    """The token starts every path. A cookie would also be sent to every other local port."""

    def __init__(self, app: ASGIApp, port: int) -> None:
        self.token = secrets.token_hex(24)
        # Other users can read a browser's command line, so that gets an address which works once.
        self.ticket = secrets.token_hex(24)
        self._ticket_used = False
        self._app = app
        self._hosts = [
            name + ("" if port == 80 else f":{port}") for name in ("127.0.0.1", "localhost")
        ]
        self.origin = f"http://{self._hosts[0]}"

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        headers = Headers(scope=scope)
        host = headers.get("host", "")
        is_own = host in self._hosts and headers.getlist("origin") in ([], [f"http://{host}"])
        first, slash, _ = scope["path"].removeprefix("/").partition("/")

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                policy = _POLICY.format(host=host if is_own else self._hosts[0])
                MutableHeaders(scope=message).update(_HEADERS | {"Content-Security-Policy": policy})
            await send(message)

        if is_own and slash and _same(first, self.token):
            await self._app(scope | {"root_path": f"/{self.token}"}, receive, send_with_headers)  # type: ignore[operator]
        elif scope["type"] == "websocket":
            await send({"type": "websocket.close"})
        elif is_own and (_same(first, self.token) or self._redeems(first)):
            await RedirectResponse(f"/{self.token}/")(scope, receive, send_with_headers)
        else:
            await PlainTextResponse(_REFUSAL, 403)(scope, receive, send_with_headers)

    def _redeems(self, given: str) -> bool:
        if self._ticket_used or not _same(given, self.ticket):
            return False
        self._ticket_used = True
        return True


def _same(given: str, secret: str) -> bool:
    return secrets.compare_digest(given.encode(errors="replace"), secret.encode())
