"""Serves the files in site/, and prints each entry that is added to the digest."""

import json
import sys
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path


class Site(SimpleHTTPRequestHandler):
    def do_POST(self) -> None:
        entry = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        print(f"{entry['title']} ({entry['status']}): {entry['text'].strip()}", flush=True)
        self.send_response(201)
        self.end_headers()

    def log_message(self, format: str, *args: object) -> None:
        """Lines about requests would bury what is printed above."""


port = int(sys.argv[1]) if sys.argv[1:] else 8801
files = partial(Site, directory=str(Path(__file__).with_name("site")))
with ThreadingHTTPServer(("127.0.0.1", port), files) as server:
    print(f"The feed is at http://127.0.0.1:{server.server_port}", flush=True)
    server.serve_forever()
