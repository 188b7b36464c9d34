"""`wfq completion`: a completion script, made from the same parser that reads the command line."""

import os
from argparse import Namespace

from wfq.cli.arguments import UsageError
from wfq.cli.output import Reply
from wfq.definition.home import Home
from wfq.model.settings import Settings

_NAMES = "wfq completion --names 2>/dev/null"
_BY_NAME = {
    "bash": "_wfq_names",
    "zsh": "_wfq_names",
    "preamble": {
        # `compgen -W` would expand whatever a file's name holds.
        "bash": f"_wfq_names() {{ local name; {_NAMES} | while IFS= read -r name; do\n"
        '  if [[ $name == "$1"* ]]; then printf "%s\\n" "$name"; fi; done; }',
        "zsh": f'_wfq_names() {{ compadd -- ${{(f)"$({_NAMES})"}}; }}',
    },
}


def script(args: Namespace) -> Reply:
    if args.names:
        names = Home(Settings.read(args.dir).home).names()
        return Reply({"names": names}, "\n".join(names))
    import shtab

    from wfq.cli.parser import build_parser

    shell = args.shell or os.environ.get("SHELL", "").rpartition("/")[2]
    if shell not in ("bash", "zsh"):
        raise UsageError("Name the shell: `wfq completion bash` or `wfq completion zsh`.")
    parser, by_name = build_parser()
    for name, command in by_name.items():
        for action in command._actions:
            if action.dest in ("workflow", "upstream", "downstream", "old") and name != "new":
                vars(action)["complete"] = _BY_NAME
    text = shtab.complete(parser, shell)
    return Reply({"shell": shell, "script": text}, text)
