import pytest

from tests.support.pages import Website, articles, serving


@pytest.fixture
def web():
    with serving(Website(articles())) as site:
        yield site


class Owner:
    """Runs the reading job when a test wants it, as a worker would."""

    def __init__(self, api, web):
        self.api, self.web = api, web

    def add(self, path="/"):
        sources = [*self.api.get("/v1/settings")["sources"], self.web.origin + path]
        self.api.configure(sources=sources, allowed_origins=[self.web.origin])
        return self.work()

    def work(self):
        for _ in range(500):
            self.api.read_sources()
            if not (status := self.api.get("/v1/sources"))["reading"]:
                return status["sources"] and status["sources"][-1]
        raise AssertionError(status)

    def refresh(self):
        self.web.asked.clear()
        assert self.api.call("POST", "/v1/sources/refresh")["reading"]
        return self.work()

    def check(self):
        """The reading that comes by itself, a few minutes after the last."""
        self.web.asked.clear()
        sources = self.api.site.store.sources
        for state in sources.states().values():
            state.ended_at -= 600_000
            sources.of(state.url).save(state)
        return self.work()

    def shown(self):
        links = self.api.links("popular", n=200)
        return {link.removeprefix(self.web.origin) for link in links}

    def item(self, path):
        return self.api.get("/v1/items", item=self.web.origin + path)


@pytest.fixture
def owner(api, web, monkeypatch):
    monkeypatch.setenv("EIGENLINK_SOURCE_NETWORKS", "127.0.0.1")
    return Owner(api, web)
