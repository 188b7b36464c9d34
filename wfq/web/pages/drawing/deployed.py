"""The chart of a deployed workflow, with the classes of its connections.

A plan does not keep those. So its definition is judged again, in a home made of what bears on them:
its actions' manifests, and the definitions of the workflows that it follows or calls.
"""

import re
from functools import lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory

from wfq.definition.actions import MANIFEST
from wfq.definition.home import SUFFIX, Home
from wfq.definition.validate import validate
from wfq.ledger.bundles import Bundles
from wfq.model.config import Config
from wfq.model.plan import SCORER
from wfq.web.pages.drawing.charts import Chart, chart_of_draft, chart_of_plan

_A_MANIFEST = re.compile(rf"actions/\w[\w.-]*/{re.escape(MANIFEST)}")


@lru_cache(maxsize=128)
def chart_of_bundle(bundles: Bundles, bundle: str, upstreams: tuple[str, ...]) -> Chart:
    """`upstreams` are the bundles of the workflows that it follows."""
    own = bundles.manifest(bundle)
    called = (each for name, each in own.pinned.items() if not name.endswith(SCORER))
    plans = [bundles.manifest(each).plan for each in (*upstreams, *called, bundle)]
    actions = {path: file.hash for path, file in own.files.items() if _A_MANIFEST.fullmatch(path)}
    contents = bundles.contents({*actions.values(), *(plan.definition_hash for plan in plans)})
    try:
        with TemporaryDirectory() as folder:
            for path, digest in actions.items():
                Path(folder, path).parent.mkdir(parents=True, exist_ok=True)
                Path(folder, path).write_bytes(contents[digest])
            texts = {Path(folder, p.name + SUFFIX): contents[p.definition_hash] for p in plans}
            home, name = Home(Path(folder), texts), own.plan.name
            if draft := validate(home, Path(folder, name + SUFFIX), Config()).draft:
                return chart_of_draft(name, draft)
    except OSError:  # The server has nowhere to write.
        pass
    return chart_of_plan(own.plan)
