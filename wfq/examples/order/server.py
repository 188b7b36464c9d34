"""A shop with empty shelves. It prints what it does, and does nothing twice for one key."""

import json
import sys
from collections import Counter
from http.server import BaseHTTPRequestHandler, HTTPServer

KINDS = {"/charges": "charge", "/refunds": "refund", "/shipments": "shipment", "/stock": "delivery"}

stock: Counter[str] = Counter()
made: Counter[str] = Counter()
ids_by_key: dict[str, str] = {}


def make(kind: str, request: dict[str, str]) -> str | None:
    """The id of the new charge, refund, shipment or delivery. None if the item is out of stock."""
    if kind == "shipment" and not stock[request["item"]]:
        print(f"no {request['item']} in stock", flush=True)
        return None
    if "item" in request:
        stock[request["item"]] += 1 if kind == "delivery" else -1
    made[kind] += 1
    print(f"{kind}-{made[kind]}", json.dumps(request), flush=True)
    return f"{kind}-{made[kind]}"


class Shop(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.path not in KINDS:
            self.send_error(404)
            return
        key = self.headers.get("Idempotency-Key", "")
        made_id = ids_by_key.get(key) or make(KINDS[self.path], request)
        if key and made_id:
            ids_by_key[key] = made_id
        self.send_response(201 if made_id else 422)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        reply = {"id": made_id} if made_id else {"error": "out of stock"}
        self.wfile.write(f"{json.dumps(reply)}\n".encode())

    def log_message(self, format: str, *args: object) -> None:
        """Lines about requests would bury what is printed above."""


with HTTPServer(("127.0.0.1", int(sys.argv[1]) if sys.argv[1:] else 8802), Shop) as server:
    print(f"The shop is at http://127.0.0.1:{server.server_port}", flush=True)
    server.serve_forever()
