// Who the visitor is, and whether they may be recorded.

// `given` outlasts its expiry, so that `forget` can't pass the account over and claim success.
let id, token, account, given;
const mayRecord = () =>
  !navigator.globalPrivacyControl && (load("consent") ?? options.consent !== "wait");
const visitor = () => (mayRecord() ? { user: account ?? id, token } : {});

function needId() {
  if (!load("id")) save("id", `anon-${random()}`);
  id = load("id");
}

// The stored id goes at a reset, which is how other tabs and cached pages hear of it.
// Before consent there is none to go, so an id from another tab may be the next person's.
function noticeReset() {
  const stored = load("id") ?? undefined;
  if ((id || token) && id !== stored) startAfresh();
  id = stored;
}

function startAfresh() {
  id = token = account = given = stay = undefined;
  for (const list of lists()) list.clear();
  redraw();
}

function wipe() {
  for (const name of names("")) if (!/^(consent|erase)/.test(name)) remove(name);
  startAfresh();
}
