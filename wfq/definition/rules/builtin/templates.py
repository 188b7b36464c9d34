"""A written template is parsed, and never compiled: compiling evaluates its constants."""

from typing import TYPE_CHECKING

from wfq.definition.draft import Draft
from wfq.definition.phrases import quoted
from wfq.definition.rules.builtin.users import TEMPLATE, is_spelt, written_inputs

if TYPE_CHECKING:
    from jinja2 import nodes

_JINJAS_OWN = ("loop", "caller", "varargs", "kwargs", "self", "super")


def templates_can_render(draft: Draft) -> None:
    for name, _, written in written_inputs(draft, TEMPLATE):
        if not isinstance(text := written.get("template"), str):
            continue
        import jinja2

        place, environment = ("steps", name, "with", "template"), jinja2.Environment()
        try:
            tree = environment.parse(text)
        except (jinja2.TemplateSyntaxError, RecursionError, ValueError) as error:
            line, fault = getattr(error, "lineno", 1), str(error).partition("\n")[0].rstrip(".")
            cause = f"Line {line} of the template of {name} is not Jinja: {fault}."
            mend = "Mend it, or put {% raw %} and {% endraw %} round what is only text."
            draft.findings.error(place, "invalid-value", cause, mend)
            continue
        if not is_spelt(values := written.get("values", {})):
            continue
        for missing in sorted(_needed(tree) - {*values, *environment.globals, *_JINJAS_OWN}):
            cause = f"The template of {name} uses {quoted(missing)}, which its values lack."
            path = missing if missing in ("input", "item", "index") else "…"
            mend = f"It sees only what is under values: add {missing}: {{ $ref: {path} }} there."
            mend = draft.findings.suggest(missing, values, mend)
            draft.findings.warn(place, "invalid-reference", cause, mend)


def _needed(tree: "nodes.Template") -> set[str]:
    """The names that it reads, and nowhere sets, tests or gives a default."""
    from jinja2 import nodes

    names = list(tree.find_all(nodes.Name))
    own = {each.name for each in names if each.ctx != "load"}
    own |= {macro.name for macro in tree.find_all(nodes.Macro)}
    guards: list[nodes.Filter | nodes.Test] = [*tree.find_all(nodes.Filter)]
    for guard in [*guards, *tree.find_all(nodes.Test)]:
        is_guard = guard.name in ("default", "d", "defined", "undefined")
        if is_guard and isinstance(guard.node, nodes.Name):
            own.add(guard.node.name)
    return {each.name for each in names} - own
