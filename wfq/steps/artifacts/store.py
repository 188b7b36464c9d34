"""The files in a store, streamed in and out.

A copy is `<two digits>/<digest>.<owner>`. Each owner has its own, so a sweep that removes one
never races with another run's upload of the same content. A copy has that name only once whole.
"""

# `Path` interns its parts, so one that holds a run's id would make a worker grow.
# ruff: noqa: PTH105, PTH108, PTH118, PTH119, PTH120

import hashlib
import os
import re
import secrets
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple

from wfq.model.artifacts import Artifact
from wfq.steps.artifacts.filesystems import Mount, mounted
from wfq.steps.artifacts.local_files import CHUNK, chunks_of, written
from wfq.steps.artifacts.shelf import ArtifactError, Shelf

_S3_PART = 8 << 20
_SFTP_READ = 255 << 10  # the most that OpenSSH gives at once
_MOST_S3_PARTS = 9000
_MOST_COPIES_TRIED = 5
_SHARD = re.compile(r"[0-9a-f]{2}")
_COPY = re.compile(r"([0-9a-f]{64})\.([0-9a-f-]{36}|until-[0-9]{1,12})(\.[0-9a-f]{8}\.part)?")


class Copy(NamedTuple):
    path: str
    digest: str
    owner: str
    is_whole: bool
    written_at: float  # in seconds, by the store's clock


@contextmanager
def open_store(shelf: Shelf, check: Callable[[], None] = lambda: None) -> Iterator["ArtifactStore"]:
    """`check` is called between chunks, and raises to end a transfer. Raises ArtifactError."""
    with mounted(shelf) as mount:
        yield ArtifactStore(mount, shelf.owner, check)


class ArtifactStore:
    def __init__(self, mount: Mount, owner: str, check: Callable[[], None]) -> None:
        self._fs, self._protocol, self._root = mount
        self._owner = owner
        self._check = check

    def put(self, file: str | Path) -> Artifact:
        artifact = Artifact(*self._pour(chunks_of(file), lambda _: None), os.path.basename(file))
        with self._writing(self._own_path(artifact), artifact.size) as write:
            if self._pour(chunks_of(file), write) != (artifact.digest, artifact.size):
                raise ArtifactError("the file changed while it was read; finish writing it first")
        return artifact

    def try_writing(self) -> None:
        with self._writing(self._own_path(Artifact(hashlib.sha256().hexdigest(), 0, "")), 0):
            pass

    def get(self, artifact: Artifact, file: str | Path) -> None:
        """The file appears whole and checked, or not at all."""
        draft = os.path.join(os.path.dirname(file), f".{secrets.token_hex(8)}.part")
        cause = "the store does not have it: it has expired, or was put in another store"
        try:
            for path in self._paths_of(artifact):
                with suppress(FileNotFoundError), written(draft) as write:
                    found = self._pour(self._read(path, artifact.size), write)
                    if found == (artifact.digest, artifact.size):
                        os.replace(draft, file)
                        return
                    cause = "its copy in the store does not have the reference's digest and size"
        finally:
            with suppress(FileNotFoundError, NotADirectoryError):
                os.unlink(draft)
        raise ArtifactError(f"{cause}; run the step that made it again", permanent=True)

    def shards(self) -> list[str]:
        names = (entry["name"].rpartition("/")[2] for entry in self._list(self._root))
        return sorted(filter(_SHARD.fullmatch, names))

    def copies(self, shard: str) -> Iterator[Copy]:
        """Anything else that is there is not wfq's."""
        for entry in self._list(f"{self._root}/{shard}"):
            found = _COPY.fullmatch(entry["name"].rpartition("/")[2])
            if found and entry["type"] == "file":
                at = entry.get("mtime") or entry["LastModified"]
                seconds = at.timestamp() if isinstance(at, datetime) else at
                yield Copy(entry["name"], found[1], found[2], not found[3], seconds)

    def remove(self, path: str) -> None:
        with suppress(FileNotFoundError):
            self._fs.rm_file(path)

    def _list(self, folder: str) -> list[dict[str, Any]]:
        try:
            return list(self._fs.ls(folder, detail=True))
        except FileNotFoundError:
            return []

    def _own_path(self, artifact: Artifact) -> str:
        if not _COPY.fullmatch(name := f"{artifact.digest}.{self._owner}"):
            raise ArtifactError("the run's id is not one that wfq gives", permanent=True)
        return f"{self._root}/{name[:2]}/{name}"

    def _paths_of(self, artifact: Artifact) -> Iterator[str]:
        yield (own := self._own_path(artifact))
        copies = (c for c in self.copies(artifact.digest[:2]) if c.digest == artifact.digest)
        others = sorted((c.written_at, c.path) for c in copies if c.is_whole and c.path != own)
        yield from (path for _, path in others[::-1][:_MOST_COPIES_TRIED])

    def _pour(self, chunks: Iterable[bytes], write: Callable[[bytes], object]) -> tuple[str, int]:
        digest, size = hashlib.sha256(), 0
        for chunk in chunks:
            self._check()
            digest.update(chunk)
            size += len(chunk)
            write(chunk)
        return digest.hexdigest(), size

    def _read(self, path: str, size: int) -> Iterator[bytes]:
        if (found := self._fs.size(path)) != size:
            yield b"" if size else b"."  # Enough to fail the check, and nothing is fetched.
            return
        if self._protocol == "s3":
            for start in range(0, found, _S3_PART):
                yield self._fs.cat_file(path, start=start, end=min(start + _S3_PART, found))
            return
        with self._fs.open(path, "rb") as file:
            if self._protocol == "sftp":  # paramiko's prefetch can hold a whole file in memory.
                file.MAX_REQUEST_SIZE = _SFTP_READ
            for _ in range(0, found, CHUNK):
                yield file.read(CHUNK)

    @contextmanager
    def _writing(self, path: str, size: int) -> Iterator[Callable[[bytes], object]]:
        if self._protocol == "s3":
            part = max(_S3_PART, size // _MOST_S3_PARTS)
            upload = self._fs.open(path, "wb", block_size=part)
            try:
                yield upload.write
                upload.close()
            except BaseException:
                upload.closed = True  # Or collecting it would complete the upload.
                with suppress(Exception):
                    upload.discard()
                raise
            return
        draft = f"{path}.{secrets.token_hex(4)}.part"
        self._make(path.rpartition("/")[0])
        try:
            with closing(self._fs.open(draft, "wb")) as file:
                if self._protocol == "sftp":
                    file.set_pipelined()
                yield file.write
            if self._fs.size(draft) != size:  # A pipelined write's error can go unheard.
                raise ArtifactError("the store kept only part of the file; it may be full")
            self._fs.mv(draft, path)
        except BaseException:
            with suppress(Exception):
                self.remove(draft)
            raise

    def _make(self, folder: str) -> None:
        if not self._fs.exists(folder):
            self._make(folder.rpartition("/")[0] or "/")
            try:
                self._fs.mkdir(folder, create_parents=False)
            except OSError:
                if not self._fs.exists(folder):  # Another worker may just have made it.
                    raise
