"""The command line that runs one of wfq's own modules in a new Python process."""

import sys
from pathlib import Path


def python_running(module: str, *arguments: str) -> list[str]:
    """The argv that calls `module.main()`.

    `-P` keeps a file in the current folder from shadowing the standard library. The package's
    own location is appended for an application that found wfq through `sys.path` alone.
    """
    location = str(Path(__file__).parents[2])
    code = f"import sys; sys.path.append({location!r}); from {module} import main; main()"
    return [sys.executable, "-P", "-u", "-c", code, *arguments]
