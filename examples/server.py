"""Serves index.html, and trades this server's key for a token that the page can hold.

SENTINEL_CORS_ORIGINS=http://127.0.0.1:8001 sentinel serve
KEY=$(sentinel keys create --namespace acme --name web-app --role asker)
SENTINEL_KEY=$KEY python examples/server.py acme
"""

import argparse
import html
import os
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import httpx

PAGE = Path(__file__).with_name("index.html").read_text(encoding="utf-8")


def example_server(sentinel_url: str, namespace: str, key: str, port: int) -> ThreadingHTTPServer:
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            if self.path != "/":
                self.send_error(404)
                return
            page = PAGE.replace("$SENTINEL_URL", html.escape(sentinel_url))
            self.answer(200, "text/html; charset=utf-8", page.encode())

        def do_POST(self) -> None:
            if self.path != "/token":
                self.send_error(404)
                return
            # Your own endpoint checks who is signed in, and names them as the subject.
            # This one has no sign-in, so it serves only its own page on this machine.
            own = [f"http://{host}:{server.server_port}" for host in ("127.0.0.1", "localhost")]
            if self.headers.get("Origin", own[0]) not in own:
                self.send_error(403)
                return
            try:
                token = httpx.post(
                    f"{sentinel_url}/v1/namespaces/{namespace}/tokens",
                    headers={"Authorization": f"Bearer {key}"},
                    json={"subject": "example-visitor", "expires_in": 900},
                    trust_env=False,
                )
            except httpx.TransportError:
                self.send_error(502)
                return
            self.answer(token.status_code, "application/json", token.content)

        def answer(self, status: int, media_type: str, body: bytes) -> None:
            self.send_response(status)
            self.send_header("Content-Type", media_type)
            self.send_header("Cache-Control", "no-store")
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_: object) -> None:
            pass

    server = ThreadingHTTPServer(("127.0.0.1", port), Handler)
    return server


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Reads a key from SENTINEL_KEY.")
    parser.add_argument("namespace")
    parser.add_argument("--sentinel", default="http://127.0.0.1:8000")
    parser.add_argument("--port", type=int, default=8001)
    given = parser.parse_args()
    key = os.environ.get("SENTINEL_KEY") or parser.error("Set SENTINEL_KEY.")
    print(f"Open http://127.0.0.1:{given.port}/")
    example_server(given.sentinel, given.namespace, key, given.port).serve_forever()
