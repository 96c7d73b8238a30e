"""The README's first steps, on sites that real software has built."""

import getpass
import json
import re
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from tests.support.clients import HttpClient, wait_for
from tests.support.pages import TOPICS, Website, articles, serving
from tests.support.processes import KEY, Running, free_port, is_listening
from tests.support.tools import tool

README = Path(__file__).parents[2] / "README.md"
POSTS = [(topic, n, words) for topic, words in TOPICS.items() for n in range(20)]


@pytest.fixture
def stack():
    with ExitStack() as opened:
        yield opened


def first_steps(stack, folder, address):
    """Runs the README's commands in an empty folder. Gives a client, and the seconds they took."""
    block = next(
        b for b in re.findall(r"```sh\n(.*?)```", README.read_text(), re.S) if "import" in b
    )
    lines = [line for line in block.splitlines() if line.startswith("eigenlink ")]
    port, began = free_port(), time.monotonic()
    script = "\n".join(lines).replace("https://example.org", address)
    script = script.replace("eigenlink serve", f"exec eigenlink serve --port {port}")
    (folder / "empty").mkdir()
    shell = Running(["bash", "-ec", script], {"EIGENLINK_SECRET_KEY": KEY}, folder / "empty")
    stack.enter_context(shell)
    api = HttpClient(port, KEY)
    wait_for(lambda: shell.process.poll() is not None or api.is_ready(), 180)
    assert shell.process.poll() is None, shell.output
    return api, time.monotonic() - began


def lists_of(api):
    """Every item, and the list that a first visitor gets on its page under the public key."""
    public = HttpClient(api.port, api.get("/v1/settings")["public_key"])
    items = {each["item"]: each for each in api.get("/v1/items", n=1000)["items"] if each["listed"]}
    lists = {}
    for item in items:
        while (
            answer := public.request("GET", "/v1/recommendations", item=item, n=5, details="true")
        ).status == 429:
            time.sleep(0.2)
        lists[item] = answer.body["items"]
        assert answer.body["source"] == "personal"
        assert [bool(link["title"]) for link in lists[item]] == [True] * len(lists[item])
    return items, lists


def assert_on_topic(items, lists):
    posts = {
        item for item, fields in items.items() if re.fullmatch(r"\w+ note \d+", fields["title"])
    }
    for item in posts:
        topic = items[item]["title"].split()[0]
        assert [link["title"].split()[0] for link in lists[item][:3]] == [topic] * 3
    return posts


def serve_folder(stack, folder, port):
    command = [sys.executable, "-m", "http.server", "-b", "127.0.0.1", "-d", folder, port]
    stack.enter_context(Running(command))
    wait_for(lambda: is_listening(port))


def unpacked(folder, *packages):
    """Debian's packages, unpacked and not installed."""
    subprocess.run([tool("apt-get"), "-qq", "download", *packages], cwd=folder, check=True)
    for package in folder.glob("*.deb"):
        subprocess.run(["dpkg-deb", "-x", package, folder / "root"], check=True)
    return folder / "root"


def test_the_first_steps_give_lists_and_a_worker_keeps_them_current(stack, tmp_path):
    web = stack.enter_context(serving(Website(articles())))
    web.sitemap(articles())
    api, _ = first_steps(stack, tmp_path, web.origin)
    assert len(assert_on_topic(*lists_of(api))) == 12
    web.pages |= articles(5)
    web.sitemap(articles(5))
    api.call("POST", "/v1/sources/refresh")
    wait_for(lambda: not api.get("/v1/sources")["reading"])
    assert f"{web.origin}/jazz/4" in api.links("similar", item=f"{web.origin}/jazz/0", n=4)


@pytest.mark.trial
def test_pythons_documentation(stack, tmp_path):
    root, port = unpacked(tmp_path, "python3.11-doc"), free_port()
    serve_folder(stack, root / "usr/share/doc/python3.11/html", port)
    api, seconds = first_steps(stack, tmp_path, origin := f"http://127.0.0.1:{port}")
    items, lists = lists_of(api)
    print(f"\n{len(items)} pages had lists after {seconds:.0f} s")
    assert len(items) > 480
    assert {len(links) for links in lists.values()} == {5}
    assert not [each for each in items.values() if re.search("— Python 3.11", each["title"])]
    for page, expected in (
        ("pickle", "marshal|shelve|copyreg"),
        ("gzip", "zlib|bz2"),
        ("asyncio-task", "asyncio"),
    ):
        links = lists[f"{origin}/library/{page}.html"]
        assert any(re.search(expected, link["item"]) for link in links), (page, links)


