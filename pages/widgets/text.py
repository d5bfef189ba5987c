"""Sentences on a page. They are escaped HTML, because Markdown would act on a user's text."""

from contextlib import suppress
from html import escape

import streamlit as st

from pages.widgets.glossary import explained
from vardass_engine.errors import plain_message
from vardass_engine.paths import LostScopeError, is_owner, without_paths


def lead(finding: str, *details: str) -> None:
    """The sentence that a page opens with."""
    st.html(_paragraph("lead", finding) + _paragraph("aside", *details))


def heading(title: str, *details: str) -> None:
    st.html(_paragraph("heading", title) + _paragraph("aside", *details))


def aside(*sentences: str) -> None:
    st.html(_paragraph("aside", *sentences))


def notice(title: str, *details: str) -> None:
    st.html(f'<div class="notice">{_paragraph("heading", title)}{_paragraph("", *details)}</div>')


def refusal(message: object) -> None:
    _alert(without_paths(str(message)))


def show_refusal(error: Exception) -> bool:
    """Show an error as its plain message. If it has none, only the owner gets the traceback."""
    with suppress(LostScopeError):
        if message := plain_message(error):
            refusal(message)
            return True
        if is_owner():
            return False
    _alert("Something went wrong on the server. Its owner can find the details in its log.")
    return True


def _alert(text: str) -> None:
    st.html(f'<div class="notice error" role="alert">{escape(text)}</div>')


def _paragraph(style: str, *sentences: str) -> str:
    marked = escape if style == "lead" else explained
    text = marked(" ".join(filter(None, sentences)))
    return f'<div class="{style}">{text}</div>' if text else ""
