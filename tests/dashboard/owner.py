"""Using the dashboard through Flask's client."""

import html
import re

HOSTILE = "<img src=x onerror=alert(1)>\"'</title></textarea><script>alert(1)</script>{{7*7}}"


def words(response):
    return " ".join(html.unescape(re.sub("<[^>]*>", " ", response.text)).split())


class Owner:
    def __init__(self, app, key):
        self.client = app.test_client()
        self.entry = self.client.post("/dashboard/sign-in", data={"key": key})

    @property
    def is_signed_in(self):
        return "Sign out" in self.read("keys")

    @property
    def csrf(self):
        return re.search('name="csrf" value="(.*?)"', self.get("keys").text)[1]

    def get(self, page="", **query):
        return self.client.get(f"/dashboard/{page}", query_string=query)

    def read(self, page="", **query):
        response = self.get(page, **query)
        assert response.status_code == 200, words(response)
        return words(response)

    def post(self, action, query=None, **form):
        data = {"csrf": self.csrf} | form
        return self.client.post(f"/dashboard/{action}", query_string=query, data=data)
