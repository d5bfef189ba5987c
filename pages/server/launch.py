"""As the server starts: the owner's address in the terminal, and in a browser."""

import asyncio
import secrets
import sys
import webbrowser
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from threading import Thread

import streamlit as st
from streamlit import runtime
from streamlit.web.server.server_util import get_display_address, get_url

from pages.server import identity
from pages.server.downloads import outlast_other_pages
from vardass_engine import guests
from vardass_engine.cli.app import LOOPBACK
from vardass_engine.paths import serve_others

_tickets: set[str] = set()


@asynccontextmanager
async def lifespan(app: st.App) -> AsyncIterator[None]:
    serve_others(identity.find_scope)
    outlast_other_pages(runtime.get_instance().media_file_mgr)
    _welcome()
    tidying = asyncio.create_task(_forget_absent_guests())
    yield
    tidying.cancel()


def redeem(ticket: str) -> bool:
    valid = ticket in _tickets
    _tickets.discard(ticket)
    return valid


def _welcome() -> None:
    query = f"/?token={identity.token()}"
    if "streamlit.web.cli" not in sys.modules:  # another ASGI server chose the port
        print(f"\n  To be the owner, add this to the app's address: {query}\n", flush=True)
        return
    host = st.get_option("server.address") or "localhost"
    shown = get_display_address(host)
    address = get_url(f"[{shown}]" if ":" in shown else shown)
    print(f"\n  VaRDASS is at {address}{query}")
    print("  That address makes you the owner. Without its token, it lets in a guest.")
    if host not in LOOPBACK:
        print(f"  Other computers can connect, since it listens on {host}.")
    print(flush=True)
    if not st.get_option("server.headless"):
        # Other users of this computer can read a command line, so this token works only once.
        _tickets.add(ticket := secrets.token_urlsafe())
        Thread(target=webbrowser.open, args=[f"{address}/?token={ticket}"], daemon=True).start()


async def _forget_absent_guests() -> None:
    while True:
        await asyncio.to_thread(guests.forget_absent)
        await asyncio.sleep(3600)
