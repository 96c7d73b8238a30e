/* Eigenlink: <script src=".../eigenlink.js" data-key="PUBLIC_KEY" defer></script> */
(() => {
  if (customElements.get("eigenlink-list")) return;

  const { src, dataset: options } = document.currentScript;
  const MINUTE = 60e3;
  // The service remembers an event's id for a day. After that, a retry could count twice.
  const NEARLY_A_DAY = 23 * 60 * MINUTE;
  const MOST_KEPT = 200;
  const BATCH = 20;
  const LEAST_SECONDS = 3;

  const warn = (cause) => console.warn("Eigenlink:", cause);
  const ignore = () => {};
  const all = (selector) => [...document.querySelectorAll(selector)];
  const lists = () => all("eigenlink-list");
  const isWeb = (url) => url?.match(/^https?:/);
  const random = () =>
    [...crypto.getRandomValues(new Uint8Array(16))]
      .map((byte) => byte.toString(16).padStart(2, "0"))
      .join("");

  // ---- Storage: localStorage, or this page's memory where that is blocked or full

  // The site's name, which stays when its key is rotated.
  const prefix = `eigenlink:${options.key?.slice(3, -41)}:`;
  const memory = {};
  let disk = {};
  try {
    disk = localStorage ?? disk;
  } catch {}

  const load = (name) => JSON.parse(memory[prefix + name] ?? disk[prefix + name] ?? null);
  const names = (start) =>
    [...Object.keys(disk), ...Object.keys(memory)]
      .filter((name) => name.startsWith(prefix + start))
      .map((name) => name.slice(prefix.length))
      .sort();

  function remove(name) {
    delete memory[prefix + name];
    delete disk[prefix + name];
  }

  function save(name, value) {
    try {
      disk[prefix + name] = JSON.stringify(value);
    } catch {
      memory[prefix + name] = JSON.stringify(value);
    }
  }

  // Each note has a key of its own, so that tabs never overwrite each other's.
  let noted = 0;
  function note(kind, value) {
    noted = Math.max(noted + 1, Date.now());
    save(`${kind}:${noted}:${random()}`, { value, owner: account });
  }

  // This visitor's notes of one kind, oldest first. An account's wait until it is identified.
  const notes = (kind, maxAge = NEARLY_A_DAY) =>
    names(`${kind}:`).flatMap((name, index, { length }) => {
      const { value, owner = account } = load(name) ?? {};
      if (length - index > MOST_KEPT || Date.now() - name.split(":")[1] > maxAge) remove(name);
      else if (value && owner === account) return { name, value };
      return [];
    });
  const discard = (some) => some.forEach(({ name }) => remove(name));

  // ---- The visitor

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

  // ---- The service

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

  // ---- The page: visits, time and clicks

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

  // ---- The elements. They have no shadow root, so the site's own styles reach them.

  // Text only ever goes in as a text node.
  function make(tag, properties, ...children) {
    const element = Object.assign(document.createElement(tag), properties);
    element.append(...children);
    return element;
  }

  const cite = (title) => make("cite", { dir: "auto" }, title);

  function redraw() {
    hasLeft = false;
    for (const element of all("eigenlink-list,eigenlink-rating,eigenlink-prompt")) element.update();
  }

  // `count` ratings, evenly spread from the lowest to the highest.
  function ratings(count) {
    const [low, high] = (options.scale ?? "1 5").split(" ").map(Number);
    const step = (high - low) / (count - 1);
    return Array.from({ length: count }, (_, index) => +(low + step * index).toFixed(2));
  }

  const ratingOf = (item) =>
    notes("rated", Infinity).findLast(({ value }) => value.item === item)?.value.rating;

  function rate(item, rating) {
    note("rated", { item, rating });
    record({ item, rating });
    for (const list of lists()) list.update();
  }

  class Part extends HTMLElement {
    connectedCallback() {
      this.update();
    }
    attributeChangedCallback() {
      this.update();
    }
    update() {
      if (page) this.draw();
    }
    option(name, otherwise) {
      return this.getAttribute(name) ?? otherwise;
    }
  }

  const tags = (text) => text.split(",").map((tag) => tag.trim());
  const ids = (text) => text.match(/\S+/g) ?? [];
  const FILTERS = {
    n: Number,
    item: String,
    q: String,
    by: String,
    method: String,
    placement: String,
    diversity: Number,
    "max-age": Number,
    "include-seen": (text) => text !== "false",
    tag: tags,
    "any-tag": tags,
    "not-tag": tags,
    among: ids,
    exclude: ids,
  };

  const onScreen = new IntersectionObserver((entries) => {
    for (const { target, isIntersecting } of entries) {
      if (isIntersecting) target.parentNode?.countShown();
    }
  });

  class List extends Part {
    static observedAttributes = ["kind", ...Object.keys(FILTERS)];

    draw() {
      // Set while the list waits for an answer. An answer to an older one is dropped.
      this.question = {};
      syncSoon();
    }

    clear() {
      if (this.token) this.querySelector("ol")?.remove();
      this.token = undefined;
    }

    async fill(batch) {
      const { question } = this;
      const kind = this.option("kind", "recommended");
      const because = this.option("because", kind === "recommended" && "Because you read");
      const fields = { n: 5, item: page.item, placement: kind, details: true, explain: !!because };
      for (const name in FILTERS) {
        const text = this.option(name);
        if (text !== undefined) fields[name.replace("-", "_")] = FILTERS[name](text);
      }
      if (batch.length) fields.events = asEvents(batch);
      const route = kind === "recommended" ? "recommendations" : kind;
      const answer = await call(route, { ...fields, ...visitor() });
      if (answer) discard(batch);
      if (question !== this.question || (!answer && batch.length)) return;
      this.question = undefined;
      if (answer) this.show(answer, because);
    }

    show({ items, titles, source, list }, because) {
      const rows = items.flatMap(({ item, title, because: reasons }) => {
        if (!isWeb(item) && item[0] !== "/") return [];
        const link = make("a", { href: item, dir: "auto" }, title || item);
        link.dataset.item = item;
        const reason = reasons?.map((own) => titles?.[own]).find(Boolean);
        return make("li", {}, link, reason ? make("small", {}, `${because} `, cite(reason)) : "");
      });
      const links = make("ol", {}, ...rows);
      const hadFocus = this.matches(":focus-within");
      this.querySelector("ol")?.remove();
      this.append(links);
      if (hadFocus) links.querySelector("a")?.focus({ preventScroll: true });
      this.token = this.unseen = list;
      this.dataset.source = source;
      this.hidden = !rows.length;
      onScreen.observe(links);
    }

    countShown() {
      if (!(this.unseen && mayRecord())) return;
      note("shown", this.unseen);
      this.unseen = undefined;
      syncSoon();
    }
  }

  class Rating extends Part {
    static observedAttributes = ["item"];

    draw() {
      const item = this.option("item", page.item);
      const name = random();
      const chosen = ratingOf(item);
      const status = make("span", { role: "status" });
      const stars = ratings(+this.option("stars", 5)).map((rating, index, { length }) =>
        make("input", {
          type: "radio",
          name,
          ariaLabel: `${index + 1}/${length}`,
          checked: rating === chosen,
          onchange: () => {
            rate(item, rating);
            status.textContent = this.option("thanks", "Thank you");
          },
        }),
      );
      const onkeydown = ({ key, ctrlKey, metaKey, altKey }) => {
        if (ctrlKey || metaKey || altKey) return;
        stars[key - 1]?.focus();
        stars[key - 1]?.click();
      };
      const legend = make("legend", {}, this.option("label", "Rate this page"));
      // They belong to no form, lest one around them send them.
      for (const star of stars) star.setAttribute("form", "");
      const labels = stars.map((star) => make("label", {}, star));
      this.replaceChildren(make("fieldset", { onkeydown }, legend, ...labels, status));
      this.hidden = !mayRecord();
    }
  }

  // The thesis's question, about the last link that the visitor left by.
  class Prompt extends Part {
    draw() {
      const { item, title } = notes("followed").pop()?.value ?? {};
      this.ariaLive = "polite";
      this.replaceChildren();
      if (!(item && mayRecord()) || item === page.item || ratingOf(item) !== undefined) return;
      const close = (text) => {
        discard(notes("followed"));
        // The focus was on a button that goes. From here, Tab carries on down the page.
        const rest = make("p", { tabIndex: -1 }, text);
        this.replaceChildren(rest);
        rest.focus({ preventScroll: true });
      };
      const button = (text, onclick) => make("button", { type: "button", onclick }, text);
      const words = tags(
        this.option(
          "answers",
          "Outstanding,Very good,Better than average,Average,Below average,Poor,Very poor",
        ),
      );
      const answers = ratings(words.length)
        .reverse()
        .map((rating, index) =>
          button(words[index], () => {
            rate(item, rating);
            close(this.option("thanks", "Thank you"));
          }),
        );
      const [before, after = ""] = this.option("question", "What did you think of {}?").split("{}");
      const legend = make("legend", {}, before, cite(title), after);
      const skip = button(this.option("skip", "Skip"), () => close(""));
      const onkeydown = ({ key }) => {
        if (key === "Escape") close("");
      };
      this.append(make("fieldset", { onkeydown }, legend, ...answers, skip));
    }
  }

  // In a layer, so that any of the site's rules wins; adopted, so that a strict CSP allows it.
  const sheet = new CSSStyleSheet();
  sheet.replaceSync(`@layer eigenlink {
    :is(eigenlink-list, eigenlink-rating, eigenlink-prompt):not([hidden]) {
      display: block; overflow-wrap: anywhere
    }
    eigenlink-list ol { list-style: ""; padding: 0 }
    eigenlink-list li { margin: .6em 0 }
    eigenlink-list small { display: block; opacity: .75 }
    :is(eigenlink-rating, eigenlink-prompt) fieldset {
      display: flex; flex-wrap: wrap; align-items: center; min-width: 0
    }
    eigenlink-rating fieldset { border: 0; margin: 0; padding: 0 }
    eigenlink-rating legend { padding: 0 }
    eigenlink-rating label { position: relative; font-size: 1.6em; width: 1.2em; text-align: center }
    eigenlink-rating label::before { content: "☆" / "" }
    eigenlink-rating label:has(:checked, ~ label :checked)::before { content: "★" / "" }
    eigenlink-rating label:has(:focus-visible) { outline: 2px solid }
    eigenlink-rating input {
      position: absolute; inset: 0; width: 100%; height: 100%; margin: 0; opacity: 0; cursor: pointer
    }
    eigenlink-rating span { margin: 0 .5em }
    eigenlink-prompt fieldset { gap: .4em }
  }`);
  document.adoptedStyleSheets.push(sheet);

  // ---- What the site may call

  const commands = {
    identify(signed) {
      noticeReset();
      const claims = atob(signed.split(".")[1].replace(/-/g, "+").replace(/_/g, "/"));
      const bytes = Uint8Array.from(claims, (letter) => letter.charCodeAt());
      const user = `${JSON.parse(new TextDecoder().decode(bytes)).sub}`;
      if (account && account !== user) commands.reset();
      const isNew = !account;
      token = given = signed;
      account = user;
      if (mayRecord()) needId();
      if (isNew) redraw();
      syncSoon();
    },

    reset() {
      leave();
      wipe();
    },

    // The id waits in storage until the service has erased it. A token can't, so that may fail.
    forget() {
      noticeReset();
      const signed = given;
      if (id) save(`erase:${id}`, id);
      wipe();
      return inTurn(() =>
        Promise.all([!signed || call("users", { token: signed }, "DELETE"), erase()]),
      ).then((answers) => !!answers?.[0]);
    },

    consent(isGiven) {
      const could = mayRecord();
      // Only a departure from the page's default is stored.
      if (!isGiven === (options.consent === "wait")) remove("consent");
      else if (!(isGiven && navigator.globalPrivacyControl)) save("consent", !!isGiven);
      if (could && !isGiven) wipe();
      if (page && !could && mayRecord()) view();
    },

    record: (event) => record({ item: readPage().item, ...event }),

    push: ([name, value]) => api[name](value),
  };

  const after = (type, action) => document.addEventListener(type, action, { once: true });

  // A mistake in a call is logged, and never thrown at the page. A prerendered page may never be
  // seen, so its calls wait, as its visit does.
  const api = {};
  for (const name in commands) {
    api[name] = (value) => {
      if (document.prerendering) return after("prerenderingchange", () => api[name](value));
      try {
        return commands[name](value);
      } catch (error) {
        warn(error);
      }
    };
  }

  customElements.define("eigenlink-list", List);
  customElements.define("eigenlink-rating", Rating);
  customElements.define("eigenlink-prompt", Prompt);

  const early = window.eigenlink;
  window.eigenlink = api;
  if (Array.isArray(early)) early.forEach(api.push);

  (function startWhenSeen() {
    if (document.prerendering) after("prerenderingchange", startWhenSeen);
    else if (document.readyState === "loading") after("DOMContentLoaded", startWhenSeen);
    else start();
  })();
})();
