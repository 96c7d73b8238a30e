"""What an owner can say about a file that the file doesn't say itself."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from eigenlink.domain.ids import is_url, item_id, shown
from eigenlink.errors import InvalidError


@dataclass
class ReadOptions:
    """Each is the command-line option of the same name."""

    columns: Mapping[str, str] = field(default_factory=dict)  # field -> its name in the file
    attributes: Mapping[str, str] = field(default_factory=dict)  # likewise
    header: tuple[str, ...] = ()  # names for a file that has none
    catalogue: bool = False
    event_type: str | None = None  # --type
    encoding: str | None = None
    date_order: Literal["dmy", "mdy"] | None = None
    decimal_mark: Literal["comma", "point"] | None = None
    base_url: str | None = None
    client_field: int = 1
    links: bool = False

    def __post_init__(self) -> None:
        if self.base_url is not None:
            self.base_url = item_id(self.base_url, "--base-url")
            if not is_url(self.base_url) or "?" in self.base_url:
                raise InvalidError("--base-url must be an address such as https://example.org")
        if self.client_field == 0:
            raise InvalidError("--client-field counts from 1, or back from -1")
        try:
            "a".encode(self.encoding or "utf-8")
        except LookupError:
            raise InvalidError(f"--encoding {shown(self.encoding)} is not known") from None
