// Who the visitor is, and whether they may be recorded.

// The anonymous id, and the account that this page has identified.
let id, account;
// Tokens by account, in memory only. One outlasts a logout, to deliver what the account left.
const tokens = new Map();
// What `forget` must erase though it is no longer in use: the ids from before consent was
// withdrawn, and the last token, even if it has expired.
let withdrawnIds = [];
let lastToken;

const mayRecord = () =>
  !navigator.globalPrivacyControl && (load("consent") ?? options.consent !== "wait");
const credentials = (user = account ?? id) => ({ user, token: tokens.get(user) });
const visitor = () => (mayRecord() ? credentials() : {});

// The notes that this visitor may see: an account's are hidden until it is identified.
const ownNotes = (kind, maxAge) =>
  notes(kind, maxAge).filter(({ owner = account }) => owner === account);

function needId() {
  if (!load("id")) save("id", `anon-${random()}`);
  id = load("id");
}

// The stored id goes at a reset, which is how other tabs and cached pages hear of it.
// Before consent there is none to go, so an id from another tab may be the next person's.
function noticeReset() {
  const stored = load("id") ?? undefined;
  if ((id || account) && id !== stored) {
    endLoginHere();
    startAfresh();
  }
  id = stored;
}

function startAfresh() {
  id = account = lastToken = visit = stay = lastClick = unsentRating = undefined;
  withdrawnIds = [];
  deferred.length = 0;
  for (const list of elements(List)) list.clear();
  redraw();
}

// Clears this browser, but for the choice of consent, the erasures that are owed, the tokens that
// are refused, and any names that match `kept`.
function wipe(kept) {
  for (const name of names("")) {
    if (!(/^(consent|erase|logout)/.test(name) || kept?.test(name))) remove(name);
  }
  startAfresh();
}

// What waits to be sent names its user, so it can stay without reaching the next person.
function changeVisitor() {
  leave();
  const waiting = notes("event");
  discard(waiting.filter(({ owner }) => !owner));
  unconfirmed = waiting.slice(-1).filter((last) => last.value.seconds && !canSend(last));
  wipe(/^(event|merge|shown)/);
}

function identify(signed) {
  noticeReset();
  const user = subjectOf(signed);
  if (isLoggedOut(signed, user)) return warn("ignored a token that may be from before a logout");
  if (account && account !== user) changeVisitor();
  const isNew = !account;
  account = user;
  tokens.set(user, (lastToken = signed));
  usedHere.push(hash(signed));
  saveLogin();
  queueMerge();
  if (isNew) redraw();
  syncSoon();
}

function reset() {
  endLogin();
  changeVisitor();
}

function consent(isGiven) {
  noticeReset();
  const could = mayRecord();
  // Only a departure from the page's default is stored.
  if (!isGiven === (options.consent === "wait")) remove("consent");
  else if (!(isGiven && navigator.globalPrivacyControl)) save("consent", !!isGiven);
  if (could && !isGiven) {
    const erasable = [[...withdrawnIds, id], lastToken];
    wipe();
    [withdrawnIds, lastToken] = erasable;
  }
  if (!could && mayRecord()) {
    saveLogin();
    if (page) whenSettled(() => visit || view(page));
  }
}

// An id waits in storage until the service has erased it. A token can't, so that may fail.
async function forget(done) {
  noticeReset();
  const token = lastToken;
  for (const user of [...withdrawnIds, id]) if (user) save(`erase:${user}`, user);
  // A history is out of reach in an account that this page has no token for, and under an id
  // that was cleared when consent was withdrawn on an earlier page.
  const isInReach = token || (!load("login") && (mayRecord() || names("erase:").length));
  wipe();
  const answers = await inTurn(() =>
    Promise.all([isInReach, erase(), !token || call("users", { token }, "DELETE")]),
  );
  const isErased = !!answers?.every(Boolean);
  // As a click handler, this is given an event.
  if (typeof done === "function") done(isErased);
  return isErased;
}
