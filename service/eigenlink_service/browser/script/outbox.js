// Events, merges and erasures wait in storage until the service has answered them, so that
// neither an outage nor leaving the page loses one.

const BATCH = 20;
const MOST_RETRIES = 50; // about an hour

// The service knows a retry by its id and its user together. So an event keeps the user that it
// was first recorded for, and an anonymous one reaches an account only by a merge.
function record(event, owner) {
  noticeReset();
  if (!mayRecord()) return;
  needId();
  owner ??= account ?? id;
  if (owner === id) save("unmerged", true);
  // The service refuses the whole batch if an event in it sets its own time.
  note("event", { id: random(), ...event, time: undefined }, owner);
  syncSoon();
  return owner;
}

function queueMerge() {
  if (!(account && load("unmerged"))) return;
  note("merge", id, account);
  remove("unmerged");
}

// An account's notes wait for its token.
const canSend = ({ owner }) => mayRecord() && (!owner || tokens.has(owner) || /^anon-/.test(owner));

// A page sends its dwell as it closes, and never hears the answer. After a logout that note would
// stay behind with the account's id, so it goes once the service is seen to be up.
let unconfirmed = [];

// The oldest notes that can be sent, all of one user.
function nextBatch(kind) {
  const ready = notes(kind, kind === "merge" ? 30 * DAY : undefined).filter(canSend);
  return ready.filter(({ owner }) => owner === ready[0].owner).slice(0, BATCH);
}

const asEvents = (batch) => batch.map(({ value, owner }) => ({ ...value, ...credentials(owner) }));

function finishEvents(batch, answer) {
  discard([...batch, ...unconfirmed]);
  batch.forEach(({ value }, row) => {
    const isAccepted = answer && !answer.rejected?.some(({ index }) => index === row);
    if ("rating" in value) finishRating(value.id, isAccepted);
  });
}

async function drain(kind, send) {
  for (let batch; (batch = nextBatch(kind)).length; discard(batch)) await send(batch);
}

const sendEvents = async (batch) => finishEvents(batch, await call("events", asEvents(batch)));
const sendShown = (batch) => call("impressions", { lists: batch.map(({ value }) => value) });
const deliver = () => Promise.all([drain("event", sendEvents), drain("shown", sendShown)]);

async function sendMerges(batch) {
  await drain("event", sendEvents); // what comes after a merge would stay anonymous
  const token = tokens.get(batch[0].owner);
  for (const from of new Set(batch.map(({ value }) => value))) {
    await call("users/merge", { from, token });
  }
}

// Gives whether the service confirmed every erasure. One that it refuses is tried again later.
async function erase() {
  for (const name of names("erase:")) {
    if (await call("users", { user: load(name) }, "DELETE")) remove(name);
  }
  return !names("erase:").length;
}

async function sync() {
  await erase();
  noticeReset();
  queueMerge();
  await drain("merge", sendMerges);
  const isStale = (list) => list.question && route.isSettled;
  const stale = () => elements(List).filter(isStale).sort(inPageOrder);
  // The lists take the visitor's events along. Whatever is left after that goes alone.
  const own = nextBatch("event").filter(({ owner }) => owner === visitor().user);
  if (stale()[0]) await fill(stale().slice(0, ROWS), own).catch(ignore);
  await deliver().finally(async () => {
    for (const list of stale()) await fill([list]);
  });
}

// Calls go in turn, so that no event overtakes a merge or an erasure.
let turn = Promise.resolve();
const inTurn = (job) => (turn = turn.then(job).catch(warn));
let timer;

function syncSoon(failures = 0) {
  clearTimeout(timer);
  if (!page || failures > MOST_RETRIES) return;
  const attempt = () =>
    sync().catch((error) => {
      unconfirmed = [];
      syncSoon(failures + 1);
      throw error;
    });
  const backOff = 2 ** Math.min(failures, 8) * (250 + 250 * Math.random());
  timer = setTimeout(inTurn, failures && backOff, attempt);
}

// For a page that may be about to go. This does not wait its turn, but later calls wait for it.
function deliverNow() {
  const delivery = deliver().catch(ignore);
  inTurn(() => delivery);
}
