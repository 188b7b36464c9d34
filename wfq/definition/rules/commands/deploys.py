"""Where the word `deploy` is an order.

To most programs it is a folder, a user or a database, and a false alarm has no way round. So it
counts only as a script's name, or after a program that is known to take orders.
"""

import re

_TAKE_ONE_ORDER = (
    "amplify architect azd bun cdk cdktf chalice composer convex copilot dbt deno dep deployctl eb "
    "firebase fly flyctl forge gatsby hexo hugo just kamal lerna meteor mike mise modal netlify "
    "nox npm ntl nx pdm pipenv pixi pnpm poe prefect railway rails rye sam serverless skaffold "
    "sls sst supabase tox truffle turbo vc vercel wrangler yarn zappa"
)
_TAKE_MANY_ORDERS = (
    "ant cap fab gmake gradle gradlew grunt gulp inv invoke lein mage make mina mix mvn mvnw rake "
    "sbt task"
)
_SCRIPT = re.compile(r"(re)?deploy([-_:.].*)?|.*[-_]deploy")
_ORDER = re.compile(r"deploy(:.+)?")
_ONLY_LOOKS = re.compile(
    r"(^|[-_:])(check|status|logs?|list|plan|test|verify|report|dry(run)?|diff|lint|validate)"
    r"($|[-_:])"
)


def is_deploy_script(name: str) -> bool:
    return bool(_SCRIPT.fullmatch(name)) and not _ONLY_LOOKS.search(name)


def is_told_to_deploy(name: str, operands: list[str], local: bool) -> bool:
    if name in _TAKE_MANY_ORDERS.split():
        orders = operands
    elif name in _TAKE_ONE_ORDER.split():
        orders = (
            operands[1:2] if operands[:1] in (["run"], ["run-script"], ["task"]) else operands[:1]
        )
    else:
        orders = operands[:1] if local else []
    return any(_ORDER.fullmatch(order) and not _ONLY_LOOKS.search(order) for order in orders)
