"""What a URL's spelling says of whether it is a page."""

import re
from enum import Enum, auto


class Requested(Enum):
    PAGE = auto()
    ASSET = auto()
    DOUBTFUL = auto()  # most likely an asset, but so would seem a page about Node.js or an API


# What a page shows or is styled by.
EMBEDDED = re.compile(r"\.(css|ico|png|jpe?g|gif|svg|webp|avif|bmp)(\?|$)", re.IGNORECASE)
_ASSET = re.compile(
    r"\.(map|rss|atom|webmanifest|wasm|woff2?|[ot]tf|eot|mp[34]|m4[asv]|mov|avi|wav|flac|flv|webm"
    r"|og[gv]|m3u8|vtt|swf|tiff?|heic)$|^/(wp-json|_next|_nuxt|cdn-cgi|\.well-known)/"
    r"|/(admin-ajax|wp-cron|xmlrpc|load|api|opensearch_desc)\.php$",
    re.IGNORECASE,
)
# With these, a page's address gives a feed, data for a script, or a mere copy of the page.
_ASSET_QUERY = re.compile(
    r"(^|&)((wc-ajax|_rsc|rest_route|doing_wp_cron|replytocom|preview_id|section_id)(=|&|$)"
    r"|(feed|flav|format)=(comments-)?(rss|atom|rdf|feed|json)|preview=true)",
    re.IGNORECASE,
)
_DOUBTFUL = re.compile(
    r"\.([cm]?js|ts|json|xml|txt|csv|ya?ml|toml|conf|cfg|ini|env|log|sql|bak|jar|war|class|exe|msi"
    r"|dll|dmg|apk|deb|rpm|iso|bin|zip|tar|t?gz|bz2|xz|zst|7z|rar|whl)$"
    r"|/(feed|rss)(/(atom|rss2?|rdf))?/?$|^/(api|v1|graphql)(/|(?<=graphql)$)",
    re.IGNORECASE,
)
_TOPIC = re.compile(r"/(tags?|tagged|topics?|category|categories)/[^/.]+\.js$", re.IGNORECASE)


def resource_at(target: str) -> Requested:
    """`target` is a path, with its query."""
    path, _, query = target.partition("?")
    if EMBEDDED.search(path) or _ASSET.search(path) or _ASSET_QUERY.search(query):
        return Requested.ASSET
    return (
        Requested.DOUBTFUL if _DOUBTFUL.search(path) and not _TOPIC.search(path) else Requested.PAGE
    )
