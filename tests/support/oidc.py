"""A local OpenID Connect provider: oidc-provider-mock, made to insist on PKCE."""

import base64
import hashlib
import json
import threading
from contextlib import contextmanager

import flask
import httpx
import oidc_provider_mock
from werkzeug.serving import make_server


class Provider:
    def __init__(self, url):
        self.url = url

    def add_person(self, subject, **claims):
        httpx.put(f"{self.url}/users/{subject}", json=claims).raise_for_status()

    def authorize(self, url, subject, **forged):
        """Where its form sends the browser back to. `forged` replaces parameters of `url`."""
        url = httpx.URL(url).copy_merge_params(forged)
        return httpx.post(url, data={"sub": subject}).headers["location"]


@contextmanager
def local_provider():
    app = oidc_provider_mock.app(require_nonce=True)
    challenges = {}

    @app.before_request
    def check_verifier():
        form = flask.request.form
        digest = hashlib.sha256(form.get("code_verifier", "").encode()).digest()
        proof = base64.urlsafe_b64encode(digest).decode().rstrip("=")
        if "code" in form and challenges.get(form["code"]) != proof:
            return {"error": "invalid_grant"}, 400
        return None

    @app.after_request
    def note_challenge(response):
        if code := httpx.URL(response.location or "").params.get("code"):
            challenges[code] = flask.request.args.get("code_challenge")
        # Its pages would otherwise load a stylesheet from the internet.
        response.headers["Content-Security-Policy"] = "default-src 'self'"
        return response

    server = make_server("127.0.0.1", 0, app, threaded=True)
    threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
    try:
        yield Provider(f"http://127.0.0.1:{server.server_port}")
    finally:
        server.shutdown()


def provider_settings(provider, public_url, groups):
    return {
        "oidc_issuer": provider.url,
        "oidc_client_id": "sentinel",
        "oidc_client_secret": "a-secret",
        "oidc_groups": json.dumps(groups),
        "public_url": public_url,
    }
