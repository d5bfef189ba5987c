"""Thumbnails by address, so that a map of thousands of rows fetches only those that are seen."""

from collections.abc import Iterable
from html import escape
from io import BytesIO
from typing import TYPE_CHECKING

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from vardass_engine.data.store import is_stored, open_dataset

if TYPE_CHECKING:
    import pandas as pd

SIDE = 96


def addresses(data_hash: str, rows: Iterable[int]) -> list[str]:
    """Rows are numbered through both domains."""
    return [f"thumbnails/{data_hash}/{row}" for row in rows]


def gallery(title: str, rows: "pd.DataFrame") -> str:
    """HTML for rows as their pictures, ten to a line, or else as the ids of the first half."""
    items = []
    shown = len(rows) if "image" in rows else max(len(rows) // 2, 5)
    for row in rows[:shown].to_dict("records"):
        name = escape(" · ".join(filter(None, [row["id"], row.get("label")])))
        picture = f'<img src="{row.get("image")}" title="{name}" alt="{name}">'
        items.append(picture if "image" in row else f'<span title="{name}">{name}</span>')
    return f'<div class="aside">{escape(title)}</div><div class="gallery">{"".join(items)}</div>'


def _serve(request: Request) -> Response:
    from PIL import Image

    data_hash, row = request.path_params["data_hash"], request.path_params["row"]
    for domain in open_dataset(data_hash).domains.values() if is_stored(data_hash) else ():
        if row < len(domain) and domain.images is not None:
            picture, file = Image.fromarray(domain.images[row].squeeze()), BytesIO()
            picture.resize((SIDE, SIDE)).save(file, "PNG")
            kept = {"Cache-Control": "private, max-age=86400"}
            return Response(file.getvalue(), headers=kept, media_type="image/png")
        row -= len(domain)
    return Response(status_code=404)


# Under any base path: asking Streamlit for it now would settle its options before ours are found.
ROUTE = Route("/{base:path}thumbnails/{data_hash}/{row:int}", _serve)
