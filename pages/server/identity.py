"""Telling the owner from guests, by secrets in cookies.

The peer's address and forwarding headers prove nothing: a reverse proxy connects over loopback.
"""

import secrets
from collections.abc import Mapping
from contextvars import ContextVar
from functools import cache
from hashlib import sha256
from urllib.parse import urlsplit

import streamlit as st
from starlette.requests import cookie_parser
from streamlit.runtime.scriptrunner import get_script_run_ctx

from vardass_engine.paths import OWNER, home, within

GUEST_COOKIE = "vardass-guest"
# The gate sets it for a request, and with that for a download that its socket asks for.
asking: ContextVar[str | None] = ContextVar("asking", default=None)


@cache
def token() -> str:
    """The owner's secret. It is stored, so that a browser stays the owner's after a restart."""
    with within(OWNER):
        file = home() / "token"
    if not (file.exists() and file.read_text().strip()):
        file.touch(0o600)
        file.write_text(secrets.token_urlsafe(24))
    return file.read_text().strip()


def is_token(text: str) -> bool:
    return secrets.compare_digest(text.encode(), token().encode())


def owner_cookie() -> str:
    """Ports share their cookies, so servers with different tokens need different names."""
    return f"vardass-owner-{_digest(token())[:8]}"


def cookies(headers: Mapping[str, str]) -> dict[str, str]:
    return cookie_parser(headers.get("cookie", ""))


def is_own_page(headers: Mapping[str, str]) -> bool:
    """A page from another port is sent our cookies too, and must not act with them."""
    origin = headers.get("origin")
    listed = origin in st.get_option("server.corsAllowedOrigins")
    return origin is None or listed or urlsplit(origin).netloc == headers.get("host")


def scope_of(headers: Mapping[str, str]) -> str | None:
    """A guest's folder is named after a digest, so its name does not give their secret away."""
    sent = cookies(headers)
    if is_own_page(headers) and is_token(sent.get(owner_cookie(), "")):
        return OWNER
    return f"guest-{_digest(sent[GUEST_COOKIE])}" if sent.get(GUEST_COOKIE) else None


def find_scope() -> str | None:
    """Scripts, their callbacks and their fragments run on a thread of one session's own."""
    if asking.get() is None and get_script_run_ctx(suppress_warning=True):
        asking.set(scope_of(st.context.headers))  # kept, since the browser may leave mid-script
    return asking.get()


def _digest(secret: str) -> str:
    return sha256(secret.encode()).hexdigest()[:32]
