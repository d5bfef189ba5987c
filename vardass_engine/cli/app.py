"""Open the app in a browser."""

import sys
from argparse import ArgumentParser, Namespace

from vardass_engine.paths import APP_ROOT


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--port", type=int, help="By default 8501, or the next one that is free.")
    parser.add_argument("--no-browser", action="store_true", help="Only print the address.")


def run(arguments: Namespace) -> None:
    from streamlit.web.cli import main

    sys.argv = ["streamlit", "run", str(APP_ROOT / "app.py")]
    if arguments.port is not None:
        sys.argv.append(f"--server.port={arguments.port}")
    if arguments.no_browser:
        sys.argv.append("--server.headless=true")
    main(prog_name="streamlit")
