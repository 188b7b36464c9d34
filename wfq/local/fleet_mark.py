"""Whether a home has had a fleet. An in-process run asks, so this imports nothing of Redis."""

from wfq.model.settings import Settings


def note_fleet(settings: Settings) -> None:
    (settings.make_state_dir() / "had-fleet").touch()


def has_had_fleet(settings: Settings) -> bool:
    return (settings.state_dir / "had-fleet").exists()
