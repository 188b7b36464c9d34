import stat
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from wfq.definition.editing import steps, switches, whole
from wfq.definition.editing.commit import commit, locked
from wfq.definition.editing.edit import InvalidEdit, StaleEdit
from wfq.definition.editing.renaming import rename
from wfq.definition.reader import read_yaml
from wfq.model.errors import WfqError

PURE = {"kind": "command", "argv": ["true"], "side_effects": ["none"]}


def files(desk):
    return {path: path.read_bytes() for path in desk.root.rglob("*") if path.is_file()}


def test_an_operation_writes_nothing_until_it_is_committed(desk):
    path = desk.check().path
    before = files(desk)
    edit = switches.pause(desk.home, "flow")
    assert files(desk) == before
    commit(edit)
    assert files(desk) == {path: edit.changes[0].after} != before


def test_an_edit_that_another_overtook_is_refused(desk):
    path = desk.check().path
    late = switches.pause(desk.home, "flow")
    commit(steps.add_step(desk.home, "flow", "b", PURE))
    with pytest.raises(StaleEdit):
        commit(late)
    assert list(read_yaml(path.read_text()).value["steps"]) == ["a", "b"]


def test_edits_made_at_once_under_the_lock_all_land(desk):
    path = desk.check().path

    def add(step):
        with locked(desk.home):
            commit(steps.add_step(desk.home, "flow", step, PURE))

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(add, "bcdefghi"))
    assert sorted(read_yaml(path.read_text()).value["steps"]) == list("abcdefghi")


def test_a_reader_that_has_the_file_open_keeps_the_whole_old_text(desk):
    path = desk.check().path
    before = path.read_bytes()
    with path.open("rb") as reader:
        commit(switches.pause(desk.home, "flow"))
        assert reader.read() == before != path.read_bytes()


def test_a_file_keeps_its_mode_through_an_edit_and_a_rename(desk):
    desk.check().path.chmod(0o640)
    commit(switches.pause(desk.home, "flow"))
    commit(edit := rename(desk.home, "flow", "other"))
    assert stat.S_IMODE(edit.path.stat().st_mode) == 0o640


@pytest.mark.parametrize("failing", range(5))
def test_a_failure_part_of_the_way_leaves_every_file_as_it_was(desk, monkeypatch, failing):
    desk.check()
    desk.check(name="next", triggers=[{"type": "after", "workflow": "flow"}])
    desk.write("flow.fixtures.yaml", "fixtures: []\n")
    before, edit = files(desk), rename(desk.home, "flow", "other")
    calls, replace = iter(range(99)), Path.replace

    def faulty(path, target):
        if next(calls) == failing:
            raise OSError(28, "No space left on device")
        return replace(path, target)

    monkeypatch.setattr(Path, "replace", faulty)
    with pytest.raises(WfqError, match="No space left"):
        commit(edit)
    assert files(desk) == before


def test_a_link_inside_the_home_is_written_through(desk):
    path = desk.check().path
    path.symlink_to(target := path.rename(desk.root / "kept.yaml"))
    commit(switches.pause(desk.home, "flow"))
    assert path.is_symlink()
    assert read_yaml(target.read_text()).value["enabled"] is False


def test_a_link_out_of_the_home_is_not_written_through_and_is_removed_alone(desk, tmp_path):
    path = desk.check().path
    path.symlink_to(target := path.rename(tmp_path / "outside.yaml"))
    before = target.read_bytes()
    with pytest.raises(WfqError, match="writes nothing outside"):
        switches.pause(desk.home, "flow")
    commit(whole.remove(desk.home, "flow"))
    assert not path.is_symlink()
    assert target.read_bytes() == before


def test_nothing_moves_into_a_linked_folder_outside_the_home(desk, tmp_path):
    desk.check()
    (tmp_path / "outside").mkdir()
    (desk.root / "out").symlink_to(tmp_path / "outside")
    with pytest.raises(WfqError, match="writes nothing outside"):
        rename(desk.home, "flow", "out/flow")


def test_a_refusal_says_which_text_its_line_numbers_count(desk):
    desk.check()
    with pytest.raises(InvalidEdit, match=r"flow\.workflow\.yaml are those of the edited text"):
        steps.add_step(desk.home, "flow", "b", PURE | {"retries": 11})
