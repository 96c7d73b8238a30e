// What the visitor does: visits, time on a page, and clicks.

const LEAST_SECONDS = 3;

// The page that is shown; its visit's id and user; the time spent on it; the last link clicked.
let page, visit, stay, lastClick, hasLeft;

function recordVisit() {
  const { item, title, published } = page;
  // A newsletter's link says which list it was in.
  const list = page.route.url.searchParams.get("eigenlink_list") ?? undefined;
  visit.owner = record({ item, title, published, list, id: visit.id }, visit.owner);
}

function view(next) {
  noticeReset();
  pauseStay();
  page = next;
  visit = stay = lastClick = hasLeft = undefined;
  if (mayRecord() && !page.isPrivate) {
    // A click that led here has counted the visit. Under the same id, this adds only the title.
    const click = notes("opened", MINUTE).find(({ value }) => value.place === route.place);
    if (click) remove(click.name);
    visit = { id: click?.value.id ?? random(), owner: click?.owner };
    recordVisit();
    stay = { seconds: 0, told: 0 };
    resumeStay();
  }
  redraw();
  syncSoon();
}

// The page has said more of itself since its visit was recorded.
function amend(next) {
  noticeReset();
  const old = page;
  page = { ...next, title: next.title ?? old.title };
  if (visit && page.isPrivate) {
    const fields = { ...credentials(), item: old.item, type: "visit" };
    inTurn(() => deliver().then(() => call("events", fields, "DELETE")));
    visit = stay = undefined;
  }
  if (visit && ["item", "title", "published"].some((name) => page[name] !== old[name])) {
    recordVisit();
  }
  if (page.item !== old.item) redraw();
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
  record({ item: page.item, type: "dwell", seconds: Math.min(Math.round(stay.told), 86400) });
}

function leave() {
  noticeReset();
  if (page && !route.isSettled) settle();
  unsentRating?.();
  pauseStay();
  deliverNow();
}

function follow(event) {
  const link = event.composedPath().find((node) => node instanceof HTMLAnchorElement);
  if (event.button > 1 || !isWeb(link?.href) || !mayRecord()) return;
  const mark = link.closest("[data-eigenlink]")?.dataset.eigenlink;
  const list = link.closest("eigenlink-list");
  const isAway = link.origin !== location.origin;
  const isOutbound = mark === "outbound" || (isAway && (list || !page.isPrivate));
  if (mark === "ignore" || !(isOutbound || list?.token)) return;
  const item = link.dataset.item ?? link.href;
  // A double click, or another click while a slow page loads, is the same visit.
  if (lastClick?.item === item && event.timeStamp - lastClick.time < 10e3) return;
  const click = { id: random(), list: list?.token };
  list?.countShown();
  const owner = record({ item, ...click });
  lastClick = { item, time: event.timeStamp };
  if (!isAway) note("opened", { place: placeOf(link), id: click.id }, owner);
  if (isOutbound) {
    discard(ownNotes("followed"));
    note("followed", { item, title: shortened(link.textContent) || item }, account);
    hasLeft = true;
  }
  deliverNow();
}
