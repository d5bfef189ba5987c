"""Every request passes here, and leaves as the owner's or as one guest's."""

import secrets
from urllib.parse import quote, urlencode, urlsplit

import streamlit as st
from starlette.datastructures import MutableHeaders
from starlette.middleware.body_limit import RequestBodyLimitMiddleware
from starlette.requests import HTTPConnection
from starlette.responses import RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocketClose

from pages.server import identity
from pages.server.guest_socket import GuestSocket
from pages.server.launch import redeem
from vardass_engine import guests
from vardass_engine.cli.app import LOOPBACK
from vardass_engine.paths import OWNER

_YEAR = 365 * 24 * 3600


class Gate:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app
        self._guests_app = RequestBodyLimitMiddleware(GuestSocket(app), guests.room())

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self._app(scope, receive, send)
        request, headers = HTTPConnection(scope), MutableHeaders(scope=scope)
        if scope["type"] == "websocket" and _is_foreign(headers):
            # Streamlit would refuse it too, but only after asking the internet for our address.
            return await WebSocketClose(1008)(scope, receive, send)
        if scope["type"] == "http" and "token" in request.query_params:
            return await _sign_in(request)(scope, receive, send)

        secret = _guest_secret(headers)
        if "text/html" in headers.get("accept", ""):
            send = _with_guest_cookie(send, request, secret)
        whose = identity.scope_of(headers)
        earlier = identity.asking.set(whose)
        try:
            await (self._app if whose == OWNER else self._guests_app)(scope, receive, send)
        finally:
            identity.asking.reset(earlier)


def _is_foreign(headers: MutableHeaders) -> bool:
    return (
        not identity.is_own_page(headers) and urlsplit(headers["origin"]).hostname not in LOOPBACK
    )


def _sign_in(request: HTTPConnection) -> Response:
    """Trade the token for a cookie, and take it out of the address before any page sees it."""
    rest = urlencode([pair for pair in request.query_params.multi_items() if pair[0] != "token"])
    # Relative, since behind a proxy we do not know our own address.
    page = "./" + quote(request.scope["path"].rpartition("/")[2])
    response = RedirectResponse(f"{page}?{rest}" if rest else page, 303)
    response.headers["cache-control"] = "no-store"
    offered = request.query_params["token"]
    if identity.is_token(offered) or redeem(offered):
        response.headers["set-cookie"] = _cookie(request, identity.owner_cookie(), identity.token())
    return response


def _guest_secret(headers: MutableHeaders) -> str:
    """A request that came without one is given a new one."""
    sent = "; ".join(headers.getlist("cookie"))
    secret = identity.cookies({"cookie": sent}).get(identity.GUEST_COOKIE, "")
    if not (len(secret) == 48 and secret.isascii() and secret.isalnum()):
        secret = secrets.token_hex(24)
        sent += f"; {identity.GUEST_COOKIE}={secret}"
    headers["cookie"] = sent
    return secret


def _with_guest_cookie(send: Send, request: HTTPConnection, secret: str) -> Send:
    async def sending(message: Message) -> None:
        if message["type"] == "http.response.start":
            headers = MutableHeaders(scope=message)
            headers.append("set-cookie", _cookie(request, identity.GUEST_COOKIE, secret))
            headers["cache-control"] = "private, no-cache"  # or a proxy might hand it to others
        await send(message)

    return sending


def _cookie(request: HTTPConnection, name: str, value: str) -> str:
    secure = "; Secure" * (request.scope["scheme"] == "https")
    base = st.get_option("server.baseUrlPath").strip("/")
    return f"{name}={value}; Max-Age={_YEAR}; Path=/{base}; HttpOnly; SameSite=Lax{secure}"
