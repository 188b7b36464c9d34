"""The shapes of command that are known to send, deploy or pay."""

import re
from typing import NamedTuple


class Signature(NamedTuple):
    label: str  # made of this module's words, as an argument may be a secret
    effects: tuple[str, ...]  # declaring any one of them is enough


_SEND, _DEPLOY, _PAY = ("outbound",), ("deploy",), ("money",)
_SHARE = ("deploy", "outbound")

# By program: how its operands begin. Each pattern matches only words that it spells out.
_SUBCOMMANDS: list[tuple[str, str, tuple[str, ...]]] = [
    ("git", "(subtree |lfs )?push", _SHARE),
    ("git", "send-email", _SEND),
    (
        "gh",
        "release (create|upload|edit|delete)|pr merge|workflow run|secret (set|delete)",
        _DEPLOY,
    ),
    ("gh", "(pr|issue) (create|comment|review|close)|gist create", _SEND),
    ("wrangler", "publish|rollback|delete|(pages|versions|triggers) (deploy|publish)", _DEPLOY),
    ("wrangler", "(pages |versions )?secret( put| delete| bulk|:bulk)", _DEPLOY),
    ("npm pnpm yarn bun", "(npm )?(publish|unpublish)|(run |run-script )deploy", _DEPLOY),
    ("cargo poetry uv hatch flit deno", "publish", _DEPLOY),
    ("twine", "upload", _DEPLOY),
    ("gem docker podman", "(image )?push", _DEPLOY),
    ("kubectl", "apply|replace|rollout (restart|undo)|set image", _DEPLOY),
    ("helm", "install|upgrade|rollback|uninstall", _DEPLOY),
    ("terraform tofu pulumi", "apply|destroy|up", _DEPLOY),
    ("gcloud aws", "(app|run|functions|cloudformation) deploy", _DEPLOY),
    ("gmail relay", "send|reply|forward", _SEND),
    ("aws", "ses(v2)? send-email|sns publish", _SEND),
    ("dd-cli", "order", _PAY),
    ("stripe", "(charges|payment_intents|payouts|refunds|transfers) (create|confirm)", _PAY),
]
_VALUED = {
    "git": "-C -c --git-dir --work-tree --namespace",
    "gh": "-R --repo",
    "wrangler": "-c --config -e --env --cwd",
    "npm": "--prefix -w --workspace --registry",
    "pnpm": "-C --dir -F --filter",
    "yarn": "--cwd",
    "bun": "--cwd",
    "make": "-C -f",
    "docker": "--context -H",
    "kubectl": "-n --namespace --context --kubeconfig",
    "helm": "-n --namespace --kube-context",
    "aws": "--profile --region",
}
# For these, an operand is a file's name or mere text, whatever it says.
_PLAIN_TOOLS = (
    "[ [[ awk basename case cat cd chmod cp diff dirname du echo egrep export fd file find for git "
    "grep head id jq ln logger ls man mkdir mv pgrep printf pushd read rg rm rmdir say sed sort "
    "stat su tail tar tee test touch tree type wc which"
)
_DEPLOY_SCRIPT = re.compile(r"(re)?deploy([-_:.].*)?|.*[-_]deploy")
_ONLY_LOOKS = re.compile(r"(^|[-_:])(check|status|logs?|list|plan|test|verify|report)($|[-_:])")
_SCRIPT_SUFFIX = re.compile(r"\.(sh|bash|py|[cm]?[jt]s|rb)$")
_WRITES = ("POST", "PUT", "PATCH", "DELETE")
_CURL_BODY = re.compile(r"--(data.*|json|form.*|upload-file)|-[sSfLkivg]*[dFT].*", re.DOTALL)
_CURL_GET = re.compile(r"--get|-[sSfLkivg]*G[sSfLkivgd]*")
_METHOD = re.compile(r"(?:^|\0)(?:-[sSfLkivg]*X\0?|--(?:request|method)[\0=])([A-Za-z]+)(?=\0|$)")


def signature_of(program: str, arguments: list[str]) -> Signature | None:
    if not {"--dry-run", "--dry-run=client", "--dry-run=server", "--help"}.isdisjoint(arguments):
        return None
    name = _SCRIPT_SUFFIX.sub("", program)
    operands = _operands(arguments, _VALUED.get(name, "").split())
    if name == "git" and "-n" in arguments:
        return None
    for programs, pattern, effects in _SUBCOMMANDS:
        if name in programs.split() and (found := re.match(rf"({pattern})\b(?!-)", operands)):
            return Signature(f"{name} {found[1]}", effects)
    if _DEPLOY_SCRIPT.fullmatch(name) and not _ONLY_LOOKS.search(name):
        return Signature("a deploy script", _DEPLOY)
    if name not in _PLAIN_TOOLS.split() and re.match(r"deploy(:\S+)?( |$)", operands):
        return Signature("a deploy subcommand", _DEPLOY)
    if name == "make" and "deploy" in operands.split():
        return Signature("make deploy", _DEPLOY)
    if name in ("sendmail", "msmtp") or (name in ("mail", "mailx", "mutt") and operands):
        return Signature(name, _SEND)
    if _writes_over_http(name, arguments, operands):
        return Signature(f"an HTTP write by {name}", _SEND)
    return None


def _operands(arguments: list[str], valued: list[str]) -> str:
    pairs = zip(["", *arguments], arguments, strict=False)
    words = (word for before, word in pairs if before not in valued and not word.startswith("-"))
    return " ".join(word.replace(" ", "_") for word in words)


def _writes_over_http(name: str, arguments: list[str], operands: str) -> bool:
    if name in ("http", "https", "xh"):
        return operands.partition(" ")[0].upper() in _WRITES
    if name not in ("curl", "wget") and (name, operands.partition(" ")[0]) != ("gh", "api"):
        return False
    if methods := _METHOD.findall("\0".join(arguments)):
        return methods[-1].upper() in _WRITES
    if name == "curl":
        sends_a_body = any(map(_CURL_BODY.fullmatch, arguments))
        return sends_a_body and not any(map(_CURL_GET.fullmatch, arguments))
    return any(word.startswith(("--post-data", "--post-file")) for word in arguments)
