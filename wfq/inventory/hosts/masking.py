"""Takes secrets out of a job before it leaves its host. In doubt, it masks.

Only a secret's own characters go. Quotes, `$VARIABLES` and `$(commands)` stay, so the command
does the same again once each mask is given its value.
"""

import re
from collections.abc import Iterator, Mapping
from itertools import groupby

from wfq.definition.rules.secrets import is_random, secret_in
from wfq.inventory.hosts.shell_words import EXPANDED, Word, commands_of
from wfq.model.host_jobs import MASK

_Span = tuple[int, int]

_DEEPEST = 4
_PLAIN_VARIABLE = re.compile(
    r"(PYTHON|LD_LIBRARY_|NODE_|MAN)?PATH|SHELL|HOME|USER|LOGNAME|LANG(UAGE)?|LC_\w+|(CRON_)?TZ"
    r"|TMPDIR|TERM|DISPLAY|VIRTUAL_ENV|XDG_\w+|(NODE|RAILS|APP)_ENV|DJANGO_SETTINGS_MODULE"
)
_SWITCH = re.compile(r"[0-9]{0,2}|true|false|yes|no", re.IGNORECASE)
_SECRET_NAME = (
    r"(?i:[\w.-]{0,40}(?:pass(?:word|wd|phrase|code)?|pwd?|secret|token|key|credentials?|bearer"
    r"|auth(?:orization)?|cookie|signature|dsn|(?<![a-z])(?:pin|pat|sig))(?:[_-]?(?:id|value|[0-9]))?)"
)
_SECRET_FLAG = re.compile(rf"--?(?!-?no-|-?ask-){_SECRET_NAME}")
_IN_A_WORD = [
    re.compile(pattern, re.DOTALL)
    for pattern in (
        rf"^-*{_SECRET_NAME}=(.+)",
        rf"^(?:-H|--header=)?{_SECRET_NAME}:\s*(?:(?i:bearer|basic|token) +)?(?!//)(.+)",
        rf"[\s&;,=:?]{_SECRET_NAME}=([^\s&;,'\"]+)",
        rf"""(?<![\w.-]){_SECRET_NAME}["']?\s*[:=]\s*(?:"((?:\\.|[^"])+)"|'([^']+)')""",
        r"""(?i)(?:identified by|password) '([^']+)'""",
        rf"<{_SECRET_NAME}>([^<]+)</",
        r"(?i)\bbearer +([^\s'\"]+)",
        r"^--(?:proxy-)?user=[^:]*:(.+)",
        r"://[^\s/:@]*:(\S+)@",
        r"https?://([^\s/:@]+)@",
        r"^[\w.-]+[:/]([^\s/@]+)@[\w(]",
        r"(-----BEGIN [A-Z ]{0,30}PRIVATE KEY.*)",
    )
]
# By program, the options whose value is secret. A space after one lets it be the next word.
_OPTIONS = {
    re.compile(programs): re.compile(option + "(.+)", re.DOTALL)
    for programs, option in {
        r"mysql\w*|mariadb[\w-]*|7z[ar]?|(un)?rar": r"-h?p(?! )",
        r"curl": r"(?:-[A-Za-z]*?[uU]|--(?:proxy-)?user) ?(?:[^:]*:(?=.))?",
        r"curl(\.exe)?": r"-b ?",
        r"sshpass|mongo\w*|mydumper|docker|podman|helm|az|htpasswd|ncftp\w*": r"-p ?",
        r"(redis|valkey)-cli|https?": r"-a ?",
        r"(un)?zip|mosquitto_\w+|ipmitool|sqlcmd": r"-P ?",
        r"ldap\w+": r"-w ?",
        r"openssl": r"-(?:k|K|passin|passout) ",
        r"mysqladmin": r"password ",
        r"aws": r"\w+_(?:key|token) ",
        r"sqlplus|sqlldr|rman|(exp|imp)(dp)?": r"\w+/(?=[^@/]+$)",
        r"smbclient|net|lftp": r"(?:-[uU]|--user)[ =]?[^%,]*[%,]",
        r"(?i:sendemail)|swaks": r"-[xa]p ",
        r"pt-[\w-]+": r"(?:\S*,)?p=",
        r"snmp\w+": r"-[cAX] ?",
    }.items()
}
_TOLD = re.compile(rf"(?<![\w.-]){_SECRET_NAME}(?: is|:) +([^\s'\"]+)")
_PROMPTS = re.compile(r"mysql\w*|mariadb[\w-]*")  # for the password, after a -p that stands alone
_READS_A_SECRET = re.compile(r"--pass\w+-(stdin|fd)|chpasswd|passwd|kinit|cryptsetup|-S")
_URL = re.compile(r"(?:\w://|\b(?=[\w-]+\.[a-z]{2,}/))([^\s/?#]*)([^\s?#'\"]*)([^\s'\"]*)")
# The path of such a URL is all that it takes to post there.
_HOOK = re.compile(r"(?i)hook|\bping|cronitor|nosnch|snitch|ntfy|heartbeat|healthchecks|/push/")
_UUID = r"[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}"


