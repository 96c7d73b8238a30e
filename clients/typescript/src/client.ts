import { each, inBatches, withEventIds, withIds } from "./rows.js";
import { type Call, connect, type Options } from "./transport.js";
import type { Schemas } from "./types.js";

type Id = string | number;
type Rows<Row> = Row | Iterable<Row>;
type Answer<Name extends keyof Schemas> = Promise<Schemas[Name]>;

/**
 * One site on an Eigenlink service.
 *
 * Every call is safe to repeat. It is repeated after a lost connection, a timeout, or a 408, 429,
 * 502, 503 or 504, and never sooner than `Retry-After` says. Every call rejects with an
 * `EigenlinkError` if the service refuses it, or once `retryForMs` has run out.
 */
export class Client {
  readonly #call: Call;

  /**
   * @param url The service's address, with its path if it is under one.
   * @param key The site's secret key.
   * @param options How long to wait, and for how long to try again.
   * @throws {TypeError} The URL or the key is malformed.
   */
  constructor(url: string, key: string, options: Options = {}) {
    this.#call = connect(url, key, options);
  }

  /**
   * Record events durably, in as many batches as it takes.
   * @param events One event or any number. One without an `id` is sent with a random one.
   * @returns How many were accepted, and the index and cause of each that was not.
   * @throws {EigenlinkError} No row is good, or a batch failed. `accepted` says how far it got.
   */
  async record(events: Rows<Schemas["Event"]>): Answer<"Accepted"> {
    return inBatches(withIds(events), (batch) => this.#call("POST /v1/events", batch));
  }

  /**
   * Take back a user's events on an item.
   * @param user The user's id.
   * @param item The item's id.
   * @param type Only events of this type.
   * @returns How many events were removed.
   */
  async takeBack(user: Id, item: Id, type?: string): Answer<"Removed"> {
    return this.#call("DELETE /v1/events", { user: text(user), item: text(item), type });
  }

  /**
   * Links for a visitor, or for a group.
   * @param query `user`, `history` or `users`, and any of a list's fields.
   * @returns The links, best first, and their `source`.
   */
  async recommendations(query: Schemas["RecommendationsQuery"] = {}): Answer<"Links"> {
    return this.#call("POST /v1/recommendations", withEventIds(query));
  }

  /**
   * Items like this one.
   * @param query `item`, and any of a list's fields.
   * @returns The links, best first, and their `source`.
   */
  async similar(query: Schemas["SimilarQuery"]): Answer<"Links"> {
    return this.#call("POST /v1/similar", withEventIds(query));
  }

  /**
   * What is bought with an item, or with a cart.
   * @param query `item`, or the cart as `history`, and any of a list's fields.
   * @returns The links, best first, and their `source`.
   */
  async together(query: Schemas["TogetherQuery"]): Answer<"Links"> {
    return this.#call("POST /v1/together", withEventIds(query));
  }

  /**
   * What is most visited, most bought, best rated or newest.
   * @param query `by` and `days`, and any of a list's fields.
   * @returns The links, best first, and their `source`.
   */
  async popular(query: Schemas["PopularQuery"] = {}): Answer<"Links"> {
    return this.#call("POST /v1/popular", withEventIds(query));
  }

  /**
   * Items worth asking a newcomer to rate.
   * @param query `user`, and any of a list's fields.
   * @returns The links, best first, and their `source`.
   */
  async onboarding(query: Schemas["OnboardingQuery"] = {}): Answer<"Links"> {
    return this.#call("POST /v1/onboarding", withEventIds(query));
  }

  /**
   * Items whose text is near some words.
   * @param query The words as `q`, and any of a list's fields.
   * @returns The links, best first, and their `source`.
   */
  async search(query: Schemas["SearchQuery"]): Answer<"Links"> {
    return this.#call("POST /v1/search", withEventIds(query));
  }

  /**
   * A page's lists in one call, with no item twice.
   * @param query `lists`, and what they share, such as `user`, `item` and `events`.
   * @returns The lists, in the order asked.
   */
  async lists(query: Schemas["ListsQuery"]): Answer<"Lists"> {
    return this.#call("POST /v1/lists", withEventIds(query));
  }

  /**
   * Predict ratings.
   * @param query `user` or `history`, and `items`. Without those, the `n` best unrated.
   * @returns Each rating with its 80% interval.
   */
  async predictions(query: Schemas["PredictionsQuery"]): Answer<"Predictions"> {
    return this.#call("POST /v1/predictions", query);
  }

  /**
   * List items or change them, in as many batches as it takes.
   * @param items One item or any number. Fields left out stay, and null clears one.
   * @returns How many were accepted, and the index and cause of each that was not.
   * @throws {EigenlinkError} No row is good, or a batch failed. `accepted` says how far it got.
   */
  async putItems(items: Rows<Schemas["ItemChange"]>): Answer<"Accepted"> {
    return inBatches(each(items), (batch) => this.#call("PUT /v1/items", batch));
  }

  /**
   * Read one item.
   * @param item The item's id.
   * @returns Its fields, and why it is withheld if it is.
   * @throws {EigenlinkError} With status 404, if there is none.
   */
  async item(item: Id): Answer<"Item"> {
    return this.#call("POST /v1/items", { item: text(item) }) as Answer<"Item">;
  }

  /**
   * Page through the items.
   * @param page `n` for how many, and an earlier page's `next` as `cursor`.
   * @returns A page, whose `next` is null if it is the last.
   */
  async items(page: Omit<Schemas["ItemsQuery"], "item"> = {}): Answer<"ItemsPage"> {
    return this.#call("POST /v1/items", page) as Answer<"ItemsPage">;
  }

  /**
   * Delete an item. It stays gone, whatever events come, until it is listed again.
   * @param item The item's id.
   */
  async deleteItem(item: Id): Promise<void> {
    await this.#call("DELETE /v1/items", { item: text(item) });
  }

  /**
   * Save a placement, in place of any of that name.
   * @param placement Its `name`, any `pins` and `boosts`, and any of a list's fields.
   * @returns The placement as saved.
   */
  async putPlacement(placement: Schemas["Placement"]): Answer<"Placement"> {
    return this.#call("PUT /v1/placements", placement);
  }

  /**
   * Read one saved placement.
   * @param name The placement's name.
   * @returns The fields that were saved.
   * @throws {EigenlinkError} With status 404, if there is none.
   */
  async placement(name: string): Answer<"Placement"> {
    return this.#call("GET /v1/placements", { name: text(name) }) as Answer<"Placement">;
  }

  /** Read every saved placement. */
  async placements(): Answer<"Placements"> {
    return this.#call("GET /v1/placements") as Answer<"Placements">;
  }

  /**
   * Delete a saved placement. Its name is then a mere label again.
   * @param name The placement's name.
   */
  async deletePlacement(name: string): Promise<void> {
    await this.#call("DELETE /v1/placements", { name });
  }

  /**
   * Read all that is held of a user.
   * @param user The user's id.
   * @returns Their events and features. An unknown user has no events.
   */
  async user(user: Id): Answer<"User"> {
    return this.#call("POST /v1/users", { user: text(user) }) as Answer<"User">;
  }

  /**
   * Page through the users.
   * @param page `n` for how many, and an earlier page's `next` as `cursor`.
   * @returns A page, whose `next` is null if it is the last.
   */
  async users(page: Omit<Schemas["UsersQuery"], "user"> = {}): Answer<"UsersPage"> {
    return this.#call("POST /v1/users", page) as Answer<"UsersPage">;
  }

  /**
   * Erase a user.
   * @param user The user's id.
   * @returns How many events the last attempt removed.
   */
  async erase(user: Id): Answer<"Removed"> {
    return this.#call("DELETE /v1/users", { user: text(user) });
  }

  /**
   * Move a visitor's events into an account.
   * @param visitor The id that gives up its events.
   * @param into The account's id.
   * @returns How many events the last attempt moved.
   */
  async merge(visitor: Id, into: Id): Answer<"Merged"> {
    return this.#call("POST /v1/users/merge", { from: visitor, into });
  }

  /**
   * Find the users who are most like one.
   * @param query `user`, and `n` for how many.
   * @returns The users, nearest first.
   */
  async neighbours(query: Schemas["NeighboursQuery"]): Answer<"Neighbours"> {
    return this.#call("POST /v1/neighbours", query);
  }

  /**
   * Read how the lists are doing.
   * @param query `days`, for how many up to today.
   * @returns Lists shown and clicked, their purchases, and the lift.
   */
  async stats(query: Schemas["StatsQuery"] = {}): Answer<"Report"> {
    return this.#call("GET /v1/stats", query);
  }

  /** Read what the site holds, and what its workers are doing. */
  async status(): Answer<"Status"> {
    return this.#call("GET /v1/status");
  }

  /** Read what each source has given, and what was skipped. */
  async sources(): Answer<"SourcesStatus"> {
    return this.#call("GET /v1/sources");
  }

  /** Ask for the sources to be read. `reading` is true until they have been. */
  async refreshSources(): Answer<"SourcesStatus"> {
    return this.#call("POST /v1/sources/refresh");
  }

  /** Read the site's settings, its public key and its signing secret. */
  async settings(): Answer<"ShownSettings"> {
    return this.#call("GET /v1/settings");
  }

  /**
   * Change settings.
   * @param changes The new values. Settings left out stay.
   * @returns All the settings.
   */
  async changeSettings(changes: Schemas["Settings"]): Answer<"ShownSettings"> {
    return this.#call("PATCH /v1/settings", changes);
  }

  /** Ask for a refit. `refitting` is true until it has served or been refused. */
  async refit(): Answer<"Status"> {
    return this.#call("POST /v1/refit");
  }

  /** Read the recent fits, newest first, and which of them serves. */
  async models(): Answer<"Models"> {
    return this.#call("GET /v1/models");
  }

  /**
   * Go back one model, until the next refit.
   * @param model The one that serves now. Naming it keeps a retry from going back twice.
   * @returns The recent fits, and which of them serves.
   * @throws {EigenlinkError} With status 409, if another model serves.
   * @throws {TypeError} No model is named.
   */
  async rollBack(model: string): Answer<"Models"> {
    if (!model) throw new TypeError("name the model to go back from");
    return this.#call("POST /v1/models/rollback", { model });
  }
}

/** A missing id becomes the empty one, which the service refuses, and never "undefined". */
function text(id: Id): string {
  return String(id ?? "");
}
