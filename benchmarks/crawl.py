"""How fast a site on loopback is read, and in how much memory."""

import json
import random
import subprocess
import sys
import tempfile
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import psutil

SITES = (1000, False), (1000, True), (50_000, True)  # pages, and whether there is a sitemap
_WORDS = [f"w{number}" for number in range(20_000)]


class GeneratedSite(ThreadingHTTPServer):
    """Pages of about 30 kB, each with a menu of 100 links and 20 links in its text."""

    daemon_threads = True

    def __init__(self, size: int, has_sitemap: bool) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.size, self.has_sitemap, self.downloads = size, has_sitemap, 0
        self.origin = f"http://127.0.0.1:{self.server_port}"

    def body(self, path: str) -> str | None:
        if path == "/sitemap.xml" and self.has_sitemap:
            urls = (f"<url><loc>{self.origin}/p/{n}</loc></url>\n" for n in range(self.size))
            return f"<urlset>{''.join(urls)}</urlset>"
        if path != "/" and not path.startswith("/p/"):
            return None
        number = int(path[3:] or 0)
        rng = random.Random(number)
        linked = [(number + 1) % self.size, *rng.choices(range(self.size), k=19)]
        menu = "".join(f'<li><a href="/p/{n}">Section {n}</a></li>' for n in range(100))
        text = "".join(
            f'<p>{" ".join(rng.choices(_WORDS, k=200))} <a href="/p/{n}">more</a></p>'
            for n in linked
        )
        return f"<html><title>Page {path} | Site</title><nav>{menu}</nav><main>{text}</main>"


class _Handler(BaseHTTPRequestHandler):
    protocol_version, disable_nagle_algorithm = "HTTP/1.1", True
    server: GeneratedSite

    def do_GET(self) -> None:
        is_known = "If-None-Match" in self.headers
        body = "" if is_known else self.server.body(self.path)
        self.server.downloads += bool(body)
        self.send_response(304 if is_known else 200 if body else 404)
        headers = {"Content-Type": "text/html", "ETag": '"1"', "Content-Length": len(body or "")}
        for name, value in headers.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write((body or "").encode())

    def log_message(self, *_: object) -> None:
        pass


def crawl() -> None:
    print("| Pages | Found by | Pages a second | Peak MB | Second reading: s | Downloads |")
    for size, has_sitemap in SITES:
        with GeneratedSite(size, has_sitemap) as site, tempfile.TemporaryDirectory() as folder:
            threading.Thread(target=site.serve_forever, daemon=True).start()
            seconds, peak = _import(site, folder)
            site.downloads = 0
            again, _ = _import(site, folder)
            site.shutdown()
        found_by = "sitemap" if has_sitemap else "links"
        figures = f"{size / seconds:.0f} | {peak / 1e6:.0f} | {again:.0f} | {site.downloads}"
        print(f"| {size:,} | {found_by} | {figures} |", flush=True)


def _import(site: GeneratedSite, folder: str) -> tuple[float, int]:
    """The whole command's seconds, and its own process's peak of resident bytes."""
    command = [sys.executable, "-m", "eigenlink.cli", "import", site.origin, "--no-refit", "--json"]
    began, peak = time.monotonic(), 0
    process = psutil.Popen([*command, "--data-dir", folder], stdout=subprocess.PIPE)
    while process.poll() is None:
        peak = max(peak, process.memory_info().rss)
        time.sleep(0.05)
    assert json.load(process.stdout)["sources"][0]["items"] == site.size
    return time.monotonic() - began, peak
