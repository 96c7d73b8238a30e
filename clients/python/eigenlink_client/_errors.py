from collections.abc import Sequence

from eigenlink_client.answers import Rejection


class EigenlinkError(Exception):
    """The service refused a call, or gave no usable answer in time.

    Attributes:
        detail: The cause, in the service's words if it gave any.
        status: The HTTP status, or None if no answer came.
        request_id: What to look for in the service's log.
        retry_after: Seconds that the service asked the caller to wait.
        accepted: For `record` and `put_items`, the rows known to be stored before the failure.
        rejected: The rows that were refused, by their index among all that were given.
    """

    def __init__(
        self,
        detail: str,
        status: int | None = None,
        request_id: str | None = None,
        retry_after: float | None = None,
        rejected: Sequence[Rejection] = (),
    ) -> None:
        super().__init__(f"{detail} (HTTP {status})" if status else detail)
        self.detail = detail
        self.status = status
        self.request_id = request_id
        self.retry_after = retry_after
        self.accepted = 0
        self.rejected = rejected
