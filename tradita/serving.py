"""Open the browser page: from a server on 127.0.0.1, or in a notebook."""

import os
import socket
import sys
import warnings
import webbrowser
from collections.abc import Sequence
from importlib.util import find_spec
from typing import Annotated, Any

from pydantic import Field
lazy import uvicorn
lazy from solara.server.starlette import app
lazy from starlette.datastructures import Headers
lazy from starlette.middleware.trustedhost import TrustedHostMiddleware
lazy from starlette.websockets import WebSocketClose

from tradita import terminal
from tradita.language.support.arguments import checked
from tradita.language.support.errors import TraditaError
from tradita.scenarios.sources import Source
lazy from tradita.page import served, stage
lazy from tradita.page.choices import offered
lazy from tradita.page.layout import Page

HOST = "127.0.0.1"
_SOLARA = {
    "SOLARA_APP": "tradita.page.served",
    "SOLARA_MODE": "production",
    "SOLARA_TELEMETRY_MIXPANEL_ENABLE": "false",
    "SOLARA_THEME_SHOW_BANNER": "false",
    "SOLARA_THEME_LOADER": "plain",
    "SOLARA_KERNEL_CULL_TIMEOUT": "10m",
}


def _require_viz() -> None:
    if not (find_spec("solara") and find_spec("altair")):
        raise TraditaError('the page needs Solara. In Tradita\'s folder: pip install ".[viz]"')


@checked
def view(source: Source = "village", components: Sequence[Any] = ()) -> Any:
    """Return the browser page, for a Jupyter notebook to display. It needs the extra `viz`.

    Parameters
    ----------
    source : Scenario, or whatever `Scenario.load` takes
    components : list, optional
        Mesa's visualization components, or your own, to stand under the page and follow its model.

    Returns
    -------
    Solara element

    Examples
    --------
    >>> page = tradita.view("coda.csv")
    """
    _require_viz()

    return Page(offered(source), components)


@checked
def serve(
    source: Source = "village",
    port: Annotated[int, Field(ge=1, le=65535)] = 8765,
    open_browser: bool = True,
) -> None:
    """Serve the browser page on this machine alone, until Ctrl-C. It needs the extra `viz`.

    Parameters
    ----------
    source : Scenario, or whatever `Scenario.load` takes
    port : int
    open_browser : bool

    Examples
    --------
    >>> from multiprocessing import get_context
    >>> server = get_context("spawn").Process(target=tradita.serve, args=["village", 8765, False])
    >>> server.start()  # in a process of its own, because the call does not return
    >>> server.terminate()
    >>> server.join()
    """
    _require_viz()
    os.environ.update(_SOLARA)
    warnings.filterwarnings("ignore", "Cookies with samesite")  # advice for embedded pages

    served.scenarios.update(offered(source))
    # Mistakes show here and now, and the first tab need not wait for the kernels to compile.
    stage.warm_up(served.scenarios)
    try:
        listener = socket.create_server((HOST, port))
    except OSError as error:
        cause = os.strerror(error.errno or 0)
        raise TraditaError(f"port {port}: {cause}. Choose another with --port") from None

    config = uvicorn.Config(_for_own_pages(app), log_level="warning", timeout_graceful_shutdown=1)
    terminal.say(f"Tradita is at http://{HOST}:{port}. Ctrl-C stops it.")
    if open_browser:
        webbrowser.open(f"http://{HOST}:{port}")
    try:
        uvicorn.Server(config).run([listener])
    except KeyboardInterrupt:
        print(file=sys.stderr)


def _for_own_pages(app: Any) -> Any:
    """Any web page can call 127.0.0.1 through the user's browser, so admit only Tradita's own."""

    async def guarded(scope: Any, receive: Any, send: Any) -> None:
        if scope["type"] == "websocket":
            headers = Headers(scope=scope)
            if headers.get("origin") not in (None, f"http://{headers['host']}"):
                return await WebSocketClose(1008)(scope, receive, send)
        return await app(scope, receive, send)

    return TrustedHostMiddleware(guarded, [HOST, "localhost"])
