"""Open the app in a browser."""

import sys
from argparse import ArgumentParser, Namespace
from urllib.parse import urlsplit

from vardass_engine.errors import InputError
from vardass_engine.paths import APP_ROOT

LOOPBACK = ("127.0.0.1", "localhost", "::1")


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--port", type=int, help="By default 8501, or the next one that is free.")
    parser.add_argument("--no-browser", action="store_true", help="Only print the address.")
    sharing = parser.add_argument_group("serving others, who come in as guests")
    sharing.add_argument("--host", help="Where to listen: 0.0.0.0 lets other computers connect.")
    sharing.add_argument("--url", help="The address that guests open, as at a reverse proxy.")


def run(arguments: Namespace) -> None:
    from streamlit.web.cli import main

    sys.argv = ["streamlit", "run", str(APP_ROOT / "app.py"), *streamlit_flags(arguments)]
    main(prog_name="streamlit")


def streamlit_flags(arguments: Namespace) -> list[str]:
    options = {
        "port": [arguments.port],
        "headless": [arguments.no_browser or None],
        "address": [arguments.host],
    }
    if arguments.url:
        url = urlsplit(arguments.url)
        if url.scheme not in ("http", "https") or not url.hostname:
            raise InputError(f"--url takes a whole address, such as https://{arguments.url}.")
        options |= {
            "allowedHosts": [*LOOPBACK, arguments.host, url.hostname],
            "corsAllowedOrigins": [f"{url.scheme}://{url.netloc.lower()}"],
            "baseUrlPath": [url.path.strip("/") or None],
        }
    elif arguments.host:
        options["allowedHosts"] = [*LOOPBACK] if arguments.host in LOOPBACK else ["*"]
    return [
        f"--server.{name}={value}"
        for name, values in options.items()
        for value in values
        if value is not None
    ]
