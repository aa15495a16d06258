"""An OpenID Connect provider on loopback that signs in whoever `person` says. It checks the client and PKCE."""

import base64
import hashlib
import json
import secrets
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

import jwt
from cryptography.hazmat.primitives.asymmetric import rsa

CLIENT_ID, CLIENT_SECRET = "memory-gov", "a-secret-for-tests"
KEY = rsa.generate_private_key(public_exponent=65537, key_size=2048)


class Provider(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.person = {"sub": "1001", "email": "erin@example.com", "email_verified": True}
        self.wrong_claims, self.challenges = {}, {}
        self.env = {
            "MEMORY_GOV_OIDC_ISSUER": self.url,
            "MEMORY_GOV_OIDC_CLIENT_ID": CLIENT_ID,
            "MEMORY_GOV_OIDC_CLIENT_SECRET": CLIENT_SECRET,
            "MEMORY_GOV_OIDC_NAME": "Acme ID",
        }

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()
        return self

    def __exit__(self, *error):
        self.shutdown()
        self.server_close()


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        provider, address = self.server, urlsplit(self.path)
        if address.path == "/.well-known/openid-configuration":
            names = ("authorization_endpoint", "token_endpoint", "userinfo_endpoint", "jwks_uri")
            self.answer({"issuer": provider.url, **{name: f"{provider.url}/{name}" for name in names}})
        elif address.path == "/jwks_uri":
            self.answer({"keys": [{"kid": "1", **jwt.algorithms.RSAAlgorithm.to_jwk(KEY.public_key(), as_dict=True)}]})
        elif address.path == "/authorization_endpoint":
            asked, code = dict(parse_qsl(address.query)), secrets.token_hex()
            provider.challenges[code] = asked["code_challenge"]
            back = f"{asked['redirect_uri']}?{urlencode({'code': code, 'state': asked['state']})}"
            self.answer({}, 302, Location=back)
        else:
            self.answer(provider.person, 200 if self.headers["Authorization"] == "Bearer access" else 401)

    def do_POST(self):
        provider = self.server
        sent = dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))
        basic = "Basic " + base64.b64encode(f"{CLIENT_ID}:{CLIENT_SECRET}".encode()).decode()
        proof = base64.urlsafe_b64encode(hashlib.sha256(sent["code_verifier"].encode()).digest()).decode().rstrip("=")
        is_client = sent.get("client_secret") == CLIENT_SECRET or self.headers["Authorization"] == basic
        if not is_client or provider.challenges.pop(sent["code"], None) != proof:
            return self.answer({"error": "invalid_grant"}, 400)
        claims = {"iss": provider.url, "aud": CLIENT_ID, "exp": int(time.time()) + 60, **provider.person}
        token = jwt.encode(claims | provider.wrong_claims, KEY, "RS256", {"kid": "1"})
        self.answer({"access_token": "access", "token_type": "Bearer", "id_token": token})

    def answer(self, body, status=200, **headers):
        self.send_response(status)
        for name, value in {"Content-Type": "application/json", **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *arguments):
        pass
