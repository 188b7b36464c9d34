"""What a browser would post from a page's form, found without one."""

import re
from html.parser import HTMLParser


class Filling(HTMLParser):
    """`fields` is as `static/forms.js` sends it, and `names` has each label's control."""

    def __init__(self, html):
        super().__init__()
        self.fields, self.names, self.kinds = {}, {}, {}
        self._off = []  # for each open fieldset or template, whether it sends nothing
        self._open = self._label = None
        self.feed(re.sub("\r\n?", "\n", html).replace("\0", "\ufffd"))

    def typed(self, by_label=(), **more):
        return self.fields | {self.names[k]: text for k, text in dict(by_label).items()} | more

    def handle_starttag(self, tag, attributes):
        given = dict(attributes)
        if tag in ("fieldset", "template"):
            self._off.append(tag == "template" or "disabled" in given)
        elif given.get("class") == "name":
            self._label = given.get("for") or given["id"].removesuffix("-label")
        elif tag in ("select", "textarea"):
            self._open = [given["name"], "", tag]
        elif tag == "option" and "selected" in given:
            self._open[1] = given["value"]
        elif tag == "input" and "name" in given:
            kind = given.get("type", "text")
            if kind not in ("checkbox", "radio"):
                self._add(given["name"], given.get("value", "").replace("\n", ""), kind)
            elif "checked" in given:
                self._add(given["name"], given.get("value", "on"), kind)

    def handle_data(self, data):
        if self._label:
            self.names[data], self._label = self._label, None
        elif self._open and self._open[2] == "textarea":
            self._open[1] += data

    def handle_endtag(self, tag):
        if tag in ("fieldset", "template"):
            self._off.pop()
        elif tag in ("select", "textarea"):
            name, text, kind = self._open
            self._add(name, text.removeprefix("\n"), kind)
            self._open = None

    def _add(self, name, text, kind):
        if any(self._off):
            return
        self.kinds[name.removesuffix("[]")] = kind
        if name.endswith("[]"):
            self.fields.setdefault(name[:-2], []).append(text)
        else:
            self.fields[name] = text


def marks_of(reply, filling):
    """What a refusal says of each field, by its label."""
    labels = {name: label for label, name in filling.names.items()}
    assert reply.status_code == 422, reply.text
    return {labels.get(each["name"], ""): each["said"] for each in reply.json()["marks"]}


def record(required=(), **properties):
    fields = {k: {"type": v} if isinstance(v, str) else v for k, v in properties.items()}
    return {"type": "object", "properties": fields, "required": list(required)}
