// <eigenlink-list>: links for this visitor.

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
  tag: commaList,
  "any-tag": commaList,
  "not-tag": commaList,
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
    const path = kind === "recommended" ? "recommendations" : kind;
    const answer = await call(path, { ...fields, ...visitor() });
    if (answer) finishEvents(batch, answer);
    if (question !== this.question || (!answer && batch.length)) return;
    this.question = undefined;
    if (answer) this.show(answer, because);
  }

  show({ items, titles, source, list, note: whyShort }, because) {
    const rows = items.flatMap(({ item, title, because: reasons }) => {
      if (!isWeb(item) && item[0] !== "/") return [];
      const link = make("a", { href: item, dir: "auto", "data-item": item }, title || item);
      const reason = reasons?.map((own) => titles?.[own]).find(Boolean);
      return make("li", {}, link, reason ? make("small", {}, `${because} `, cite(reason)) : "");
    });
    if (rows.length < items.length) warn("items that are no URL or path have no link to show");
    if (!rows.length && whyShort) warn(whyShort);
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
