"""A guarded server on the loopback address, which runs in the background."""

import asyncio
import errno
import socket
import threading
from functools import cache

import uvicorn
from starlette.types import ASGIApp

from clearwood.errors import ClearwoodError, option
from clearwood.webapp.guard import Guard

_SECONDS_TO_CLOSE = 2


def listen(port: int | None) -> socket.socket:
    """With no port, the system chooses a free one."""
    if not isinstance(port or 0, int) or not 0 <= (port or 0) < 2**16:
        raise ClearwoodError(f"{option('port', port)} is no port. Give a number up to 65535.")
    try:
        return socket.create_server(("127.0.0.1", port or 0))
    except OSError as error:
        fault = "is in use" if error.errno == errno.EADDRINUSE else "cannot be used"
        raise ClearwoodError(
            f"Port {port} {fault}. Give another, or leave out {option('port').rstrip('=')} "
            "to get a free one."
        ) from None


class Server:
    def __init__(self, app: ASGIApp, listener: socket.socket) -> None:
        self.guard = Guard(app, listener.getsockname()[1])
        config = uvicorn.Config(
            self.guard,
            lifespan="off",
            log_config=None,
            access_log=False,  # each line would hold the token
            proxy_headers=False,
            server_header=False,
            ws_ping_interval=None,  # a laptop that sleeps keeps its page
            timeout_graceful_shutdown=_SECONDS_TO_CLOSE,
        )
        config.load()
        self._uvicorn = uvicorn.Server(config)
        self._serving = asyncio.run_coroutine_threadsafe(self._uvicorn.serve([listener]), _loop())

    def stop(self) -> None:
        self._uvicorn.should_exit = True
        self._serving.result()


@cache
def _loop() -> asyncio.AbstractEventLoop:
    """One for all servers, since Shiny has one lock in a process, and that belongs to one loop."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="clearwood-server", daemon=True).start()
    return loop
