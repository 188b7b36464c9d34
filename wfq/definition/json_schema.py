"""The JSON Schema of format v2, for editors.

It comes from the models that validation uses, and accepts whatever they accept. What spans fields
or files is left to validation.
"""

from collections.abc import Mapping

from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core import core_schema

from wfq.definition.draft7 import metaschema
from wfq.definition.format.descriptions import DESCRIPTIONS
from wfq.definition.format.fields import Part
from wfq.definition.format.flow import GROUPS, TESTS, Exit, When
from wfq.definition.format.steps import ID_PATTERN, STEP_KINDS
from wfq.definition.format.triggers import TRIGGER_TYPES
from wfq.definition.format.undo import NOT_IN_AN_UNDO, UNDO_KINDS
from wfq.definition.format.workflow import NESTED, Workflow
from wfq.model.lanes import BUILT_IN_LANES
from wfq.model.values import Json

_PROMPT = {"oneOf": [{"required": ["prompt"]}, {"required": ["prompt_file"]}]}


class _Generator(GenerateJsonSchema):
    def nullable_schema(self, schema: core_schema.NullableSchema) -> JsonSchemaValue:
        return self.generate_inner(schema["schema"])  # None stands for absent, and is not written.

    def tagged_union_schema(self, schema: core_schema.TaggedUnionSchema) -> JsonSchemaValue:
        return {"anyOf": [self.generate_inner(choice) for choice in schema["choices"].values()]}

    def dict_schema(self, schema: core_schema.DictSchema) -> JsonSchemaValue:
        found = super().dict_schema(schema)
        return found | {"additionalProperties": False} if "patternProperties" in found else found

    def default_schema(self, schema: core_schema.WithDefaultSchema) -> JsonSchemaValue:
        # pydantic would take the `$ref` in the default mapping for one of its own.
        inner, default = self.generate_inner(schema["schema"]), schema.get("default")
        is_plain = isinstance(default, str | int) and default != ""
        return inner | {"default": default} if is_plain else inner

    def field_title_should_be_set(self, schema: object) -> bool:
        return False


def format_schema() -> dict[str, Json]:
    models: list[type[Part]] = [*NESTED.values(), When, Exit]
    models += [*STEP_KINDS.values(), *TRIGGER_TYPES.values()]
    parts = {model.__name__: _part(model) for model in models}
    parts["CommandStep"]["required"].append("side_effects")
    parts["When"]["oneOf"] = [
        *({"required": ["ref", test], "maxProperties": 2} for test in TESTS),
        *({"required": [group], "maxProperties": 1} for group in GROUPS),
    ]
    parts["Undo"] = {
        "allOf": [_to("Step")],
        "properties": {"kind": {"enum": list(UNDO_KINDS)}},
        "propertyNames": {"not": {"enum": list(NOT_IN_AN_UNDO)}},
    }
    top = _part(Workflow)
    top["properties"]["steps"] |= {
        "propertyNames": {"pattern": f"^{ID_PATTERN}$"},
        "additionalProperties": _to("Step"),
    }
    top["properties"]["triggers"]["items"] = _to("Trigger")
    step = _one_of("kind", STEP_KINDS, "Step")
    step["allOf"].append({"if": {"required": ["kind"]}, "else": _to("ActionStep")})
    trigger = _one_of("type", TRIGGER_TYPES, "Trigger") | {"required": ["type"]}
    shared = {"Step": step, "Trigger": trigger, "Schema": metaschema(_to("Schema"))}
    return {
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": "A wfq workflow",
        **top,
        "definitions": parts | shared,
    }


def _part(model: type[Part]) -> dict[str, Json]:
    schema = model.model_json_schema(
        ref_template="#/definitions/{model}", schema_generator=_Generator
    )
    schema = schema.get("$defs", {}).get(model.__name__, schema)  # where it holds itself
    told: dict[str, str] = {}
    for ancestor in reversed(model.__mro__):
        told |= DESCRIPTIONS.get(ancestor.__name__, {})
    fields = {key: _field(key, each, told[key]) for key, each in schema["properties"].items()}
    return {
        "type": "object",
        "properties": fields,
        "required": schema.get("required", []),
        "additionalProperties": False,
        **(_PROMPT if "prompt" in fields else {}),
    }


def _field(key: str, schema: dict[str, Json], description: str) -> dict[str, Json]:
    if key in ("input", "output"):
        schema = _to("Schema")
    elif key == "undo":
        schema = _to("Undo")
    elif key == "lane":
        schema = schema | {"examples": list(BUILT_IN_LANES)}
    if "$ref" in schema:  # Draft-07 ignores whatever stands beside one.
        schema = {"allOf": [{"$ref": schema["$ref"]}]}
    return {"description": description, **schema}


def _one_of(key: str, models: Mapping[str, type[Part]], base: str) -> dict[str, Json]:
    """With `if`, an editor shows the faults of the variety that is meant and not of them all."""
    return {
        "type": "object",
        "properties": {key: {"description": DESCRIPTIONS[base][key], "enum": list(models)}},
        "allOf": [
            {
                "if": {"required": [key], "properties": {key: {"const": name}}},
                "then": _to(model.__name__),
            }
            for name, model in models.items()
        ],
    }


def _to(name: str) -> dict[str, Json]:
    return {"$ref": f"#/definitions/{name}"}
