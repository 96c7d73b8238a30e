"""The client for asyncio."""

from collections.abc import Iterable
from typing import Self, Unpack

import httpx
from tenacity import AsyncRetrying

from eigenlink_client import _wire, answers, inputs
from eigenlink_client._errors import EigenlinkError
from eigenlink_client._wire import Row


class AsyncClient:
    """One site on an Eigenlink service. Make one and share it, as it keeps connections open.

    Every call is safe to repeat. It is repeated after a lost connection, a timeout, or a 408, 429,
    502, 503 or 504, and never sooner than `Retry-After` says. Every call raises `EigenlinkError`
    if the service refuses it, or once `retry_for` has run out.

    Args:
        url: The service's address, with its path if it is under one.
        key: The site's secret key.
        timeout: Seconds that an attempt waits to connect, to send or to hear more.
        retry_for: Seconds after which no new attempt starts. With 0 there is only one.
        transport: An httpx transport, for a proxy, a private authority or a test.

    Raises:
        ValueError: The URL or the key is malformed.
    """

    def __init__(
        self,
        url: str,
        key: str,
        *,
        timeout: float = 10,
        retry_for: float = 30,
        transport: httpx.AsyncBaseTransport | None = None,
    ) -> None:
        options = _wire.connection(url, key)
        self._http = httpx.AsyncClient(**options, timeout=timeout, transport=transport)
        self._retrying = _wire.retrying(retry_for)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.aclose()

    async def aclose(self) -> None:
        """Close the connections."""
        await self._http.aclose()

    async def record(self, events: inputs.Event | Iterable[inputs.Event]) -> answers.Accepted:
        """Record events durably, in as many batches as it takes.

        Args:
            events: One event or any number. One without an `id` is sent with a random one.

        Returns:
            How many were accepted, and the index and cause of each that was not.

        Raises:
            EigenlinkError: No row is good, or a batch failed. `accepted` says how far it got.
        """
        return await self._in_batches("POST", "/v1/events", _wire.with_ids(events))

    async def take_back(
        self, user: str | int, item: str | int, type: str | None = None
    ) -> answers.Removed:
        """Take back a user's events on an item.

        Args:
            user: The user's id.
            item: The item's id.
            type: Only events of this type.

        Returns:
            How many events were removed.
        """
        query = inputs.TakeBack(user=user, item=item, type=type)
        return await self._call("DELETE", "/v1/events", answers.Removed, query)

    async def recommendations(self, **query: Unpack[inputs.RecommendationsQuery]) -> answers.Links:
        """Links for a visitor, or for a group.

        Args:
            **query: `user`, `history` or `users`, and any of a list's fields.

        Returns:
            The links, best first, and their `source`.
        """
        return await self._call(
            "POST", "/v1/recommendations", answers.Links, _wire.with_event_ids(query)
        )

    async def similar(self, **query: Unpack[inputs.SimilarQuery]) -> answers.Links:
        """Items like this one.

        Args:
            **query: `item`, and any of a list's fields.

        Returns:
            The links, best first, and their `source`.
        """
        return await self._call("POST", "/v1/similar", answers.Links, _wire.with_event_ids(query))

    async def together(self, **query: Unpack[inputs.TogetherQuery]) -> answers.Links:
        """What is bought with an item, or with a cart.

        Args:
            **query: `item`, or the cart as `history`, and any of a list's fields.

        Returns:
            The links, best first, and their `source`.
        """
        return await self._call("POST", "/v1/together", answers.Links, _wire.with_event_ids(query))

    async def popular(self, **query: Unpack[inputs.PopularQuery]) -> answers.Links:
        """What is most visited, most bought, best rated or newest.

        Args:
            **query: `by` and `days`, and any of a list's fields.

        Returns:
            The links, best first, and their `source`.
        """
        return await self._call("POST", "/v1/popular", answers.Links, _wire.with_event_ids(query))

    async def onboarding(self, **query: Unpack[inputs.OnboardingQuery]) -> answers.Links:
        """Items worth asking a newcomer to rate.

        Args:
            **query: `user`, and any of a list's fields.

        Returns:
            The links, best first, and their `source`.
        """
        return await self._call(
            "POST", "/v1/onboarding", answers.Links, _wire.with_event_ids(query)
        )

    async def search(self, **query: Unpack[inputs.SearchQuery]) -> answers.Links:
        """Items whose text is near some words.

        Args:
            **query: The words as `q`, and any of a list's fields.

        Returns:
            The links, best first, and their `source`.
        """
        return await self._call("POST", "/v1/search", answers.Links, _wire.with_event_ids(query))

    async def lists(self, **query: Unpack[inputs.ListsQuery]) -> answers.Lists:
        """A page's lists in one call, with no item twice.

        Args:
            **query: `lists`, and what they share, such as `user`, `item` and `events`.

        Returns:
            The lists, in the order asked.
        """
        return await self._call("POST", "/v1/lists", answers.Lists, _wire.with_event_ids(query))

    async def predictions(self, **query: Unpack[inputs.PredictionsQuery]) -> answers.Predictions:
        """Predict ratings.

        Args:
            **query: `user` or `history`, and `items`. Without those, the `n` best unrated.

        Returns:
            Each rating with its 80% interval.
        """
        return await self._call("POST", "/v1/predictions", answers.Predictions, query)

    async def put_items(
        self, items: inputs.ItemChange | Iterable[inputs.ItemChange]
    ) -> answers.Accepted:
        """List items or change them, in as many batches as it takes.

        Args:
            items: One item or any number. Fields left out stay, and None clears one.

        Returns:
            How many were accepted, and the index and cause of each that was not.

        Raises:
            EigenlinkError: No row is good, or a batch failed. `accepted` says how far it got.
        """
        return await self._in_batches("PUT", "/v1/items", _wire.each(items))

    async def item(self, item: str | int) -> answers.Item:
        """Read one item.

        Args:
            item: The item's id.

        Returns:
            Its fields, and why it is withheld if it is.

        Raises:
            EigenlinkError: With status 404, if there is none.
        """
        return await self._call("POST", "/v1/items", answers.Item, inputs.ItemsQuery(item=item))

    async def items(self, *, n: int = 100, cursor: str | None = None) -> answers.ItemsPage:
        """Page through the items.

        Args:
            n: How many, up to 1,000.
            cursor: An earlier page's `next`.

        Returns:
            A page, whose `next` is None if it is the last.
        """
        query = inputs.ItemsQuery(n=n, cursor=cursor)
        return await self._call("POST", "/v1/items", answers.ItemsPage, query)

    async def delete_item(self, item: str | int) -> None:
        """Delete an item. It stays gone, whatever events come, until it is listed again.

        Args:
            item: The item's id.
        """
        await self._call("DELETE", "/v1/items", answers.OneItem, inputs.OneItem(item=item))

    async def put_placement(self, **placement: Unpack[inputs.Placement]) -> answers.Placement:
        """Save a placement, in place of any of that name.

        Args:
            **placement: Its `name`, any `pins` and `boosts`, and any of a list's fields.

        Returns:
            The placement as saved.
        """
        return await self._call("PUT", "/v1/placements", answers.Placement, placement)

    async def placement(self, name: str) -> answers.Placement:
        """Read one saved placement.

        Args:
            name: The placement's name.

        Returns:
            The fields that were saved. The others are None.

        Raises:
            EigenlinkError: With status 404, if there is none.
        """
        query = inputs.PlacementsQuery(name=name)
        return await self._call("GET", "/v1/placements", answers.Placement, query)

    async def placements(self) -> answers.Placements:
        """Read every saved placement."""
        return await self._call("GET", "/v1/placements", answers.Placements)

    async def delete_placement(self, name: str) -> None:
        """Delete a saved placement. Its name is then a mere label again.

        Args:
            name: The placement's name.
        """
        query = inputs.OnePlacement(name=name)
        await self._call("DELETE", "/v1/placements", answers.OnePlacement, query)

    async def user(self, user: str | int) -> answers.User:
        """Read all that is held of a user.

        Args:
            user: The user's id.

        Returns:
            Their events and features. An unknown user has no events.
        """
        return await self._call("POST", "/v1/users", answers.User, inputs.UsersQuery(user=user))

    async def users(self, *, n: int = 100, cursor: str | None = None) -> answers.UsersPage:
        """Page through the users.

        Args:
            n: How many, up to 1,000.
            cursor: An earlier page's `next`.

        Returns:
            A page, whose `next` is None if it is the last.
        """
        query = inputs.UsersQuery(n=n, cursor=cursor)
        return await self._call("POST", "/v1/users", answers.UsersPage, query)

    async def erase(self, user: str | int) -> answers.Removed:
        """Erase a user.

        Args:
            user: The user's id.

        Returns:
            How many events the last attempt removed.
        """
        return await self._call("DELETE", "/v1/users", answers.Removed, inputs.Erasure(user=user))

    async def merge(self, visitor: str | int, into: str | int) -> answers.Merged:
        """Move a visitor's events into an account.

        Args:
            visitor: The id that gives up its events.
            into: The account's id.

        Returns:
            How many events the last attempt moved.
        """
        query: inputs.Merge = {"from": visitor, "into": into}
        return await self._call("POST", "/v1/users/merge", answers.Merged, query)

    async def neighbours(self, **query: Unpack[inputs.NeighboursQuery]) -> answers.Neighbours:
        """Find the users who are most like one.

        Args:
            **query: `user`, and `n` for how many.

        Returns:
            The users, nearest first.
        """
        return await self._call("POST", "/v1/neighbours", answers.Neighbours, query)

    async def stats(self, **query: Unpack[inputs.StatsQuery]) -> answers.Report:
        """Read how the lists are doing.

        Args:
            **query: `days`, for how many up to today.

        Returns:
            Lists shown and clicked, their purchases, and the lift.
        """
        return await self._call("GET", "/v1/stats", answers.Report, query)

    async def status(self) -> answers.Status:
        """Read what the site holds, and what its workers are doing."""
        return await self._call("GET", "/v1/status", answers.Status)

    async def sources(self) -> answers.SourcesStatus:
        """Read what each source has given, and what was skipped."""
        return await self._call("GET", "/v1/sources", answers.SourcesStatus)

    async def refresh_sources(self) -> answers.SourcesStatus:
        """Ask for the sources to be read. `reading` is true until they have been."""
        return await self._call("POST", "/v1/sources/refresh", answers.SourcesStatus)

    async def settings(self) -> answers.ShownSettings:
        """Read the site's settings, its public key and its signing secret."""
        return await self._call("GET", "/v1/settings", answers.ShownSettings)

    async def change_settings(self, **changes: Unpack[inputs.Settings]) -> answers.ShownSettings:
        """Change settings.

        Args:
            **changes: The new values. Settings left out stay.

        Returns:
            All the settings.
        """
        return await self._call("PATCH", "/v1/settings", answers.ShownSettings, changes)

    async def refit(self) -> answers.Status:
        """Ask for a refit. `refitting` is true until it has served or been refused."""
        return await self._call("POST", "/v1/refit", answers.Status)

    async def models(self) -> answers.Models:
        """Read the recent fits, newest first, and which of them serves."""
        return await self._call("GET", "/v1/models", answers.Models)

    async def roll_back(self, model: str) -> answers.Models:
        """Go back one model, until the next refit.

        Args:
            model: The one that serves now. Naming it keeps a retry from going back twice.

        Returns:
            The recent fits, and which of them serves.

        Raises:
            EigenlinkError: With status 409, if another model serves.
            ValueError: No model is named.
        """
        if not model:
            raise ValueError("name the model to go back from")
        query = inputs.Rollback(model=model)
        return await self._call("POST", "/v1/models/rollback", answers.Models, query)

    async def _in_batches(self, method: str, path: str, rows: Iterable[Row]) -> answers.Accepted:
        tally = _wire.Tally()
        for start, body in _wire.batches(rows):
            outcome: answers.Accepted | EigenlinkError
            try:
                outcome = await self._call(method, path, answers.Accepted, body)
            except EigenlinkError as error:
                outcome = error
            tally.add(start, outcome)
        return tally.total()

    async def _call[Answer](
        self, method: str, path: str, gives: type[Answer], fields: Row | bytes | None = None
    ) -> Answer:
        request = self._http.build_request(method, path, **_wire.payload(method, fields))

        async def attempt() -> Answer:
            try:
                return _wire.read(await self._http.send(request), gives)
            except httpx.RequestError as error:
                raise _wire.no_answer(error) from error

        return await AsyncRetrying(**self._retrying)(attempt)
