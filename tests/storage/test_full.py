"""What still works while Redis is at its memory limit."""

from eigenlink.operations.sites import prepare, settle_default_key
from eigenlink.replica import Sites
from eigenlink.storage.redis.connection import Database
from tests.support.clients import LocalClient, api_process
from tests.support.processes import KEY, redis_server


def test_a_full_redis_still_takes_pages_out_of_lists(tmp_path):
    with redis_server() as url:
        sites = Sites(Database(url), tmp_path)
        prepare(sites)
        settle_default_key(sites, KEY)
        api = LocalClient(api_process(sites), KEY, sites, "default")
        api.put(*({"item": f"/{name}"} for name in "abcd"))
        api.record([{"user": user, "item": "/e", "title": "E"} for user in "xyz"])
        sites.database.call("CONFIG", "SET", "maxmemory", 1)

        assert api.request("PUT", "/v1/items", {"item": "/new"}).status == 503
        api.put({"item": "/a", "hidden": True})
        api.call("DELETE", "/v1/items", item="/b")
        with_more = {"item": "/c", "hidden": True, "text": "This does not fit"}
        assert api.request("PUT", "/v1/items", with_more).status == 503
        api.call("DELETE", "/v1/users", user="z")
        assert (api.links("popular"), api.get("/v1/items", item="/e")["title"]) == (["/d"], None)
