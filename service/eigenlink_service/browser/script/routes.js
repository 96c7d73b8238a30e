// Follows a single-page app from route to route, and decides when a new page has been opened.

// A route is a URL that the document has had. It is settled once its tags have had time to change.
let route, lastUrl, settling, reading;
const deferred = [];

const age = () => performance.now() - route.since;
const whenSettled = (action) => (route?.isSettled ? action() : deferred.push(action));

function enter(details) {
  lastUrl = new URL(location);
  route = { url: lastUrl, place: placeOf(lastUrl), since: performance.now(), ...details };
}

function navigated(isReplaced) {
  const hasPathOf = (url) => pathOf(url) === pathOf(location);
  // An app tidies its URL by dropping parameters, or by adding defaults as a route opens.
  const isTrimmed = queryOf(location).every((pair) => queryOf(lastUrl).includes(pair));
  const isTidied = isReplaced && hasPathOf(lastUrl) && (isTrimmed || !route.isSettled);
  if (isTidied || placeOf(location) === placeOf(lastUrl)) {
    lastUrl = new URL(location);
    if (!route.isSettled) route.url = lastUrl;
    return;
  }
  unsentRating?.();
  // A route that is left at once was a redirect.
  if (!route.isSettled && (age() > 300 || deferred.length)) settle();
  pauseStay();
  // A new query may be only the page's state, such as a filter. A new title would say otherwise.
  enter({ mayBeSamePage: hasPathOf(page.route.url) && (isReplaced || page.coversQueries) });
  readHead();
  settleSoon();
  redraw(Rating);
}

// The longer a tag is left over, the likelier it is that the app never changes it.
function settleSoon() {
  const patience =
    600 + (isLeftOver("title") ? 400 : 0) + (["item", "canonical"].some(isLeftOver) ? 1000 : 0);
  clearTimeout(settling);
  settling = setTimeout(
    () => {
      readHead();
      settle();
    },
    route.isSettled ? 500 : patience - age(),
  );
}

function settle() {
  clearTimeout(settling);
  route.isSettled = true;
  const next = describePage();
  const isOtherItem = next.item !== page.item;
  if (page.route !== route && isOtherItem) {
    if (!route.mayBeSamePage || next.isTagged || ownValue("title")) view(next);
  } else if (isOtherItem && page.isTagged) {
    if (next.isTagged) view(next); // as on routes that differ only after `#`
  } else if (page.isPrivate && !next.isPrivate) view(next);
  // A title that changes long afterwards is more often a count of messages than a correction.
  else if (age() < 10e3 || !page.title) amend(next);
  resumeStay();
  redraw(Rating);
  syncSoon();
  for (const action of deferred.splice(0)) action();
}

function watchRoutes() {
  enter({ isSettled: true, isError: arrival.responseStatus >= 400 });
  readHead();

  // Some routers set the next page's tags just before its URL, hence the short wait.
  const changed = () => {
    reading ??= setTimeout(() => {
      reading = undefined;
      if (readHead()) settleSoon();
    }, 50);
  };
  const everything = { subtree: true, childList: true, attributes: true, characterData: true };
  new MutationObserver(changed).observe(document.head, everything);

  if (window.navigation?.currentEntry) {
    navigation.addEventListener("currententrychange", ({ navigationType }) =>
      navigated(navigationType === "replace"),
    );
    return;
  }
  addEventListener("popstate", () => navigated());
  for (const name of ["pushState", "replaceState"]) {
    const original = history[name];
    history[name] = function (...parts) {
      original.apply(this, parts);
      navigated(name === "replaceState");
    };
  }
}
