"""Apps that change their URL, and sooner or later their tags, without loading a page."""

import pytest

from tests.browser.website import open_page, settle, visitor

APP = """<eigenlink-rating></eigenlink-rating><script>
function describe(name, tags) {
  document.title = `About ${name}`;
  for (const tag of document.querySelectorAll(tags)) tag[tag.rel ? "href" : "content"] = `/${name}`;
}
// A negative delay sets the tags before the URL.
function go(url, delay, tags = "link[rel=canonical]") {
  const name = url.match(/\\w+/)[0];
  if (delay < 0) describe(name, tags);
  else setTimeout(describe, delay, name, tags);
  history.pushState(0, "", url);
}
</script>"""


class App:
    """A page whose clock the test winds on."""

    def __init__(self, website, gate, page):
        self.website, self.gate, self.page = website, gate, page
        page.clock.install()

    def open(self, path, head=""):
        self.website.default = head + APP
        open_page(self.page, self.website.url(path))

    def run(self, script, millis=2500):
        self.page.evaluate(script)
        self.page.clock.run_for(millis)
        settle(self.page)

    def history(self, kind="visit"):
        return self.website.history(visitor(self.page), kind)

    def titles(self):
        """Each title that was sent, with its page."""
        events = [event for body in self.gate.bodies("events") for event in body]
        origin = self.website.origin
        return {(e["item"].removeprefix(origin), e["title"]) for e in events if "title" in e}


@pytest.fixture
def app(website, gate, page):
    return App(website, gate, page)


def test_tags_that_change_early_or_late_go_to_their_own_page(app):
    app.open("/start", '<link rel="canonical" href="/start">')
    for name, delay in {"early": -1, "soon": 0, "late": 450, "later": 1500}.items():
        app.run(f"go('/{name}?from=menu', {delay})")
    app.run("go('/slow', 3000)", 4000)
    # The next route comes before this one's tags are known to be complete.
    app.run("go('/brief', 100, 'none'); setTimeout(go, 500, '/last', 450)", 3000)

    names = ["early", "soon", "late", "later", "slow", "brief", "last"]
    assert app.history() == [f"/{name}" for name in ("start", *names)]
    assert app.titles() == {("/start", "Page /start"), *((f"/{n}", f"About {n}") for n in names)}


def test_what_is_done_before_the_tags_change_lands_on_the_new_page(app):
    app.open("/start", '<meta name="eigenlink:item" content="/start">')
    app.run(
        """go('/jazz?id=7', 450, 'meta');
        document.querySelector('input').click(); eigenlink.record({type: 'bookmark'})"""
    )
    assert app.history("rating") == app.history("bookmark") == ["/jazz"]


@pytest.mark.parametrize("has_navigation_api", [True, pytest.param(False, marks=pytest.mark.trial)])
def test_a_tidied_url_or_a_filter_is_no_new_visit(app, has_navigation_api):
    if not has_navigation_api:
        app.page.add_init_script("window.navigation = undefined")
    app.open("/start?utm_source=mail&ref=friend")
    app.run("history.replaceState(0, '', '/start'); document.title = 'Start'")
    app.run("location.hash = 'part'")
    app.run("history.replaceState(0, '', '/start?sort=price')")
    app.run("history.pushState(0, '', '/start?id=2')")
    app.run("history.replaceState(0, '', '/moved'); history.replaceState(0, '', '/end')")
    app.run("history.pushState(0, '', '/list'); history.replaceState(0, '', '/list?page=1')")
    assert app.history() == ["/start?ref=friend", "/start?id=2", "/end", "/list?page=1"]


def test_one_fixed_canonical_link_names_only_the_home_page(app):
    fixed = '<link rel="canonical" href="/">'
    app.open("/jazz", fixed)
    app.run("go('/blues', 0, 'none')")
    app.open("/?ref=friend", fixed)
    app.run("history.pushState(0, '', '/?page=soul')")
    assert app.history() == ["/jazz", "/blues", "/", "/?page=soul"]


@pytest.mark.trial
def test_a_canonical_link_covers_its_pages_queries(app):
    app.open("/shoes", '<link rel="canonical" href="/shoes">')
    app.run("history.pushState(0, '', '/shoes?sort=price')")
    app.run("history.pushState(0, '', '/shoes?sort=size')")
    assert app.history() == ["/shoes"]


def test_routes_by_the_navigation_api_or_after_a_hash(app):
    app.open("/start", '<meta name="eigenlink:item" content="/start">')
    app.run("location.hash = '/jazz'; describe('jazz', 'meta')")
    app.run("navigation.onnavigate = (e) => e.intercept(); void navigation.navigate('/blues')")
    assert app.history() == ["/start", "/jazz", "/blues"]


@pytest.mark.trial
def test_a_route_that_turns_out_to_be_missing_is_not_kept(app):
    app.open("/typo")
    user = visitor(app.page)
    app.run("document.title = '404 - Page not found'")
    app.run("history.pushState(0, '', '/gone'); document.title = 'Not Found'")
    app.run("go('/jazz', 450)")
    assert app.website.history(user) == ["/jazz"]
