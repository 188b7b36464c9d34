"""Writes the findings about a folder to a Markdown file."""

import re
from pathlib import Path
from typing import Any

Json = dict[str, Any]


def execute(input: Json, ctx: object) -> Json:
    contents, duplicates = input["contents"], input["duplicates"]
    blocks = [
        "# Folder report",
        f"{code(input['folder'])} holds {count(contents['files'], 'file')}, "
        f"{size(contents['bytes'])} in all.",
    ]
    if contents["files"]:
        blocks += ["## By kind", kinds_table(contents)]
        blocks += ["## Largest files", largest_table(input["largest"])]
        blocks += ["## Duplicates", describe_duplicates(duplicates)]
    blocks += ["## Left out", left_out(contents, duplicates)]

    report = "\n\n".join(blocks) + "\n"
    Path(input["save_to"]).write_text(report, encoding="utf-8")
    return {"saved_to": input["save_to"], "report": report}


def kinds_table(contents: Json) -> str:
    rows = [
        (code(kind["kind"]) if kind["kind"] else "no extension", kind["files"], kind["bytes"])
        for kind in contents["kinds"]
    ]
    if other_files := contents["files"] - sum(row[1] for row in rows):
        rows.append(("all others", other_files, contents["bytes"] - sum(row[2] for row in rows)))
    return table(
        ["Kind", "Files", "Size"],
        [[kind, f"{files:,}", size(total)] for kind, files, total in rows],
    )


def largest_table(files: list[Json]) -> str:
    return table(["File", "Size"], [[code(file["path"]), size(file["bytes"])] for file in files])


def describe_duplicates(duplicates: Json) -> str:
    if not duplicates["sets"]:
        return "None found."
    lines = [
        f"{count(duplicates['sets'], 'set')} of identical files. "
        f"Keeping one of each would free {size(duplicates['spare_bytes'])}.",
        "",
    ]
    for same in duplicates["top"]:
        lines.append(f"- {same['copies']:,} copies of {size(same['bytes'])}")
        lines += [f"  - {code(path)}" for path in same["paths"]]
        if unnamed := same["copies"] - len(same["paths"]):
            lines.append(f"  - and {unnamed:,} more")
    if unlisted := duplicates["sets"] - len(duplicates["top"]):
        lines.append(f"- and {count(unlisted, 'more set')}")
    return "\n".join(lines)


def left_out(contents: Json, duplicates: Json) -> str:
    notes = ["Symbolic links, special files, dot-folders, `node_modules` and `__pycache__`."]
    if contents["stopped_after"] is not None:
        notes.append(f"Everything after the first {contents['stopped_after']:,} files and folders.")
    if contents["unreadable"]:
        notes.append(f"{count(contents['unreadable'], 'item')} that could not be read.")
    if duplicates["not_compared"]:
        notes.append(
            f"{count(duplicates['not_compared'], 'possible duplicate')}: unreadable, "
            f"or beyond the {size(duplicates['max_hashed_bytes'])} that one report compares."
        )
    return "\n".join(f"- {note}" for note in notes)


def table(header: list[str], rows: list[list[str]]) -> str:
    """Names on the left and numbers on the right, padded so that the plain text reads well too."""
    rows = [[cell.replace("|", r"\|") for cell in row] for row in [header, *rows]]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    rows.insert(1, ["-" * widths[0], *(":".rjust(width, "-") for width in widths[1:])])
    padded = ([name.ljust(widths[0]), *map(str.rjust, rest, widths[1:])] for name, *rest in rows)
    return "\n".join(f"| {' | '.join(row)} |" for row in padded)


def code(name: str) -> str:
    """The name as inline code, in which neither Markdown nor a terminal acts on any character."""
    name = re.sub(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]", "\N{REPLACEMENT CHARACTER}", name)
    if "`" not in name:
        return f"`{name}`"
    fence = max(re.findall("`+", name)) + "`"
    return f"{fence} {name} {fence}"


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def size(total: int) -> str:
    for unit, scale in (("TB", 1e12), ("GB", 1e9), ("MB", 1e6), ("kB", 1e3)):
        if total >= scale:
            return f"{total / scale:.1f} {unit}"
    return f"{total} B"
