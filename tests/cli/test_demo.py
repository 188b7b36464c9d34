import subprocess
import sys
import zipfile
from pathlib import Path

import psutil

REPOSITORY = Path(__file__).parents[2]


def test_the_demo_runs_from_a_built_wheel_and_cleans_up(offline, tmp_path):
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path / "dist"]
    subprocess.run(build, cwd=REPOSITORY, check=True, capture_output=True)
    [wheel] = (tmp_path / "dist").iterdir()
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(tmp_path / "site")
    folder, temporary = tmp_path / "my files", tmp_path / "temporary"
    folder.mkdir(), temporary.mkdir()
    for name in ("a.txt", "copy of a.txt"):
        (folder / name).write_text("the same")

    env = {"PYTHONPATH": str(tmp_path / "site"), "TMPDIR": str(temporary)}
    unused = {"WFQ_REDIS_URL": "not a URL", "WFQ_LEDGER": str(tmp_path / "mine.jsonl")}
    done = offline.wfq("demo", str(folder), "--save", "report.md", env=env | unused)

    assert done.returncode == 0, done.stderr
    assert "waits for a worker that offers mac.files" in done.stderr
    assert "copy of a.txt" in (tmp_path / "report.md").read_text()
    for words in ("2 files", '"worker": "server"', '"worker": "mac"', "wfq up", env["PYTHONPATH"]):
        assert words in done.stdout
    assert (list(temporary.iterdir()), (tmp_path / "mine.jsonl").exists()) == ([], False)
    environments = [process.info["environ"] or {} for process in psutil.process_iter(["environ"])]
    assert [each for each in environments if each.get("TMPDIR") == str(temporary)] == []


def test_the_demo_wants_a_folder_and_overwrites_nothing(offline):
    assert "not a folder" in offline.json("demo", "absent", exits=1)["error"]
    offline.gate.touch()
    assert "new file" in offline.json("demo", "--save", "gate", exits=1)["error"]
