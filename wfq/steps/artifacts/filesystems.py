"""From `[artifacts]` to an fsspec filesystem. Its libraries are imported by the first transfer."""

import os
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import asdict
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import unquote, urlsplit

from wfq.model.artifacts import Artifacts, protocol_of
from wfq.model.config import FROM_ENVIRONMENT
from wfq.model.errors import WfqError
from wfq.model.extras import has_extra
from wfq.steps.artifacts.shelf import ArtifactError, Shelf

_CONNECT_SECONDS = 15
_SILENT_SECONDS = 60
_LOGINS = {
    "file": "its permissions",
    "s3": "artifacts.access_key and secret_key, or the AWS_ variables",
    "sftp": "its user, and artifacts.key_file or password",
}


class Mount(NamedTuple):
    fs: Any
    protocol: str
    root: str


@contextmanager
def mounted(shelf: Shelf) -> Iterator[Mount]:
    """Whatever a library raises in the block leaves it as an ArtifactError."""
    settings = Artifacts(**{k: _value(k, v) for k, v in asdict(shelf.settings).items() if v})
    protocol = _protocol(settings, shelf)
    try:
        with _mount(protocol, settings, shelf) as mount:
            yield mount
    except WfqError:
        raise
    except Exception as error:
        store = "the store in artifacts.url" if settings.url else f"the folder {shelf.folder}"
        if refusal := _refusal(protocol, error):
            raise ArtifactError(f"{store} {refusal}") from None
        raise ArtifactError(f"{store} {_fault(protocol, error)}", passing=True) from None


def _value(key: str, written: str) -> str:
    if not written.startswith(FROM_ENVIRONMENT):
        return written
    name = written.removeprefix(FROM_ENVIRONMENT)
    if not (value := os.environ.get(name, "").strip()):
        raise ArtifactError(f"{name}, which artifacts.{key} names, is not set there")
    return value


def _protocol(settings: Artifacts, shelf: Shelf) -> str:
    if not (settings.url or shelf.folder):
        mend = "set url under [artifacts] in wfq.toml, and deploy with --all"
        raise ArtifactError(f"the fleet has no store for files; {mend}", permanent=True)
    try:
        protocol = protocol_of(settings.url) if settings.url else "file"
    except ValueError as cause:
        raise ArtifactError(f"artifacts.url {cause}") from None
    if protocol != "file" and not has_extra(protocol):
        raise ArtifactError(f"artifacts.url needs an extra there: pip install 'wfq[{protocol}]'")
    return protocol


@contextmanager
def _mount(protocol: str, settings: Artifacts, shelf: Shelf) -> Iterator[Mount]:
    url = (settings.url or "").rstrip("/")
    if protocol == "s3":
        yield Mount(_s3(settings), protocol, f"{url.partition('://')[2]}/{shelf.section}")
    elif protocol == "sftp":
        fs = _sftp(settings)
        with closing(fs.client):
            fs.ftp.get_channel().settimeout(_SILENT_SECONDS)
            yield Mount(fs, protocol, f"{unquote(urlsplit(url).path)}/{shelf.section}")
    else:
        from fsspec.implementations.local import LocalFileSystem

        root = Path(url.removeprefix("file://"), shelf.section).expanduser()
        if not settings.url and shelf.folder:
            (root := shelf.folder).mkdir(mode=0o700, parents=True, exist_ok=True)
        yield Mount(LocalFileSystem(), protocol, str(root))


@lru_cache(maxsize=2)  # fsspec's own cache keeps one for each thread, for ever.
def _s3(settings: Artifacts) -> Any:
    import fsspec

    return fsspec.filesystem(
        "s3",
        endpoint_url=settings.endpoint,
        key=settings.access_key,
        secret=settings.secret_key,
        client_kwargs={"region_name": settings.region},
        config_kwargs={"connect_timeout": _CONNECT_SECONDS, "read_timeout": _SILENT_SECONDS},
        fixed_upload_size=True,  # Cloudflare R2 takes no other.
        use_listings_cache=False,
        skip_instance_cache=True,
    )


def _sftp(settings: Artifacts) -> Any:
    import fsspec
    from paramiko import MissingHostKeyPolicy  # type: ignore[import-untyped]

    if not (known := (settings.host_key or "").split()):
        cause = "SFTP needs artifacts.host_key; set it to what `ssh-keyscan HOST` prints"
        raise ArtifactError(cause, permanent=True)

    class Pinned(MissingHostKeyPolicy):  # type: ignore[misc]
        def missing_host_key(self, client: Any, hostname: str, key: Any) -> None:
            if key.get_base64() not in known:
                client.close()
                offered = f"{key.get_name()} key, {key.fingerprint}"
                raise ArtifactError(f"the server's {offered}, is not in artifacts.host_key")

    key_file = settings.key_file and Path(settings.key_file).expanduser()
    if key_file and not os.access(key_file, os.R_OK):
        raise ArtifactError("the file in artifacts.key_file cannot be read there")
    url, unnamed = urlsplit(settings.url or ""), not (key_file or settings.password)
    return fsspec.filesystem(
        "sftp",
        host=url.hostname,
        port=url.port or 22,
        username=url.username and unquote(url.username),
        password=settings.password,
        key_filename=key_file and str(key_file),
        allow_agent=unnamed,
        look_for_keys=unnamed,
        host_key_policy=Pinned(),
        timeout=_CONNECT_SECONDS,
        skip_instance_cache=True,
    )


def _refusal(protocol: str, error: Exception) -> str | None:
    kind = type(error).__name__
    if isinstance(error, PermissionError) or "Authentication" in kind or "Credentials" in kind:
        return f"refused access; check {_LOGINS[protocol]}"
    if isinstance(error, FileNotFoundError) and protocol == "s3":
        return "has no such bucket; create it"
    return "sent a copy that does not have its digest" if "Checksum" in kind else None


def _fault(protocol: str, error: Exception) -> str:
    """A library's own message is left out, since a server's reply can quote a key."""
    kind = type(error).__name__
    if "Connect" in kind or "Timeout" in kind or kind == "gaierror":
        return f"cannot be reached ({kind})"
    if reply := getattr(error.__cause__, "response", None):  # S3's
        kind = reply.get("Error", {}).get("Code", kind)
    elif isinstance(error, OSError) and error.errno:
        kind = os.strerror(error.errno)
    return f"failed: {kind}"
