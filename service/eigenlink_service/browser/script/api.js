// The calls that a site may make, and the script's start.

const after = (type, action) => document.addEventListener(type, action, { once: true });
// A prerendered page may never be seen, so its calls wait, as its visit does.
const whenSeen = (action) =>
  document.prerendering ? after("prerenderingchange", action) : action();

const commands = {
  identify,
  reset,
  consent,
  forget,
  record: recordHere,
  cart,
  purchase,
};

// A mistake in a call is logged, and never thrown at the page.
const guarded = (action) =>
  whenSeen(() => {
    try {
      return action();
    } catch (error) {
      warn(error);
    }
  });

// `push` makes this a stand-in for the array in which a page queues calls until the script loads.
const api = {
  push(...calls) {
    for (const queued of calls) guarded(() => commands[queued[0]](queued[1]));
  },
};
for (const name in commands) api[name] = (value) => guarded(() => commands[name](value));

function start() {
  parsedHtml = oldHtml();
  watchRoutes();
  const listeners = {
    click: follow,
    auxclick: follow,
    pagehide: leave,
    pageshow: ({ persisted }) => persisted && view(page),
    storage() {
      noticeReset();
      redrawAnswered();
    },
    online: () => syncSoon(),
    visibilitychange() {
      if (document.hidden) return leave();
      resumeStay();
      if (hasLeft) redraw();
      hasLeft = false;
    },
  };
  for (const type in listeners) addEventListener(type, listeners[type], true);
  view(describePage());
  for (const action of deferred.splice(0)) action();
}

whenSeen(checkForMissedLogout);
customElements.define("eigenlink-list", List);
customElements.define("eigenlink-rating", Rating);
customElements.define("eigenlink-prompt", Prompt);

const early = window.eigenlink;
window.eigenlink = api;
if (Array.isArray(early)) api.push(...early);

// The page's own deferred scripts run first, as they may refuse consent or say who is logged in.
whenSeen(() => {
  const { readyState } = document;
  const isDeferring = readyState === "interactive" && arrival.domContentLoadedEventStart === 0;
  if (readyState === "loading" || isDeferring) after("DOMContentLoaded", start);
  else start();
});
