"""The inventory."""

import msgspec
from fastapi import Response

from wfq.inventory.records import Runtime
from wfq.inventory.summary import Inventory
from wfq.web.access import Reader, inventory_for
from wfq.web.fleet import Fleet
from wfq.web.routing import router_for

router = router_for("inventory")


@router.get("/inventory", response_model=Inventory)
def get_inventory(fleet: Fleet, token: Reader, runtime: Runtime | None = None) -> Response:
    """Every workflow and reported job, with the findings. A namespace sees only its workflows."""
    found = inventory_for(fleet, token)
    if runtime:
        found = found.of_runtime(runtime)
    return Response(msgspec.json.encode(found), media_type="application/json")
