"""Filling in the editing forms as a browser would, from what the page holds."""

import re
from html.parser import HTMLParser

DIGEST = """\
# The morning's digest.
version: 2
name: digest
runs_on: local
input:
  type: object
  required: [title]
  properties:
    title: { type: string }
steps:
  # It counts.
  rank:
    kind: command
    side_effects: [none]
    argv: [echo, '{"count": 3, "name": "x"}'] # for now
    retries: 2
    output:
      type: object
      required: [count, name]
      properties:
        count: { type: integer, minimum: 0 }
        name: { type: string }
  send:
    kind: command
    side_effects: [none]
    argv: [cat]
    input:
      type: object
      required: [title, total]
      properties:
        title: { type: string }
        total: { type: integer }
"""


class Form:
    def __init__(self, client, action):
        self.client, self.action, self.fields = client, action, {}

    def send(self, **typed):
        return self.client.post(self.action, json=self.fields | typed)

    def done(self, **typed):
        reply = self.send(**typed)
        assert reply.status_code == 200, reply.text
        return reply.json()["said"]

    def refused(self, status=422, **typed):
        reply = self.send(**typed)
        assert reply.status_code == status, reply.text
        return reply.json()


class Author:
    def __init__(self, client):
        self.client = client

    def page(self, workflow="digest", **query):
        reply = self.client.get("/canvas", params={"workflow": workflow, **query})
        assert reply.status_code == 200, reply.text
        return reply.text

    def forms(self, action, workflow="digest", **query):
        reader = _Reader(self.client)
        reader.feed(re.sub("\r\n?", "\n", self.page(workflow, **query)))
        return [form for form in reader.forms if form.action == f"/edit/{action}"]

    def form(self, action, workflow="digest", **query):
        return self.forms(action, workflow, **query)[0]

    def yaml(self, workflow="digest"):
        return self.form("text", workflow, tab="yaml")


class _Reader(HTMLParser):
    def __init__(self, client):
        super().__init__()
        self.forms, self._client, self._name, self._typing = [], client, None, False

    def handle_starttag(self, tag, attributes):
        given = dict(attributes)
        if tag == "form":
            self.forms.append(Form(self._client, given.get("action")))
        if tag in ("input", "select", "textarea"):
            self._name = given.get("name")
        if not (self.forms and self._name):
            return
        fields, name = self.forms[-1].fields, self._name
        if tag == "textarea":
            self._typing = True
        elif (tag == "option" and ("selected" in given or name not in fields)) or (
            tag == "input" and not name.endswith("[]")
        ):
            fields[name] = given.get("value", "")
        elif tag == "input" and "checked" in given:
            fields.setdefault(name[:-2], []).append(given["value"])

    def handle_data(self, data):
        if self._typing:
            self.forms[-1].fields[self._name] = data.removeprefix("\n")
            self._typing = False
