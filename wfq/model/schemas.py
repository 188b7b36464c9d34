"""Values checked against draft-07 schemas."""

from dataclasses import dataclass

from wfq.model.values import Json


@dataclass(frozen=True)
class Misfit:
    """How a value breaks its schema, as two one-line clauses that start with the subject.

    `line` quotes nothing of the value, not even a key that the schema does not declare, so it may
    enter the ledger. `detail` is for the value's owner.
    """

    line: str
    detail: str


class Schema:
    def __init__(self, document: Json) -> None:
        self.document = document

    def misfit(self, value: Json, subject: str) -> Misfit | None:
        """None if the value fits. `subject` names the value, such as `input`."""
        if self.document is True:
            return None
        from jsonschema import Draft7Validator

        for error in Draft7Validator(self.document).iter_errors(value):
            return Misfit(f"{subject} breaks `{error.validator}`", f"{subject}: {error.message}")
        return None
