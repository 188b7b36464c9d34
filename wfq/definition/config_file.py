"""`wfq.toml`, read into a Config."""

import os
from collections.abc import Callable, Collection
from dataclasses import fields
from functools import partial
from pathlib import Path
from typing import Any

from wfq.definition.artifact_store import read_artifacts
from wfq.definition.config_values import (
    read_alerting,
    read_authority,
    read_caller,
    read_ceiling,
    read_duration,
    read_link,
    read_principal,
    read_schedules,
)
from wfq.definition.issues import CURLY_QUOTES
from wfq.definition.lane_settings import lane_mistakes, read_lane_setting
from wfq.definition.limit_settings import limit_mistakes, read_limit_setting
from wfq.definition.maintenance import WINDOW_KEYS, read_window
from wfq.definition.phrases import as_typed, choose, nearest
from wfq.definition.source import Unreadable, read_source
from wfq.definition.webhook_settings import read_webhook_setting, webhook_mistakes
from wfq.model.artifacts import Artifacts
from wfq.model.config import (
    Alerts,
    Authority,
    Ceilings,
    Config,
    Links,
    Periods,
    Principal,
    Retention,
)
from wfq.model.errors import WfqError
from wfq.model.lanes import BUILT_IN_LANES, Caller, Lane
from wfq.model.limits import Limit
from wfq.model.schedules import Schedules
from wfq.model.webhooks import Webhook
from wfq.model.windows import Window

_HOMES = {"periods": Periods, "retention": Retention, "ceilings": Ceilings, "alerts": Alerts}


def read_config(path: Path) -> Config:
    """The defaults if there is no file. Raises WfqError with a line for each mistake."""
    if not os.path.lexists(path):
        return Config()
    import tomllib  # Slow to import, and many homes have no such file.

    file = as_typed(path)
    try:
        text = read_source(path)[1]
        document = tomllib.loads(text)
    except Unreadable as error:
        raise WfqError(f"{file}:{error.line}: {error}") from None
    except (ValueError, RecursionError) as error:
        mend = 'Write key = value lines, with text and durations in quotes, as in max_wait = "2h".'
        if any(quote in text for quote in CURLY_QUOTES):
            mend = 'Replace any curly quotes around values with straight ones (").'
        elif "\xa0" in text:
            mend = "Replace any no-break spaces (U+00A0) with ordinary ones."
        elif "\r" in text.replace("\r\n", ""):
            mend = "A line ends with a lone CR, which TOML forbids. Save it with LF line ends."
        raise WfqError(f"{file}: The TOML does not parse: {error}. {mend}") from None
    reading = _Reading()
    config = reading.config(document)
    if reading.mistakes:
        raise WfqError("\n".join(f"{file}: {mistake}" for mistake in reading.mistakes))
    return config


