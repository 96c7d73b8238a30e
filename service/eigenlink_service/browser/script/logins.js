// Tells a new login from a token that was issued before the last logout.
//
// A token need not say when it was issued, and clocks differ, so times can't decide. Instead:
// - A token that this browser used before `reset()` is refused. Only its hash is stored.
// - A token that came out of a cache may continue the current login, and can't begin one.
//   That covers the tokens that the script never saw, or was not allowed to note.

const hash = (text) =>
  [...text].reduce((sum, letter) => (Math.imul(sum, 16777619) ^ letter.charCodeAt()) | 0, 0);

function subjectOf(signed) {
  const claims = atob(signed.split(".")[1].replace(/-/g, "+").replace(/_/g, "/"));
  const bytes = Uint8Array.from(claims, (letter) => letter.charCodeAt());
  return `${JSON.parse(new TextDecoder().decode(bytes)).sub}`;
}

// The hashes of the tokens that this page was given, and of those that it has seen logged out.
const usedHere = [];
const endedHere = [];
const storedHashes = (name) => load(name)?.hashes ?? [];
const latest = (hashes) => [...new Set(hashes)].slice(-MOST_KEPT);

function saveLogin() {
  if (!(account && mayRecord())) return;
  needId();
  save("login", { account, hashes: latest([...storedHashes("login"), ...usedHere]) });
}

const endLoginHere = () => endedHere.push(...usedHere.splice(0));

function endLogin() {
  endLoginHere();
  const hashes = latest([...storedHashes("logout"), ...storedHashes("login"), ...endedHere]);
  if (mayRecord()) save("logout", { time: Date.now(), hashes });
}

// A prerendered page, or one that waited for this script, may have missed a logout.
let missedLogout;
function checkForMissedLogout() {
  const ago = Date.now() - load("logout")?.time;
  missedLogout = ago >= 0 && ago < performance.now() - arrival.responseStart;
}

const wentBack = arrival.type === "back_forward";
// A service worker hides where its answers come from. Only Back is then taken to use the cache.
const isCached = ({ transferSize, decodedBodySize, deliveryType, workerStart }) =>
  !transferSize && (workerStart ? wentBack : deliveryType || decodedBodySize);

// The page's HTML, if it may be older than the last logout. It is read for the last time once it
// is parsed, as what an app adds later is new.
let parsedHtml;
const oldHtml = () =>
  parsedHtml ??
  (missedLogout || isCached(arrival) || (wentBack && !arrival.transferSize)
    ? document.documentElement.innerHTML
    : "");

// After Back, the browser also answers the page's own requests from its cache, however stale.
const justFetchedFromCache = () =>
  wentBack &&
  performance
    .getEntriesByType("resource")
    .some(
      (entry) =>
        /fetch|xmlhttp/.test(entry.initiatorType) &&
        isCached(entry) &&
        (!page || performance.now() - entry.responseEnd < 1000),
    );

const isLoggedOut = (signed, user) =>
  [...endedHere, ...storedHashes("logout")].includes(hash(signed)) ||
  (user !== (account ?? load("login")?.account) &&
    (oldHtml().includes(signed) || justFetchedFromCache()));
