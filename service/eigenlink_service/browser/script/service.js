// Calls to the service, and the events that wait for it.

// Gives the answer, or nothing if the call is refused for good. Throws if a retry may help.
async function call(route, fields, method = "POST") {
  const body = JSON.stringify(fields);
  // As plain text with the key in the query, a POST needs no preflight.
  const response = await fetch(new URL(`v1/${route}?key=${options.key}`, src), {
    method,
    body,
    credentials: "omit",
    // It outlives the page, but browsers allow only 64 KB of that at a time.
    keepalive: body.length < 15e3,
    signal: AbortSignal.timeout(10e3),
  });
  const { status } = response;
  if (status === 429 || status >= 500) throw Error(`the service answered ${status}`);
  const answer = await response.json();
  for (const { error } of answer.rejected ?? []) warn(error);
  if (response.ok) return answer;
  const signed = (fields[0] ?? fields).token;
  if (status === 403 && signed) {
    // The token has expired. What follows is anonymous, and is merged at the next `identify`.
    if (signed === token) token = account = undefined;
    throw Error(answer.detail);
  }
  warn(answer.detail);
}

function record(event) {
  noticeReset();
  if (!mayRecord()) return;
  needId();
  // The service refuses the whole batch if an event in it sets its own time.
  note("event", { id: random(), ...event, time: undefined });
  syncSoon();
}

const waiting = (kind) => (mayRecord() ? notes(kind).slice(0, BATCH) : []);

function asEvents(batch) {
  if (!account) save("unmerged", true);
  return batch.map(({ value }) => ({ ...value, ...visitor() }));
}

// A note goes only once the service has answered, so neither an outage nor leaving loses it.
async function drain(kind, send) {
  for (let batch; (batch = waiting(kind)).length; discard(batch)) await send(batch);
}

const deliver = () =>
  Promise.all([
    drain("event", (batch) => call("events", asEvents(batch))),
    drain("shown", (batch) => call("impressions", { lists: batch.map(({ value }) => value) })),
  ]);

async function erase() {
  for (const name of names("erase:")) {
    await call("users", { user: load(name) }, "DELETE");
    remove(name);
  }
}

async function sync() {
  await erase();
  noticeReset();
  if (visitor().token && load("unmerged")) {
    await call("users/merge", { from: id, token });
    remove("unmerged");
  }
  const stale = () => lists().filter((list) => list.question);
  // The first list takes the events along. If that fails, each goes alone.
  await stale()[0]?.fill(waiting("event")).catch(ignore);
  await deliver().finally(() => Promise.all(stale().map((list) => list.fill([]))));
}

// Calls go in turn, so that no event overtakes a merge or an erasure.
let turn = Promise.resolve();
const inTurn = (job) => (turn = turn.then(job).catch(warn));
let timer;

function syncSoon(failures = 0) {
  clearTimeout(timer);
  if (!page || failures > 8) return;
  const attempt = () =>
    sync().catch((error) => {
      syncSoon(failures + 1);
      throw error;
    });
  timer = setTimeout(inTurn, failures && 2 ** failures * (250 + 250 * Math.random()), attempt);
}
