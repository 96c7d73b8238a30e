"""Visitors on different networks, in real Chromium, through deploy/Caddyfile."""

import select
import socket
import threading
from contextlib import contextmanager, suppress
from socketserver import BaseRequestHandler, ThreadingTCPServer

import pytest
from playwright.sync_api import expect

from tests.browser.website import Website, listening, open_page, titles
from tests.support.proxy import tls_proxy


@contextmanager
def relay(source, port):
    """A browser can't choose its address, so this passes its bytes on from one. Gives its port."""

    class Pipe(BaseRequestHandler):
        def handle(self):
            onward = socket.create_connection(("127.0.0.1", port), source_address=(source, 0))
            other = {onward: self.request, self.request: onward}
            with onward, suppress(ConnectionError):
                while data := (end := select.select(list(other), [], [])[0][0]).recv(65536):
                    other[end].sendall(data)

    with ThreadingTCPServer(("127.0.0.1", 0), Pipe) as server:
        server.daemon_threads = True
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server.server_address[1]
        finally:
            server.shutdown()


@pytest.mark.trial
def test_a_page_and_its_title_are_shown_once_three_networks_agree(served, tmp_path, new_context):
    site = Website(served.api, None)
    with tls_proxy(served, tmp_path) as (proxy_port, _), listening(site) as port:
        site.open_on(port)

        @contextmanager
        def new_visitor(address, path):
            with relay(address, proxy_port) as own_port:
                site.service = f"https://localhost:{own_port}"
                page = new_context(ignore_https_errors=True).new_page()
                open_page(page, site.url(path))
                yield page
                page.close()

        for address in ("127.1.1.1", "127.1.1.2", "127.1.1.3", "127.2.2.1"):
            with new_visitor(address, "/article"):
                pass
        with new_visitor("127.9.9.1", "/home") as page:
            expect(page.locator("eigenlink-list")).to_have_attribute("data-source", "popular")
            assert titles(page) == []

        with new_visitor("127.3.3.1", "/article"):
            pass
        with new_visitor("127.9.9.1", "/about") as page:
            assert titles(page) == ["Page /article"]
            expect(page.get_by_role("link")).to_have_attribute("href", site.url("/article"))
            assert page.evaluate("eigenlink.forget()") is True  # a DELETE, so with a preflight
