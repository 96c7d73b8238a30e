// <eigenlink-list>: what it asks for, and what it does with the answer.

const ids = (text) => text.match(/\S+/g) ?? [];
const FIELDS = {
  kind: String,
  placement: String,
  n: Number,
  item: String,
  history: ids,
  q: String,
  by: String,
  days: Number,
  method: String,
  filter: String,
  language: String,
  diversity: Number,
  rotation: Number,
  "max-age": Number,
  "include-seen": (text) => text !== "false",
  "only-seen": String,
  tag: commaList,
  "any-tag": commaList,
  "not-tag": commaList,
  among: ids,
  exclude: ids,
};
const ROWS = 12; // in one call

// A saved placement's fields outrank these. A chart such as "most read" must not rotate.
const plain = { n: 5 };
const rotating = { n: 5, rotation: 0.25 };
const defaults = {
  recommended: { ...rotating, explain: true },
  similar: rotating,
  together: rotating,
  popular: plain,
  onboarding: plain,
  search: plain,
};

const onScreen = new IntersectionObserver((entries) => {
  for (const { target, isIntersecting } of entries) {
    if (isIntersecting) target.parentNode?.countShown();
  }
});

const inPageOrder = (one, other) => (one.compareDocumentPosition(other) & 2 ? 1 : -1);

// Fills these lists with one call, which also takes the events in `batch`.
async function fill(lists, batch = []) {
  const questions = lists.map(({ question }) => question);
  const others = elements(List).filter((list) => !list.question);
  const taken = others.flatMap(({ links }) => links ?? []);
  const fields = { item: page.item, details: true, defaults, ...visitor() };
  if (batch.length) fields.events = asEvents(batch);
  const answer = await call("lists", { ...fields, lists: lists.map((list) => list.row(taken)) });
  if (answer) finishEvents(batch, answer);
  // The refusal may be for any one part, so each is then sent alone.
  else if (batch.length || lists[1]) return;
  lists.forEach((list, at) => {
    if (list.question !== questions[at]) return;
    list.question = undefined;
    if (answer) list.show(answer.lists[at]);
  });
}

class List extends Part {
  static observedAttributes = ["layout", ...Object.keys(FIELDS)];

  draw() {
    // Set while the list waits for an answer. An answer to an older one is dropped.
    this.question = {};
    syncSoon();
  }

  clear() {
    if (this.token) this.querySelector("ol")?.remove();
    this.token = this.links = undefined;
  }

  // `taken` are the items in the page's other lists.
  row(taken) {
    const row = { placement: this.option("kind", "recommended") };
    for (const name in FIELDS) {
      const text = this.option(name);
      if (text !== undefined) row[name.replace("-", "_")] = FIELDS[name](text);
    }
    if (taken.length) row.exclude = [...(row.exclude ?? []), ...taken].slice(0, 1000);
    const because = this.option("because", this.option("layout", "list") === "list" ? null : "");
    if (because !== null) row.explain = !!because;
    return row;
  }

  show({ items, titles, source, list, note: whyShort, layout, heading }) {
    const template = this.querySelector("template");
    layout = this.option("layout", layout ?? "list");
    const because = this.option("because", layout === "list" && "Because you read");
    const language = this.closest("[lang]")?.lang;
    const cards = items.map((item) => cardOf(item, titles, language)).filter(({ url }) => url);
    const hasImages = cards.some(({ image }) => image);
    const rows = cards.map((card) => {
      if (template) return fromTemplate(template, card);
      return layout === "list" ? asLine(card, because) : asCard(card, because, hasImages);
    });
    if (rows.length < items.length) warn("items that have no URL or path have no link to show");
    if (!rows.length && whyShort) warn(whyShort);
    const links = make("ol", {}, ...rows);
    const hadFocus = this.matches(":focus-within");
    for (const old of ["ol", "[data-saved]"]) this.querySelector(old)?.remove();
    if (heading && !this.querySelector("h1, h2, h3, h4, h5, h6")) {
      this.append(make("h2", { "data-saved": "" }, heading));
    }
    this.append(links);
    if (hadFocus) links.querySelector("a")?.focus({ preventScroll: true });
    this.token = this.unseen = list;
    this.links = cards.map(({ item }) => item);
    Object.assign(this.dataset, { source, layout });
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
