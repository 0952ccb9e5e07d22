"""Visits a competition's web site without a browser, directly or through a reverse proxy."""

import re
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from threading import Thread
from urllib.parse import urlsplit

import requests

from tests.support.command import wait_until
from tests.support.reports import Parsed

_addresses = (f"2001:db8:{number:x}::1" for number in count(1))


class Visitor:
    """It keeps cookies. Each claims an address of its own, as a proxy on loopback may."""

    def __init__(self, site, team=None):
        self.site, self.http = site, requests.Session()
        self.http.trust_env = False
        self.http.headers["X-Forwarded-For"] = next(_addresses)
        if team:
            assert self.post("sign-in", token=team.token).url == site + "team"

    def get(self, path, **options):
        return self.http.get(self.site + path.removeprefix(self.site), **options)

    def text(self, path):
        return words(self.get(path))

    def csrf(self):
        return re.search(r'name="csrf" value="(\w+)"', self.get("sign-in").text)[1]

    def post(self, path, files=None, headers=None, **fields):
        form = fields if "csrf" in fields else {"csrf": self.csrf()} | fields
        return self.http.post(self.site + path, form, files=files, headers=headers)

    def upload(self, name, content):
        return self.post("team/upload", files={"bot": (name, content)})

    def result(self, response):
        """Asks for a page until it no longer says that it waits, and returns its words."""
        assert response.ok, words(response)
        wait_until(lambda: "data-waiting" not in self.get(response.url).text)
        return self.text(response.url)


def words(response):
    return Parsed(response.text).text


@contextmanager
def reverse_proxy(site, prefix):
    """Serves the site under a path, and says nothing of that path. Gives the new address."""

    class Forward(BaseHTTPRequestHandler):
        def forward(self):
            if not self.path.startswith(prefix):
                return self.send_error(404)
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            headers = {name: value for name, value in self.headers.items() if name != "Host"}
            with closing(HTTPConnection(urlsplit(site).netloc)) as service:
                service.request(self.command, self.path[len(prefix) - 1 :], body or None, headers)
                response = service.getresponse()
                self.send_response_only(response.status)
                for header in response.getheaders():
                    self.send_header(*header)
                self.end_headers()
                return self.wfile.write(response.read())

        do_GET = do_POST = forward  # noqa: N815

    with ThreadingHTTPServer(("127.0.0.1", 0), Forward) as proxy:
        Thread(target=proxy.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{proxy.server_port}{prefix}"
        proxy.shutdown()
