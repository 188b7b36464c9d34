import codecs

import pytest

from tests.pages.editing.filling import DIGEST

PLAIN = DIGEST.encode()
CRLF = PLAIN.replace(b"\n", b"\r\n")
MIXED = b"\n" + CRLF.replace(b"[none]\r\n", b"[none]\n", 1).rstrip()


@pytest.mark.parametrize("content", [PLAIN, CRLF, codecs.BOM_UTF8 + CRLF, MIXED], ids=range(4))
def test_line_ends_and_a_mark_outlast_the_text_area(author, digest, content):
    digest.write_bytes(content)
    form = author.yaml()
    text = form.fields["text"]
    assert not {"\r", "\ufeff"} & set(text)
    assert form.done().startswith("Nothing has changed.")
    assert digest.read_bytes() == content
    reply = form.send(text=text.replace("retries: 2", "retries: 3")).json()
    assert digest.read_bytes() == content.replace(b"retries: 2", b"retries: 3")
    form.done(base=reply["hash"])
    assert digest.read_bytes() == content


def test_an_error_has_its_line_and_nothing_is_written(author, digest):
    problem = author.yaml().refused(text=DIGEST.replace("retries: 2", "retries: many"))
    assert [(each["line"], each["column"]) for each in problem["issues"]] == [(16, 14)]
    renamed = author.yaml().refused(text=DIGEST.replace("name: digest", "name: other"))
    assert "wfq rename" in renamed["detail"]
    assert digest.read_text() == DIGEST


@pytest.mark.parametrize("broken", [b"", b"steps: [", b"- 1", b"steps: {a: 1}", b"# caf\xe9\n"])
def test_a_broken_file_can_be_mended(author, digest, broken):
    digest.write_bytes(broken)
    for query in ({"step": "a"}, {"drawer": "links"}, {"drawer": "add", "kind": "model"}):
        author.page(**query)
    author.yaml().done(text=DIGEST)
    assert digest.read_text() == DIGEST


def test_a_stale_text_is_shown_what_it_would_undo(author, digest):
    form = author.yaml()
    digest.write_text(f"{DIGEST}# theirs\n")
    lines = form.refused(409, text=f"# mine\n{DIGEST}")["differences"]
    assert [line for line in lines if line[0] in "+-"] == ["+# mine", "-# theirs"]
    (told,) = form.refused(409, text="\n".join(map(str, range(2000))))["differences"]
    assert "too different" in told


def test_what_the_text_area_could_not_show_is_not_saved_as_it_was_shown(author, digest):
    digest.write_bytes(content := b"# Caf\xe9\n" + PLAIN)
    form = author.yaml()
    assert "Line 1 " in form.refused()["detail"]
    assert digest.read_bytes() == content
    form.done(text=form.fields["text"].replace("\ufffd", "é"))
    assert digest.read_text() == f"# Café\n{DIGEST}"
