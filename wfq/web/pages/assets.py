"""Styles and scripts. Their path holds a digest of them all, so a browser keeps them for good."""

import hashlib
from functools import cache
from pathlib import Path

from fastapi import APIRouter, Response

from wfq.web.problems import Problem

router = APIRouter(include_in_schema=False)

_TYPES = {".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}


@cache
def _files() -> dict[str, bytes]:
    paths = sorted(Path(__file__).with_name("static").iterdir())
    return {path.name: path.read_bytes() for path in paths if path.suffix in _TYPES}


@cache
def digest() -> str:
    return hashlib.sha256(b"".join(_files().values())).hexdigest()[:12]


@router.get("/static/{version}/{name}")
async def get_asset(version: str, name: str) -> Response:
    if name not in _files():
        raise Problem(404, "not-found", "There is no such file.")
    # During an upgrade, a page from one release may ask a server of another.
    keep = "public, max-age=31536000, immutable" if version == digest() else "no-store"
    return Response(_files()[name], 200, {"Cache-Control": keep}, _TYPES[Path(name).suffix])
