"""Using the dashboard through Flask's client."""

import copy
import html
import re
from typing import NamedTuple

from eigenlink_service.dashboard.sessions import COOKIE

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

    def fill(self, page, button, query=None, **edits):
        """The form that a browser would send from this page, once the button is pressed."""
        return form_in(self.get(page, **query or {}), button, **edits)

    def send(self, form):
        return self.client.post(form.action, data=form.fields, follow_redirects=True)

    @property
    def cookie(self):
        return self.client.get_cookie(COOKIE, path="/dashboard")

    def copy(self, app):
        """Another browser with this one's cookie. Its answers never reach this one."""
        other = copy.copy(self)
        other.client = app.test_client()
        other.client.set_cookie(COOKIE, self.cookie.value, path="/dashboard")
        return other


class Form(NamedTuple):
    action: str
    fields: dict


def form_in(response, button, **edits):
    def attributes(tag):
        return {name: html.unescape(value) for name, value in re.findall(r'(\w+)="([^"]*)"', tag)}

    for start, body in re.findall("<form(.*?)>(.*?)</form>", response.text, re.DOTALL):
        if pressed := re.search(f"<button[^>]*>{button}", body):
            fields = {}
            for tag in (*re.findall("<input[^>]*>", body), pressed[0]):
                given = attributes(tag)
                if "name" in given and ("checkbox" not in tag or " checked" in tag):
                    fields[given["name"]] = given.get("value", "on" * ("checkbox" in tag))
            for tag, text in re.findall("<textarea(.*?)>(.*?)</textarea>", body, re.DOTALL):
                fields[attributes(tag)["name"]] = html.unescape(text)
            fields |= dict(re.findall('<select name="(.*?)"><option>(.*?)<', body))
            sent = {name: text.replace("\n", "\r\n") for name, text in (fields | edits).items()}
            return Form(attributes(start)["action"], sent)
    raise AssertionError(f"no button {button!r} in: {words(response)}")
