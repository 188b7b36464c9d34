import json
import os
import runpy
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from jsonschema import validate

import wfq
from wfq.model import values
from wfq.model.references import follow, substitute

HOME = Path(wfq.__file__).parent / "examples" / "folder-report"
ACTION = HOME / "actions" / "A_SAVE_REPORT"
WORKFLOW = yaml.safe_load((HOME / "folder-report.workflow.yaml").read_bytes())


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "folder").mkdir()
    return tmp_path / "folder"


def fill(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def run_command(step, folder, *options):
    return subprocess.run(
        [sys.executable, *WORKFLOW["steps"][step]["argv"][1:], *options],
        input=json.dumps({"folder": str(folder)}).encode(),
        cwd=HOME,
        capture_output=True,
    )


def survey(step, folder, *options):
    done = run_command(step, folder, *options)
    assert done.returncode == 0, done.stderr
    output = values.parse(done.stdout)
    validate(output, WORKFLOW["steps"][step]["output"])
    return output


def run_workflow(folder, *options):
    """Each step in turn, wired and checked as the definition says."""
    steps = {
        step: {"output": survey(step, folder, *options)}
        for step in ("kinds", "largest", "duplicates")
    }
    scope = {"input": {"folder": str(folder), "save_to": f"{folder}.md"}, "steps": steps}

    def resolve(mapping):
        return substitute(mapping, lambda path: follow(scope, path.split("."), 0))

    contract = json.loads((ACTION / "action.json").read_bytes())
    given = resolve(WORKFLOW["steps"]["save"]["with"])
    validate(given, contract["input"])
    steps["save"] = {"output": runpy.run_path(ACTION / "action.py")["execute"](given, None)}
    validate(steps["save"]["output"], contract["output"])
    result = resolve(WORKFLOW["result"])
    validate(result, WORKFLOW["output"])
    return result


REPORT = """\
# Folder report

`{folder}` holds 5 files, 6.5 kB in all.

## By kind

| Kind         | Files |   Size |
| ------------ | ----: | -----: |
| `.jpg`       |     3 | 6.0 kB |
| `.txt`       |     1 |  500 B |
| no extension |     1 |    4 B |

## Largest files

| File           |   Size |
| -------------- | -----: |
| `cat.jpg`      | 2.0 kB |
| `dog.jpg`      | 2.0 kB |
| `old/copy.JPG` | 2.0 kB |
| `notes.txt`    |  500 B |
| `Makefile`     |    4 B |

## Duplicates

1 set of identical files. Keeping one of each would free 2.0 kB.

- 2 copies of 2.0 kB
  - `cat.jpg`
  - `old/copy.JPG`

## Left out

- Symbolic links, special files, dot-folders, `node_modules` and `__pycache__`.
"""


def test_the_report_is_returned_and_is_the_only_file_written(folder, tmp_path):
    photos = {"cat.jpg": "c" * 2000, "old/copy.JPG": "c" * 2000, "dog.jpg": "d" * 2000}
    fill(folder, photos | {"notes.txt": "n" * 500, "Makefile": "all:"})
    before = set(tmp_path.rglob("*"))
    saved, report = tmp_path / "folder.md", REPORT.format(folder=folder)

    result = run_workflow(folder)

    assert result == {"saved_to": str(saved), "files": 5, "bytes": 6504, "report": report}
    assert saved.read_text() == report
    assert set(tmp_path.rglob("*")) == before | {saved}


def test_an_empty_folder_gets_a_report_without_tables(folder):
    report = run_workflow(folder)["report"]
    assert "holds 0 files" in report
    assert "|" not in report


def test_a_missing_folder_fails_the_step_and_is_named(folder):
    done = run_command("kinds", folder / "gone")
    assert done.returncode == 1
    assert done.stderr.decode().startswith(f"Cannot read the folder {folder / 'gone'}: ")


def test_links_pipes_and_tool_folders_are_not_counted(folder):
    fill(folder, dict.fromkeys([".env", ".git/a", "x/node_modules/a", "__pycache__/a"], "text"))
    (folder / "loop").symlink_to(folder)
    (folder / "self").symlink_to("self")
    (folder / "alias").symlink_to(".env")
    os.mkfifo(folder / "pipe")
    assert survey("largest", folder) == [{"path": ".env", "bytes": 4}]


def test_hard_links_and_empty_files_are_not_duplicates(folder):
    fill(folder, {"a": "text", "empty": "", "void": ""})
    (folder / "b").hardlink_to(folder / "a")
    assert survey("duplicates", folder)["sets"] == 0


def test_files_that_differ_only_at_the_end_are_not_duplicates(folder):
    fill(folder, {"a": "x" * 2**20 + "a", "b": "x" * 2**20 + "b"})
    assert survey("duplicates", folder)["sets"] == 0


def test_long_lists_are_cut_and_the_rest_is_counted(folder):
    fill(folder, {f"{copy}.k{kind}": "x" * kind for kind in range(1, 8) for copy in "abc"})
    report = run_workflow(folder)["report"]
    assert "| all others |     6 |  9 B |" in report
    assert "- 3 copies of 7 B\n  - `a.k7`\n  - `b.k7`\n  - and 1 more\n" in report
    assert "- and 2 more sets" in report


def test_awkward_names_stay_inside_their_table_cell(folder):
    fill(folder, {"a|b": "333", "two\nlines": "22", "`tick": "1"})
    report = run_workflow(folder)["report"]
    for cell in (r"| `a\|b` ", "| `two\ufffdlines` ", "| `` `tick `` "):
        assert cell in report


@pytest.mark.skipif(sys.platform == "darwin", reason="macOS allows only UTF-8 names")
def test_a_name_that_is_not_utf8_is_still_reported(folder):
    fill(folder, {os.fsdecode(b"caf\xe9.\xff"): "text"})
    assert "`caf\ufffd.\ufffd`" in run_workflow(folder)["report"]


@pytest.mark.skipif(os.geteuid() == 0, reason="root can read everything")
def test_what_cannot_be_read_is_counted_and_the_rest_is_reported(folder):
    fill(folder, {"locked/a": "text", "secret": "text", "open": "text"})
    (folder / "locked").chmod(0)
    (folder / "secret").chmod(0)
    result = run_workflow(folder)
    (folder / "locked").chmod(0o700)
    assert result["files"] == 2
    assert "1 item that could not be read" in result["report"]
    assert "1 possible duplicate" in result["report"]


@pytest.mark.parametrize(("limit", "files", "stopped"), [(3, 2, True), (4, 3, False)])
def test_a_large_tree_is_cut_short_and_the_report_says_so(folder, limit, files, stopped):
    fill(folder, {"a": "", "deep/b": "", "deep/c": ""})
    result = run_workflow(folder, f"--max-entries={limit}")
    assert result["files"] == files
    assert (f"after the first {limit} files and folders" in result["report"]) == stopped


def test_hashing_stops_at_its_limit_and_the_report_says_so(folder):
    fill(folder, {"big1": "x" * 60, "big2": "x" * 60, "a": "y" * 40, "b": "y" * 40, "c": "y" * 40})
    report = run_workflow(folder, "--max-hashed-bytes=100")["report"]
    assert "2 copies of 40 B" in report
    assert "3 possible duplicates: unreadable, or beyond the 100 B" in report