class _Reading:
    def __init__(self) -> None:
        self.mistakes: list[str] = []

    def config(self, document: dict[str, Any]) -> Config:
        tables = self._table(document, "", _names(Config))
        grants = self._table(tables.get("authorities", {}), "authorities", None)
        lanes = self._table(tables.get("lanes", {}), "lanes", None)
        callers = self._table(tables.get("callers", {}), "callers", None)
        windows = self._table(tables.get("maintenance", {}), "maintenance", None)
        hooks = self._table(tables.get("webhooks", {}), "webhooks", None)
        limits = self._table(tables.get("limits", {}), "limits", None)
        return Config(
            periods=Periods(**self._settings(tables, "periods", Periods, read_duration)),
            retention=Retention(**self._settings(tables, "retention", Retention, read_duration)),
            ceilings=Ceilings(**self._settings(tables, "ceilings", Ceilings, read_ceiling)),
            alerts=Alerts(**self._settings(tables, "alerts", Alerts, read_alerting)),
            schedules=Schedules(**self._settings(tables, "schedules", Schedules, read_schedules)),
            principal=Principal(**self._settings(tables, "principal", Principal, read_principal)),
            artifacts=Artifacts(**self._settings(tables, "artifacts", Artifacts, read_artifacts)),
            links=Links(**self._settings(tables, "links", Links, read_link)),
            authorities={name: self._authority(name, grants) for name in sorted(grants)},
            lanes={name: self._lane(name, lanes) for name in sorted(lanes)},
            callers={name: self._caller(name, callers, lanes) for name in sorted(callers)},
            maintenance={name: self._window(name, windows) for name in sorted(windows)},
            webhooks={name: self._webhook(name, hooks) for name in sorted(hooks)},
            limits={name: self._limit(name, limits) for name in sorted(limits)},
        )

    def _limit(self, name: str, limits: dict[str, Any]) -> Limit:
        self.mistakes += limit_mistakes(name, limits[name])
        if not isinstance(limits[name], dict):
            return Limit()
        return Limit(**self._settings(limits, name, Limit, read_limit_setting, "limits."))

    def _webhook(self, name: str, hooks: dict[str, Any]) -> Webhook:
        self.mistakes += webhook_mistakes(name, hooks[name])
        return Webhook(**self._settings(hooks, name, Webhook, read_webhook_setting, "webhooks."))

    def _window(self, name: str, windows: dict[str, Any]) -> Window:
        before = len(self.mistakes)
        written = self._table(windows[name], f"maintenance.{name}", WINDOW_KEYS)
        return (
            Window() if len(self.mistakes) > before else read_window(name, written, self.mistakes)
        )

    def _lane(self, name: str, lanes: dict[str, Any]) -> Lane:
        before = len(self.mistakes)
        found = self._settings(lanes, name, Lane, read_lane_setting, "lanes.")
        if len(self.mistakes) == before:
            self.mistakes += lane_mistakes(name, found)
        return Lane(**found)

    def _caller(self, name: str, callers: dict[str, Any], lanes: Collection[str]) -> Caller:
        known = dict.fromkeys((*BUILT_IN_LANES, *lanes))
        found = self._settings(callers, name, Caller, partial(read_caller, known), "callers.")
        if isinstance(callers[name], dict) and not nearest("lane", callers[name]):
            self.mistakes.append(f'callers.{name} lacks lane. Add one, such as lane = "openaiLow".')
        return Caller(**{"lane": "", **found})

    def _authority(self, name: str, grants: dict[str, Any]) -> Authority:
        found = self._settings(grants, name, Authority, read_authority, "authorities.")
        for key in _names(Authority):
            if isinstance(grants[name], dict) and not nearest(key, grants[name]):
                self.mistakes.append(
                    f"authorities.{name} lacks {key}. List the {key} that it covers."
                )
        return Authority(found.get("workflows", ()), found.get("effects", ()))

    def _settings(
        self,
        parent: dict[str, Any],
        name: str,
        model: type,
        read: Callable[[str, Any], Any],
        prefix: str = "",
    ) -> dict[str, Any]:
        place = prefix + name
        settings = {}
        for key, value in self._table(parent.get(name, {}), place, _names(model)).items():
            try:
                settings[key] = read(f"{place}.{key}", value)
            except ValueError as error:
                self.mistakes.append(f"{place}.{key}: {error}")
        return settings

    def _table(self, table: Any, place: str, known: Collection[str] | None) -> dict[str, Any]:
        if not isinstance(table, dict):
            self.mistakes.append(f"{place} must be a table. Write [{place}] above its keys.")
            return {}
        for key in table:
            if known is not None and key not in known:
                home = next((name for name, model in _HOMES.items() if key in _names(model)), None)
                mend = f"Move it under [{home}]." if home else choose(key, known)
                self.mistakes.append(f"{place}{'.' if place else ''}{key} is unknown. {mend}")
        return {key: value for key, value in table.items() if known is None or key in known}


def _names(model: type) -> list[str]:
    return [field.name for field in fields(model)]
