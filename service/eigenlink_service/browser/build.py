"""Builds `eigenlink.min.js` from the files in `script/`. Run it after any change to them:

    python -m eigenlink_service.browser.build

It needs esbuild on PATH. The result is committed, so that installing needs no JavaScript tool.
"""

import hashlib
import json
import subprocess
from pathlib import Path

FOLDER = Path(__file__).parent
BUILT = FOLDER / "eigenlink.min.js"
STYLES = FOLDER / "script/styles.css"

# In the order in which they run. They share one scope.
PARTS = (
    "basics", "storage", "logins", "visitor", "service", "outbox", "head", "routes", "visits",
    "styles", "elements", "cards", "list", "rating", "prompt", "shop", "api",
)  # fmt: skip


def source() -> bytes:
    """The parts inside one function, so that the page sees none of their names."""
    parts = "".join((FOLDER / f"script/{name}.js").read_text("utf-8") for name in PARTS)
    once = 'if (customElements.get("eigenlink-list")) return;'  # a page may hold the tag twice
    return f"(() => {{ {once}\n{parts}}})();".encode()


def banner() -> str:
    """The built file's first line. It names the source, so that a test can tell a stale build."""
    return f"// Eigenlink {hashlib.sha256(source() + STYLES.read_bytes()).hexdigest()[:8]}"


def minified(text: bytes, *options: str) -> str:
    command = ["esbuild", "--minify", "--charset=utf8", *options]
    return subprocess.check_output(command, input=text).decode()


def main() -> None:
    styles = json.dumps(minified(STYLES.read_bytes(), "--loader=css").strip())
    script = minified(source(), "--target=es2021", f"--define:STYLES={styles}")
    BUILT.write_text(f"{banner()}\n{script}", "utf-8")


if __name__ == "__main__":
    main()
