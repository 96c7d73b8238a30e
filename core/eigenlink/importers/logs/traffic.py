"""Notice a log that holds a proxy's address in place of its visitors'."""

from collections import Counter

from eigenlink.importers.report import FileReport

FEW_ADDRESSES = 10
_ADDRESSES_KEPT = 50_000


class Traffic:
    """Counts views by address, in memory only."""

    def __init__(self) -> None:
        self.total = 0
        self.views: Counter[str] = Counter()

    def see(self, address: str) -> None:
        self.total += 1
        self.views[address] += 1
        if len(self.views) > _ADDRESSES_KEPT:
            self.views = Counter(dict(self.views.most_common(_ADDRESSES_KEPT // 10)))

    def warn(self, report: FileReport) -> None:
        busiest = self.views.most_common(FEW_ADDRESSES)
        share = sum(count for _, count in busiest) / max(self.total, 1)
        if share > 0.5 and self.total >= 5 * FEW_ADDRESSES:
            who = f"{len(busiest)} addresses make" if len(busiest) > 1 else "one address makes"
            report.note(
                f"{who} {share:.0%} of the page views. Behind a CDN or a proxy, name the field "
                "that holds the visitor's address: --client-field -1 is the last"
            )