def masked(script: str) -> str:
    """For a shell command, or any other line of text."""
    secret = set(_in_script(script, 0))
    for comment in re.finditer(r"(?:^|\s)#.*", script):
        told = _TOLD.finditer(script, *comment.span())
        secret.update(at for each in told for at in range(*each.span(1)))
    # A backslash goes with the character that it quotes.
    secret |= {at - 1 for at in secret if at and script[at - 1] == "\\"}
    runs = groupby(enumerate(script), lambda each: each[0] in secret)
    return "".join(MASK if hide else "".join(char for _, char in run) for hide, run in runs)


def masked_environment(variables: Mapping[str, str]) -> dict[str, str]:
    return {name: text if _is_plain(name, text) else MASK for name, text in variables.items()}


def _is_plain(name: str, value: str) -> bool:
    if _PLAIN_VARIABLE.fullmatch(name):
        return not secret_in(value)
    return not value or bool(_SWITCH.fullmatch(value) and not re.fullmatch(_SECRET_NAME, name))


def _in_script(script: str, depth: int) -> Iterator[int]:
    commands = list(commands_of(script))
    for words, following in zip(commands, [*commands[1:], []], strict=True):
        programs = {word.text.rpartition("/")[2] for word in words}
        options = [found for name, found in _OPTIONS.items() if any(map(name.fullmatch, programs))]
        feeds = bool(programs & {"echo", "printf"}) and any(
            _READS_A_SECRET.fullmatch(word.text.rpartition("/")[2]) for word in following
        )
        for index, word in enumerate(words):
            before = words[index - 1].text if index else ""
            spans = list(_in_word(word.text, before, options, depth))
            if _follows_a_user(words, index) and not any(map(_PROMPTS.fullmatch, programs)):
                spans.append((0, len(word.text)))
            if index and (feeds or script[: _start(word)].rstrip(" '\"").endswith("<<<")):
                spans.append((0, len(word.text)))
            for start, end in spans:
                yield from (
                    word.places[at] for at in range(start, end) if word.text[at] != EXPANDED
                )
            for start, inner in word.scripts:
                yield from (start + at for at in _in_script(inner, depth + 1))


def _follows_a_user(words: list[Word], index: int) -> bool:
    """`-u NAME -p WORD` is a login for nearly any program, unless the word is a port."""
    if index < 4 or words[index].text.isdigit():
        return False
    flag, user, option = (word.text for word in words[index - 3 : index])
    return (flag, option) == ("-u", "-p") and not user.startswith("-")


def _start(word: Word) -> int:
    return word.places[0] if word.places else 0


def _in_word(text: str, before: str, options: list[re.Pattern[str]], depth: int) -> Iterator[_Span]:
    if depth >= _DEEPEST or (_SECRET_FLAG.fullmatch(before) and not text.startswith("--")):
        yield 0, len(text)
        return
    if re.search(r"\s", text):
        yield from ((at, at + 1) for at in _in_script(text, depth + 1))
    for option in options:
        if found := option.fullmatch(text):
            yield found.span(1)
        elif not option.fullmatch(before) and (found := option.fullmatch(f"{before} {text}")):
            yield max(0, found.start(1) - len(before) - 1), len(text)
    is_script = re.fullmatch(r"-[a-z]*c", before) and " " in text
    if not is_script and (found := re.fullmatch(r"([A-Z_][A-Z0-9_]*)=(.+)", text, re.DOTALL)):
        yield from [found.span(2)] * (not _is_plain(found[1], found[2]))
    for pattern in _IN_A_WORD:
        if not (is_script and pattern.pattern.startswith("^")):
            yield from (each.span(each.lastindex or 0) for each in pattern.finditer(text))
    for url in _URL.finditer(text):
        yield from _in_url(url)
    yield from _tokens(text)


def _in_url(url: re.Match[str]) -> Iterator[_Span]:
    if _HOOK.search(url[1] + url[2]) and url[2]:
        yield url.start(2) + 1, url.end(2)
    for part in re.finditer(r"[\w:-]{8,}", url[2]):
        mixed = re.search(r"[0-9]", part[0]) and re.search(r"[A-Za-z]", part[0])
        if is_random(part[0]) or (mixed and len(part[0]) >= 16):
            yield url.start(2) + part.start(), url.start(2) + part.end()
    for value in re.finditer(r"[?&#](?:[^=&#]*=)?([^&#]*)", url[3]):
        if not _SWITCH.fullmatch(value[1]):
            yield url.start(3) + value.start(1), url.start(3) + value.end(1)


def _tokens(text: str) -> Iterator[_Span]:
    """Each piece of a path is judged alone first, so that the rest of the path can stay."""
    for run in re.finditer(r"[\w+/.:-]{16,}=*", text):
        pieces = [each for each in re.finditer(r"[^/]+", run[0]) if _is_token(each[0])]
        yield from ((run.start() + each.start(), run.start() + each.end()) for each in pieces)
        if secret_in(run[0]) and (not pieces or re.fullmatch(r"[A-Za-z0-9+][\w+/]+=*", run[0])):
            yield run.span()


def _is_token(text: str) -> bool:
    return bool(
        secret_in(text)
        or re.search(rf"{_UUID}|[0-9a-fA-F]{{20}}|(?=[a-z]*[0-9])[a-z0-9]{{24}}", text)
        or any(map(is_random, re.findall(r"[A-Za-z0-9]{16,}", text)))
    )
