"""Where people open the pages and Flower: as `wfq.toml` says, or else where `wfq up` put them."""

from urllib.parse import urlsplit

from wfq.ledger import deployments
from wfq.ledger.store import Store
from wfq.local.address import own_up
from wfq.model.settings import Settings


def pages_url(store: Store, settings: Settings) -> str | None:
    """With no slash at its end, and no secret."""
    if url := deployments.deployed_config(store).links.pages:
        return url
    up = own_up(settings, store.url, store.prefix)
    # On a shared Redis, whoever gets a link is not likely to be at this machine.
    return up.web_url if up and up.follows_home else None


def flower_url(store: Store, settings: Settings, *, with_login: bool = False) -> str | None:
    """Only `wfq up` knows the login. It is for nobody but an admin of the whole fleet."""
    if url := deployments.deployed_config(store).links.flower:
        return url
    if not ((up := own_up(settings, store.url, store.prefix)) and up.flower_url):
        return None
    parts = urlsplit(up.flower_url)
    return up.flower_url if with_login else f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}"
