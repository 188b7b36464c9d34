"""One seed: random moves until nothing is owed, with every promise judged after every event."""

from dataclasses import fields

from tests.simulation import retrying  # noqa: F401
from tests.simulation.moves import MOVES
from tests.simulation.promises import PROMISES
from tests.simulation.replaying import REPLAYS
from tests.simulation.world import World

_MOST_MOVES = 5000


class Breach(AssertionError):
    promise = ""


def simulate(seed):
    """Gives the situations that came up. Raises Breach, with the story and how to replay it."""
    world = World(seed, _judge)
    try:
        _play(world)
    except Exception as error:
        breach = Breach(_account(seed, world, error))
        breach.promise = getattr(error, "promise", "")
        raise breach from error
    return world.seen


def _play(world):
    chance = world.chance
    # Each seed has its own weather, so that a run of one rare fault, such as five losses, comes up.
    weights = [m.weight * (1 if m.owed else chance.choice([0, 0.3, 1, 1, 1, 8])) for m in MOVES]
    for _ in range(_MOST_MOVES):
        if not any(move.subjects(world) for move in MOVES if move.owed):
            return _look_back(world)
        subjects = None
        while not subjects:
            [move] = chance.choices(MOVES, weights)
            subjects = move.subjects(world)
        subject = chance.choice(subjects)
        world.now += chance.randint(0, 10)
        world.seen[move.make.__name__] += 1
        world.story.append((move.make.__name__, subject))
        move.make(world, subject)
    raise AssertionError(f"it had not come to rest after {_MOST_MOVES} moves")


def _look_back(world):
    _keep(no_run_is_stuck, world)
    for run in world.runs.values():
        stored = world.stored(run.id).state
        for promise in () if run.planless else REPLAYS:
            _keep(promise, run, stored)


def no_run_is_stuck(world):
    assert not world.live()
    assert not any(run.timers for run in world.runs.values() if not run.broken_off)


def _judge(world, turn):
    for promise, occasions in PROMISES.items():
        for occasion in occasions(turn):
            _keep(promise, world, *occasion)


def _keep(promise, *arguments):
    try:
        promise(*arguments)
    except AssertionError as error:
        error.promise = promise.__name__
        raise


def _account(seed, world, error):
    story = [
        e if isinstance(e, str) else f"  {e[0]}: {_brief(e[1], 'stderr')}" for e in world.story
    ]
    what = getattr(error, "promise", type(error).__name__)
    return "\n".join(
        [
            f"Seed {seed} broke {what}: {error}",
            f"concurrency={world.plan.concurrency}, deadline_ms={world.plan.deadline_ms}",
            *(
                f"  {name}: {_brief(step, 'output_schema')}"
                for name, manifest in world.manifests.items()
                for step in manifest.plan.steps.values()
            ),
            *story,
            f"Seed {seed} broke {what}. To replay it:",
            f"  SIMULATION_SEEDS={seed} .venv/bin/pytest tests/simulation -k every_promise",
        ]
    )


def _brief(thing, *left_out):
    """An event or a step, without the fields that are at their defaults."""
    if not getattr(getattr(thing, "__dataclass_params__", None), "frozen", False):
        return str(thing)
    shown = [
        f"{field.name}={getattr(thing, field.name)!r}"
        for field in fields(thing)
        if getattr(thing, field.name) != field.default and field.name not in left_out
    ]
    return f"{type(thing).__name__}({', '.join(shown)})"
