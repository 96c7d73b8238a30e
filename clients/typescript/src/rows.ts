import { EigenlinkError } from "./errors.js";
import type { Schemas } from "./types.js";

type Event = Schemas["Event"];
type Accepted = Schemas["Accepted"];

const BATCH_ROWS = 10_000;
// The service takes 32 MiB, but only a million values. This is within both, and within the default
// limit of common proxies.
const BATCH_BYTES = 1_000_000;

export function each<Row extends object>(rows: Row | Iterable<Row>): Iterable<Row> {
  return Symbol.iterator in rows ? rows : [rows];
}

/** The service skips an id that it has seen, which is what makes a retry safe. */
export function* withIds(events: Event | Iterable<Event>): Iterable<Event> {
  for (const event of each(events)) yield { ...event, id: event.id ?? crypto.randomUUID() };
}

export function withEventIds<Query extends { events?: Event | Event[] }>(query: Query): Query {
  const events = [...withIds(query.events ?? [])];
  return { ...query, events: events.length ? events : undefined };
}

/** Sends rows in batches, and adds up the outcomes as if they had gone in one call. */
export async function inBatches<Row>(
  rows: Iterable<Row>,
  send: (batch: Row[]) => Promise<Accepted>,
): Promise<Accepted> {
  const total: Accepted = { accepted: 0, rejected: [] };
  let refusal: EigenlinkError | undefined;
  let start = 0;
  for (const batch of batches(rows)) {
    const { accepted, rejected } = await send(batch).catch((error: unknown) => {
      if (!(error instanceof EigenlinkError)) throw error;
      if (!error.rejected.length) throw Object.assign(error, total);
      refusal ??= error; // It had no good row, but the next one may.
      return error;
    });
    total.accepted += accepted;
    for (const row of rejected) total.rejected.push({ ...row, index: start + row.index });
    start += batch.length;
  }
  if (refusal && !total.accepted) throw Object.assign(refusal, total);
  return total;
}

/** A row that is over the size goes alone. */
function* batches<Row>(rows: Iterable<Row>): Iterable<Row[]> {
  const encoder = new TextEncoder();
  let batch: Row[] = [];
  let size = 1;
  for (const row of rows) {
    const bytes = encoder.encode(JSON.stringify(row)).length + 1;
    if (batch.length && (batch.length === BATCH_ROWS || size + bytes > BATCH_BYTES)) {
      yield batch;
      [batch, size] = [[], 1];
    }
    batch.push(row);
    size += bytes;
  }
  if (batch.length) yield batch;
}
