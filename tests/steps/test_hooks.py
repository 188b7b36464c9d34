import pytest

from tests.steps.workbench import output_of
from wfq.model.errors import WfqError
from wfq.steps.hooks import around_step


@pytest.fixture
def importing(make_bench, tmp_path, monkeypatch):
    """A bench whose action processes import this source from the worker's folder."""
    monkeypatch.chdir(tmp_path)

    def make(source):
        bench = make_bench(["site_setup"])
        header = "from wfq.steps.hooks import around_step\n"
        (tmp_path / "site_setup.py").write_text(header + bench.write("text", source).read_text())
        return bench

    return make


def test_module_is_imported_once_and_its_hooks_nest_in_order(importing, define):
    bench = importing("""
        calls = []
        for name in ("outer", "inner"):
            @around_step
            def hook(ctx, name=name):
                calls.append(name)
                print(name, ctx.step)
                yield
                print(name, "done")
    """)
    bench.executors.start()
    action = bench.action(f"import site_setup\n{define} execute(i, c): return site_setup.calls")
    assert bench.run(action).stderr.endswith("outer one\ninner one\ninner done\nouter done\n")
    assert output_of(bench.run(action)) == ["outer", "inner"] * 2


@pytest.mark.parametrize(
    ("body", "seen", "error"),
    [("1 / 0", "division by zero", "A_X raised Zero"), ("{1}", "Python set", "the output is not")],
)
def test_hook_sees_a_failure_and_cannot_hide_it(importing, define, body, seen, error):
    bench = importing("""
        @around_step
        def hook(ctx):
            try:
                yield
            except Exception as error:
                print("saw", error)
    """)
    outcome = bench.run(bench.action(f"{define} execute(input, ctx): return {body}"))
    assert outcome.error.startswith(error)
    assert seen in outcome.stderr.splitlines()[0]


def test_failing_hook_fails_the_attempt_at_its_own_line(importing, define):
    bench = importing("""
        @around_step
        def hook(ctx):
            raise OSError
            yield
    """)
    outcome = bench.run(bench.action(f"{define} execute(input, ctx): print('ran')"))
    assert outcome.error == "A_X raised OSError at site_setup.py:4"
    assert "ran" not in outcome.stderr.splitlines()


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("import absent_one", "No module named 'absent_one'"),
        ("raise RuntimeError('no settings')", "RuntimeError: no settings"),
        ("import os; os._exit(3)", "exited with status 3"),
    ],
)
def test_failed_import_stops_the_start_naming_module_and_cause(importing, source, cause):
    with pytest.raises(WfqError, match=f"(?s)--import site_setup .*{cause}"):
        importing(source).executors.start()


def test_import_that_fails_in_a_later_process_fails_the_attempt(importing, define):
    bench = importing("raise RuntimeError('private')")
    outcome = bench.run(bench.action(f"{define} execute(input, ctx): pass"))
    assert (outcome.status, outcome.error) == ("failed", "--import site_setup raised RuntimeError")
    assert "private" in outcome.stderr


def test_hook_that_does_not_yield_is_refused():
    with pytest.raises(TypeError, match="yield"):
        around_step(lambda ctx: None)
