"""OpenID Connect providers: an independent one, and one of ours that will also misbehave."""

import base64
import hashlib
import json
import secrets
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl

import httpx
from joserfc import jwt
from joserfc.jwk import KeySet, RSAKey

from tests.support.servers import Server, python_programs

CLIENT_ID, CLIENT_SECRET = "sentinel", "a-secret"
_BASIC = "Basic " + base64.b64encode(f"{CLIENT_ID}:{CLIENT_SECRET}".encode()).decode()
_FORM = '<form method="post"><input name="sub"><button>Authorize</button></form>'


class IndependentProvider(Server):
    """oidc-provider-mock, which insists on a registered client and a nonce."""

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}"

    def command(self):
        pins = ("oidc-provider-mock==0.3.4", "authlib<1.7")
        program = python_programs("oidc-provider-mock-0.3.4", *pins) / "oidc-provider-mock"
        return [program, "--port", self.port, "-r", "true", "-n", "true"]

    def register(self, redirect_uri):
        """Sentinel's settings for a new client."""
        client = httpx.post(f"{self.url}/oauth2/clients", json={"redirect_uris": [redirect_uri]})
        return {f"oidc_{name}": client.json()[name] for name in ("client_id", "client_secret")}

    def add_person(self, subject, **claims):
        httpx.put(f"{self.url}/users/{subject}", json=claims).raise_for_status()

    def authorize(self, url, subject):
        return httpx.post(url, data={"sub": subject}).headers["location"]


def new_key():
    return RSAKey.generate_key(2048, {"kid": "one"})


class Provider(ThreadingHTTPServer):
    """It insists on PKCE and the secret, and signs whatever it is told to.

    A person's `claims` go into the ID token, over the usual ones; `userinfo` stays out of it.
    """

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.key, self.people, self.codes = new_key(), {}, {}

    def add_person(self, subject, userinfo=None, signed_with=None, **claims):
        self.people[subject] = (claims, userinfo or {}, signed_with or self.key)

    def authorize(self, url, subject, **forged):
        """Where its form sends the browser back to. `forged` replaces parameters of `url`."""
        asked = dict(httpx.URL(url).params) | forged
        self.codes[code := secrets.token_hex(8)] = (subject, asked)
        return str(httpx.URL(asked["redirect_uri"], params={"code": code, "state": asked["state"]}))

    def redeem(self, form, authorization):
        subject, asked = self.codes.pop(form["code"], (None, {}))
        digest = hashlib.sha256(form["code_verifier"].encode()).digest()
        proof = base64.urlsafe_b64encode(digest).decode().rstrip("=")
        expected = (asked.get("code_challenge"), asked.get("redirect_uri"), _BASIC)
        if (proof, form["redirect_uri"], authorization) != expected:
            return 400, {"error": "invalid_grant"}
        claims, _, key = self.people[subject]
        usual = {"iss": self.url, "aud": CLIENT_ID, "sub": subject, "nonce": asked["nonce"]}
        usual |= {"iat": int(time.time()), "exp": int(time.time()) + 300}
        id_token = jwt.encode({"alg": "RS256", "kid": "one"}, usual | claims, key)
        return 200, {"id_token": id_token, "access_token": subject, "token_type": "Bearer"}


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        provider, url = self.server, self.server.url
        if self.path == "/.well-known/openid-configuration":
            names = ("authorization_endpoint", "token_endpoint", "jwks_uri", "userinfo_endpoint")
            self._send(200, {"issuer": url} | {name: f"{url}/{name}" for name in names})
        elif self.path == "/jwks_uri":
            self._send(200, KeySet([provider.key]).as_dict(private=False))
        elif self.path == "/userinfo_endpoint":
            subject = self.headers["Authorization"].removeprefix("Bearer ")
            self._send(200, {"sub": subject} | provider.people[subject][1])
        else:
            self._send(200, _FORM, {"Content-Type": "text/html"})

    def do_POST(self):
        form = dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))
        if self.path == "/token_endpoint":
            self._send(*self.server.redeem(form, self.headers["Authorization"]))
        else:
            self._send(303, "", {"Location": self.server.authorize(self.path, form["sub"])})

    def _send(self, status, body, headers=None):
        self.send_response(status)
        for name, value in (headers or {"Content-Type": "application/json"}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write((body if isinstance(body, str) else json.dumps(body)).encode())

    def log_message(self, *_):
        pass


@contextmanager
def local_provider():
    with Provider() as provider:
        threading.Thread(target=provider.serve_forever, args=[0.05], daemon=True).start()
        try:
            yield provider
        finally:
            provider.shutdown()


def provider_settings(provider, public_url, groups):
    return {
        "oidc_issuer": provider.url,
        "oidc_client_id": CLIENT_ID,
        "oidc_client_secret": CLIENT_SECRET,
        "oidc_groups": json.dumps(groups),
        "public_url": public_url,
    }
