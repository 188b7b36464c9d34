"""A notice board, which prints what is posted to it."""

import sys
from http.server import BaseHTTPRequestHandler, HTTPServer


class Board(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        print(self.rfile.read(int(self.headers["Content-Length"])).decode(), flush=True)
        self.send_response(201)
        self.end_headers()

    def log_message(self, format: str, *args: object) -> None:
        """Lines about requests would bury what is printed above."""


with HTTPServer(("127.0.0.1", int(sys.argv[1]) if sys.argv[1:] else 8803), Board) as server:
    print(f"The board is at http://127.0.0.1:{server.server_port}", flush=True)
    server.serve_forever()
