"""The chart of a deployed workflow, with the classes of its connections.

A plan does not keep those. So its definition is judged again, in a home made of what bears on them:
its actions' manifests, and the definitions of the workflows that it follows or calls.
"""

import json
import os
from functools import lru_cache
from pathlib import Path

from wfq.definition.actions import MANIFEST
from wfq.definition.home import SUFFIX, Home
from wfq.definition.validate import validate
from wfq.ledger.bundles import Bundles
from wfq.model.config import Config
from wfq.model.kinds.action import Action
from wfq.model.plan import SCORER
from wfq.web.pages.drawing.charts import Chart, chart_of_draft, chart_of_plan

_NOWHERE = Path(os.devnull)


@lru_cache(maxsize=128)
def chart_of_bundle(bundles: Bundles, bundle: str, upstreams: tuple[str, ...]) -> Chart:
    """`upstreams` are the bundles of the workflows that it follows."""
    own = bundles.manifest(bundle)
    called = (each for name, each in own.pinned.items() if not name.endswith(SCORER))
    plans = [bundles.manifest(each).plan for each in (*upstreams, *called, bundle)]
    works = (step.work for step in own.plan.steps.values())
    used = (work for work in works if isinstance(work, Action) and not work.built_in)
    files = {each.name: own.files.get(f"{each.folder}/{MANIFEST}") for each in used}
    actions = {name: file.hash for name, file in files.items() if file}
    contents = bundles.contents({*actions.values(), *(plan.definition_hash for plan in plans)})
    home = Home(
        _NOWHERE,
        {_NOWHERE / (plan.name + SUFFIX): contents[plan.definition_hash] for plan in plans},
        {name: json.loads(contents[digest]) for name, digest in actions.items()},
    )
    draft = validate(home, _NOWHERE / (own.plan.name + SUFFIX), Config()).draft
    return chart_of_draft(own.plan.name, draft) if draft else chart_of_plan(own.plan)
