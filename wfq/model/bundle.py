"""A bundle: a plan and the files that its steps need, addressed by content."""

import hashlib
import json
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field, replace
from functools import cache, cached_property
from typing import TYPE_CHECKING

from wfq.model.errors import WfqError
from wfq.model.plan import Plan
from wfq.model.values import dump

if TYPE_CHECKING:
    from pydantic import TypeAdapter

FORMAT = 2  # A reader of 1 would ignore a fan-out, and take an undo for a step.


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
    # Other bundles' hashes: each called workflow's by its name, and any more under names that no
    # workflow can have. What stores, keeps or signs this bundle does so for them too.
    pinned: dict[str, str] = field(default_factory=dict)
    format: int = FORMAT

    @staticmethod
    def decode(data: bytes) -> "Manifest":
        fields = json.loads(data)
        if fields["format"] > FORMAT:
            raise WfqError(
                f"The bundle has format {fields['format']}, and this wfq reads up to {FORMAT}. "
                "Upgrade wfq on this machine."
            )
        for step in fields["plan"]["steps"].values() if fields["format"] == 1 else ():
            if (when := step.get("when")) and "equals" in when:
                when["operand"] = when.pop("equals")
        return _manifests().validate_python(fields)


@dataclass(frozen=True)
class Bundle:
    manifest: Manifest
    contents: dict[str, bytes] = field(repr=False)  # by content hash
    pinned: tuple["Bundle", ...] = field(default=(), repr=False, compare=False)

    def pinning(self, others: Mapping[str, "Bundle"]) -> "Bundle":
        hashes = self.manifest.pinned | {name: other.hash for name, other in others.items()}
        manifest = replace(self.manifest, pinned=hashes)
        return Bundle(manifest, self.contents, (*self.pinned, *others.values()))

    def encoded_as(self, data: bytes) -> "Bundle":
        """Keep the bytes that it came in. Another release might spell it, and so hash it, anew."""
        vars(self)["encoded"] = data
        return self

    @cached_property
    def encoded(self) -> bytes:
        return dump(asdict(self.manifest))

    @cached_property
    def hash(self) -> str:
        return content_hash(self.encoded)

    @property
    def plan(self) -> Plan:
        return self.manifest.plan


def with_pinned(bundles: Iterable[Bundle]) -> list[Bundle]:
    """These and all that they pin at any depth, each once, and after those that it pins."""
    found: dict[str, Bundle] = {}

    def visit(bundle: Bundle) -> None:
        if bundle.hash not in found:
            for other in bundle.pinned:
                visit(other)
            found[bundle.hash] = bundle

    for bundle in bundles:
        visit(bundle)
    return list(found.values())


@cache
def _manifests() -> "TypeAdapter[Manifest]":
    from pydantic import TypeAdapter  # Slow to import, and most commands never need it.

    return TypeAdapter(Manifest)
