// What the page is, and what the visitor does on it: visits, time and clicks.

let page, stay, hasLeft;
const firstPaths = new Map();

// A single-page app may leave its first page's tags in place. They hold for that path alone.
function fromHead(selector) {
  const [tag] = all(selector);
  const value = tag?.content || tag?.href;
  if (!firstPaths.has(value)) firstPaths.set(value, location.pathname);
  if (firstPaths.get(value) === location.pathname) return value;
}

// Half an emoji, from a site's own cut, would spoil the JSON of the whole batch.
const shortened = (text) =>
  [...text.toWellFormed().trim().replace(/\s+/g, " ")].slice(0, 300).join("");
const isPrivate = () =>
  all("meta[name=robots i]").some(({ content }) => content.match(/noindex|^none/i));
// What a link and the page that it opens share, across a redirect that tidies the path.
const place = (url) => url.pathname.replace(/\/(index\.html)?$/, "") + url.search;

function readPage() {
  const url = [fromHead("link[rel=canonical i]"), location.href].find(isWeb) ?? "";
  const published = Date.parse(fromHead("meta[property='article:published_time']"));
  return {
    item: fromHead("meta[name='eigenlink:item']") ?? url.split("#")[0],
    title: shortened(fromHead("meta[property='og:title']") ?? document.title),
    published: published > Date.UTC(1980, 1) ? published : undefined,
  };
}

function view() {
  noticeReset();
  pauseStay();
  page = readPage();
  stay = undefined;
  if (mayRecord() && !isPrivate()) {
    // A click that led here has counted the visit. Under the same id, this adds only the title.
    const click = notes("opened", MINUTE).find(({ value }) => value.place === place(location));
    if (click) remove(click.name);
    record({ ...page, ...click?.value.event });
    stay = { item: page.item, seconds: 0, told: 0 };
    resumeStay();
  }
  redraw();
  syncSoon();
}

function resumeStay() {
  if (stay && !document.hidden) stay.since ??= performance.now();
}

// Each dwell gives the whole time so far, as the latest one stands.
function pauseStay() {
  if (stay?.since === undefined) return;
  stay.seconds += (performance.now() - stay.since) / 1000;
  stay.since = undefined;
  if (stay.seconds - stay.told < LEAST_SECONDS) return;
  stay.told = stay.seconds;
  record({ item: stay.item, type: "dwell", seconds: Math.min(Math.round(stay.told), 86400) });
}

// The page may be about to go, so this does not wait its turn.
function leave() {
  pauseStay();
  deliver().catch(ignore);
}

function follow(event) {
  const link = event.composedPath().find((node) => node instanceof HTMLAnchorElement);
  if (event.button > 1 || !isWeb(link?.href) || !mayRecord()) return;
  const mark = link.closest("[data-eigenlink]")?.dataset.eigenlink;
  const list = link.closest("eigenlink-list");
  const isAway = link.origin !== location.origin;
  const isOutbound = mark === "outbound" || (isAway && (list || !isPrivate()));
  if (mark === "ignore" || !(isOutbound || list?.token)) return;
  const item = link.dataset.item ?? link.href;
  const click = { id: random(), list: list?.token };
  list?.countShown();
  record({ item, ...click });
  if (!isAway) note("opened", { place: place(link), event: click });
  if (isOutbound) {
    discard(notes("followed"));
    note("followed", { item, title: shortened(link.textContent) || item });
    hasLeft = true;
  }
  deliver().catch(ignore);
}

function start() {
  let settling;
  // The app gets a moment to set its new page's title.
  const navigated = () => {
    clearTimeout(settling);
    settling = setTimeout(() => readPage().item === page.item || view(), 300);
  };
  for (const name of ["pushState", "replaceState"]) {
    const original = history[name];
    history[name] = function (...parts) {
      original.apply(this, parts);
      navigated();
    };
  }
  const listeners = {
    popstate: navigated,
    click: follow,
    auxclick: follow,
    pagehide: leave,
    pageshow: ({ persisted }) => persisted && view(),
    storage: noticeReset,
    online: () => syncSoon(),
    visibilitychange() {
      if (document.hidden) return leave();
      resumeStay();
      if (hasLeft) redraw();
    },
  };
  for (const type in listeners) addEventListener(type, listeners[type], true);
  view();
}
