import time
from uuid import uuid4

import jwt


def sign_token(user: str | int, signing_secret: str, *, expires_in: float = 3600) -> str:
    """Make the token with which a page acts for a logged-in visitor. It calls no service.

    Args:
        user: Your id for the visitor.
        signing_secret: The site's, from its settings. It is not the secret key.
        expires_in: Seconds for which the token holds.

    Returns:
        An HS256 JWT, for the script's `identify`.

    Raises:
        ValueError: The user or the secret is missing.
    """
    if user in (None, "") or not signing_secret:
        raise ValueError("a token needs a user and the site's signing secret")
    # A browser refuses a token from before a logout, so no two may be alike.
    claims = {"sub": str(user), "exp": int(time.time() + expires_in), "jti": uuid4().hex}
    return jwt.encode(claims, jwt.Key.from_secret(signing_secret), "HS256")