@pytest.mark.trial
def test_a_hugo_site(stack, tmp_path):
    site, port = tmp_path / "site", free_port()
    frame = (
        '<html lang="{{ .Lang }}"><title>{{ .Title }} · {{ .Site.Title }}</title>'
        '{{ template "_internal/opengraph.html" . }}{{ template "_internal/schema.html" . }}'
        '<div class="menu"><a href="/">Start page</a></div>'
    )
    files = {
        "config.toml": f'baseURL = "http://127.0.0.1:{port}/"\ntitle = "Field Notes"\n',
        "layouts/_default/single.html": frame + "<h1>{{ .Title }}</h1>{{ .Content }}",
        "layouts/_default/list.html": frame
        + '{{ range .Pages }}<a href="{{ .Permalink }}">{{ .Title }}</a>{{ end }}',
    } | {
        f"content/posts/{topic}-{n}.md": f"---\ntitle: {topic} note {n}\ntags: [{topic}]\n"
        f"date: 2020-01-{n + 1:02}\nlastmod: 2024-01-01\n---\n{words}"
        for topic, n, words in POSTS
    }
    for name, text in files.items():
        (site / name).parent.mkdir(parents=True, exist_ok=True)
        (site / name).write_text(text)
    subprocess.run([tool("hugo"), "--quiet"], cwd=site, check=True)
    serve_folder(stack, site / "public", port)
    api, seconds = first_steps(stack, tmp_path, f"http://127.0.0.1:{port}")
    items, lists = lists_of(api)
    print(f"\n{len(items)} pages had lists after {seconds:.0f} s")
    assert len(assert_on_topic(items, lists)) == len(POSTS) >= len(items) - 1
    first = items[f"http://127.0.0.1:{port}/posts/jazz-0/"]
    assert (first["published"], first["tags"]) == (1577836800, ["jazz"])
    assert "Start page" not in first["text"]


WORDPRESS_SETUP = """<?php
define('WP_INSTALLING', true);
require 'wp-load.php';
require 'wp-admin/includes/upgrade.php';
wp_install('Field Notes', 'owner', 'owner@site.test', true);
switch_theme('twentytwentythree');
update_option('permalink_structure', '%s');
foreach (json_decode('%s') as [$topic, $n, $words]) {
    wp_insert_post(['post_title' => "$topic note $n", 'post_content' => "<p>$words</p>",
        'post_status' => 'publish', 'tags_input' => [$topic], 'post_date' => '2020-01-01']);
}
wp_insert_post(['post_title' => 'Unpublished', 'post_status' => 'draft']);
delete_option('rewrite_rules');
"""


@pytest.mark.trial
@pytest.mark.parametrize("permalinks", ["/%postname%/", ""])
def test_wordpress(stack, tmp_path, permalinks):
    packages = "wordpress", "wordpress-theme-twentytwentythree"
    root, port = unpacked(tmp_path, *packages) / "usr/share/wordpress", free_port()
    database, socket = tmp_path / "database", Path(stack.enter_context(TemporaryDirectory()), "s")
    options = ["--no-defaults", f"--datadir={database}", f"--user={getpass.getuser()}"]
    subprocess.run([tool("mariadb-install-db"), *options], check=True, capture_output=True)
    server = [
        tool("mariadbd"),
        *options,
        f"--socket={socket}",
        "--skip-networking",
        "--skip-grant-tables",
    ]
    stack.enter_context(Running(server))
    wait_for(socket.exists)
    constants = {
        "DB_NAME": "test",
        "DB_USER": "root",
        "DB_PASSWORD": "",
        "DB_HOST": f"localhost:{socket}",
        **dict.fromkeys(("WP_HOME", "WP_SITEURL"), f"http://127.0.0.1:{port}"),
        **dict.fromkeys(("WP_HTTP_BLOCK_EXTERNAL", "DISABLE_WP_CRON"), "1"),
    }
    defined = "".join(f"define('{name}', '{value}');\n" for name, value in constants.items())
    (root / "wp-config.php").write_text(
        f"<?php\n{defined}$table_prefix = 'wp_';\nfunction wp_mail() {{}}\n"
        "require __DIR__ . '/wp-settings.php';\n"
    )
    (root / "setup.php").write_text(WORDPRESS_SETUP % (permalinks, json.dumps(POSTS)))
    subprocess.run([tool("php"), "setup.php"], cwd=root, check=True)
    (root / "router.php").write_text(
        "<?php $_SERVER['SCRIPT_NAME'] = $_SERVER['PHP_SELF'] = '/index.php'; require 'index.php';"
    )
    stack.enter_context(Running(["php", "-S", f"127.0.0.1:{port}", "router.php"], cwd=root))
    wait_for(lambda: is_listening(port))
    api, seconds = first_steps(stack, tmp_path, f"http://127.0.0.1:{port}")
    items, lists = lists_of(api)
    print(f"\n{len(items)} pages had lists after {seconds:.0f} s: {api.get('/v1/sources')}")
    posts = assert_on_topic(items, lists)
    assert {items[item]["title"] for item in items.keys() - posts} == {
        "Hello world!",
        "Sample Page",
    }
    assert len(posts) == len(POSTS)
    first = next(each for each in items.values() if each["title"] == "jazz note 0")
    assert (first["text"], first["published"]) == (TOPICS["jazz"], 1577836800)
    assert "jazz" in first["tags"]
