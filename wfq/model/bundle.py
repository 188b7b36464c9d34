"""A bundle: a plan and the files that its steps need, addressed by content."""

import hashlib
import json
from dataclasses import asdict, dataclass, field
from functools import cache, cached_property
from typing import TYPE_CHECKING

from wfq.model.errors import WfqError
from wfq.model.plan import Plan
from wfq.model.values import dump

if TYPE_CHECKING:
    from pydantic import TypeAdapter

FORMAT = 1


def content_hash(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


@dataclass(frozen=True)
class BundleFile:
    hash: str
    executable: bool = False


@dataclass(frozen=True)
class Manifest:
    plan: Plan
    files: dict[str, BundleFile]  # by POSIX path, relative to the home
    format: int = FORMAT

    @staticmethod
    def decode(data: bytes) -> "Manifest":
        fields = json.loads(data)
        if fields["format"] > FORMAT:
            raise WfqError(
                f"The bundle has format {fields['format']}, and this wfq reads up to {FORMAT}. "
                "Upgrade wfq on this machine."
            )
        return _manifests().validate_python(fields)


@dataclass(frozen=True)
class Bundle:
    manifest: Manifest
    contents: dict[str, bytes] = field(repr=False)  # by content hash

    @cached_property
    def encoded(self) -> bytes:
        return dump(asdict(self.manifest))

    @cached_property
    def hash(self) -> str:
        return content_hash(self.encoded)

    @property
    def plan(self) -> Plan:
        return self.manifest.plan


@cache
def _manifests() -> "TypeAdapter[Manifest]":
    from pydantic import TypeAdapter  # Slow to import, and most commands never need it.

    return TypeAdapter(Manifest)
