"""One seed: random moves until nothing is owed, with every promise judged after every event."""

from tests.simulation.flows.world import FlowWorld
from tests.simulation.moves import MOVES
from tests.simulation.promises import PROMISES
from tests.simulation.replaying import REPLAYS
from tests.simulation.world import World, brief

WORLDS = {world.kind: world for world in (World, FlowWorld)}

_MOST_MOVES = 5000


class Breach(AssertionError):
    promise = ""


def simulate(seed, kind):
    """Gives the situations that came up. Raises Breach, with the story and how to replay it."""
    world = WORLDS[kind](seed, _judge)
    try:
        _play(world)
    except Exception as error:
        breach = Breach(_account(seed, world, error))
        breach.promise = getattr(error, "promise", "")
        raise breach from error
    return world.seen


def moves_in(kind):
    return [move for move in MOVES if _applies(move.make, kind)]


def _applies(rule, kind):
    return getattr(rule, "world", kind) == kind


def _play(world):
    chance, moves = world.chance, moves_in(world.kind)
    # Each seed has its own weather, so that a run of one rare fault, such as five losses, comes up.
    weather = [
        1 if m.owed else world.roughness * chance.choice([0, 0.3, 1, 1, 1, 8]) for m in moves
    ]
    weights = [move.weight * factor for move, factor in zip(moves, weather, strict=True)]
    for _ in range(_MOST_MOVES):
        if not any(move.subjects(world) for move in moves if move.owed):
            return _look_back(world)
        subjects = None
        while not subjects:
            [move] = chance.choices(moves, weights)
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
        for occasion in occasions(turn) if _applies(promise, world.kind) else ():
            _keep(promise, world, *occasion)


def _keep(promise, *arguments):
    try:
        promise(*arguments)
    except AssertionError as error:
        error.promise = promise.__name__
        raise


def _account(seed, world, error):
    story = [e if isinstance(e, str) else f"  {e[0]}: {brief(e[1], 'stderr')}" for e in world.story]
    selection = f"every_promise and {world.kind}"
    what = getattr(error, "promise", type(error).__name__)
    return "\n".join(
        [
            f"Seed {seed} broke {what}: {error}",
            f"concurrency={world.plan.concurrency}, deadline_ms={world.plan.deadline_ms}",
            *world.describe(),
            *story,
            f"Seed {seed} broke {what}. To replay it:",
            f"  SIMULATION_SEEDS={seed} .venv/bin/pytest tests/simulation -k '{selection}'",
        ]
    )
