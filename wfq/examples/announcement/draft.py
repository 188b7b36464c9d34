"""Stands in for a writer or a model: it starts with a person's note, or cuts the last sentence."""

import json
import re
import sys

given = json.load(sys.stdin)
sentences, feedback = re.split(r"(?<=[.!?]) +", given["text"]), given["feedback"]
if "note" in feedback:
    print("adding the note", file=sys.stderr)
    sentences.insert(0, feedback["note"])
elif "words" in feedback and len(sentences) > 1:
    print(f"{feedback['words']} words are too many", file=sys.stderr)
    sentences.pop()
print(json.dumps(" ".join(sentences)))
