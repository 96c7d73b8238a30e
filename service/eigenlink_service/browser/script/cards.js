// How one link is drawn: as a line, as a card, or by the site's own template.

// Only an http(s) URL or a path may become a link or an image.
const address = (url) => (/^(https?:\/)?\//i.test(url) ? url : undefined);

// A page's `lang` and an item's currency may be anything, and Intl throws on what it doesn't know.
function formatted(value, language, format) {
  try {
    return value.toLocaleString(language || undefined, format);
  } catch {
    return value.toLocaleString(undefined, format.dateStyle && format);
  }
}

// An item's fields as they are shown, by the names that a template uses.
function cardOf({ item, url, title, image, published, attributes, because }, titles, language) {
  const { price, currency = options.currency } = attributes ?? {};
  const money = currency ? { style: "currency", currency } : {};
  return {
    ...attributes,
    item,
    url: address(url ?? item),
    title: title || item,
    image: address(image),
    price: typeof price === "number" ? formatted(price, language, money) : price,
    date: published && formatted(new Date(published * 1000), language, { dateStyle: "medium" }),
    because: because?.map((own) => titles?.[own]).find(Boolean),
  };
}

const linkTo = ({ url, item }, attributes, ...children) =>
  make("a", { href: url, "data-item": item, ...attributes }, ...children);
const reasonOf = (card, words) =>
  words && card.because ? make("small", {}, `${words} `, cite(card.because)) : "";

const asLine = (card, because) =>
  make("li", {}, linkTo(card, { dir: "auto" }, card.title), reasonOf(card, because));

// The image's box has its size before the image comes, and keeps the title's initial if none does.
function asCard(card, because, hasImages) {
  const { image, title } = card;
  const onerror = ({ target }) => target.remove();
  const picture = image ? make("img", { loading: "lazy", alt: "", onerror, src: image }) : "";
  const initial = title.match(/[\p{L}\p{N}]/u) ?? "";
  const box = { class: "eigenlink-image", "aria-hidden": true, "data-initial": initial };
  const link = linkTo(
    card,
    { class: "eigenlink-card" },
    hasImages ? make("span", box, picture) : "",
    make("span", { class: "eigenlink-title", dir: "auto" }, title),
  );
  const detail = make("small", {}, card.price ?? card.date ?? "");
  return make("li", {}, link, detail, reasonOf(card, because));
}

function fromTemplate(template, card) {
  const row = make("li", {}, document.importNode(template.content, true));
  for (const link of row.querySelectorAll("a:not([href])")) {
    link.href = card.url;
    link.dataset.item = card.item;
  }
  for (const node of row.querySelectorAll("[data-field]")) {
    const isImage = node.matches("img");
    const value = card[node.dataset.field];
    const text = isImage ? address(value) : (value?.join?.(", ") ?? value ?? undefined);
    if (text === undefined || node.matches("script, style")) node.remove();
    else node[isImage ? "src" : "textContent"] = text;
  }
  return row;
}
