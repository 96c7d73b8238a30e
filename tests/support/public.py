"""Calling as a visitor's browser does, under the public key."""

ORIGIN = "https://example.org"


def anon(number):
    return f"anon-{number:032x}"


def public_of(api):
    return api.with_key(api.configure(allowed_origins=[ORIGIN])["public_key"])
