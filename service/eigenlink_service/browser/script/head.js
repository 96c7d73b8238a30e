// What the page says of itself in its <head>.
//
// A single-page app changes its URL and its tags at different moments, and may never change some
// tags. So each value belongs to the route on which it appeared, and is ignored on any other.

const contentOf = (selector) => {
  const tag = document.querySelector(selector);
  return tag?.content || tag?.href;
};

// By name: the value, and the place of the route on which it appeared.
const head = {};

// Gives whether anything has changed.
function readHead() {
  const values = {
    item: contentOf("meta[name='eigenlink:item']"),
    canonical: contentOf("link[rel=canonical i]"),
    title: document.title,
    ogTitle: contentOf("meta[property='og:title']"),
    published: contentOf("meta[property='article:published_time']"),
    noindex: [...document.querySelectorAll("meta[name=robots i]")].some(({ content }) =>
      /noindex|(^|,)\s*none/i.test(content),
    ),
  };
  const changed = Object.keys(values).filter((name) => values[name] !== head[name]?.value);
  for (const name of changed) head[name] = { value: values[name], place: route.place };
  return changed.length;
}

const ownValue = (name) => (head[name]?.place === route.place && head[name].value) || undefined;
const isLeftOver = (name) => head[name]?.value && !ownValue(name);

// A URL's path and query, less what a redirect or a router may tidy away.
const pathOf = (url) => url.pathname.replace(/\/(index\.\w+)?$/, "");
const queryOf = (url) =>
  url.search.split(/[?&]/).filter((pair) => pair && !/^(utm_\w+|\w+clid|eigenlink_list)=/.test(pair));
const placeOf = (url) => `${pathOf(url)}?${queryOf(url)}`;

// Safari doesn't tell a page its status, and an app's route has none. Then only the title tells.
const NOT_FOUND =
  /^((error )?404( error)?\W*)?((this )?(page |file )?(not|could not be) found\W*)?$/i;
const isNotFound = (title = "") =>
  title.split(/ [-|–—·•] /).some((part) => part && NOT_FOUND.test(part));

function describePage() {
  let canonical = ownValue("canonical");
  const target = isWeb(canonical) && make("a", { href: canonical }); // `new URL` may throw
  const namesHome = target && placeOf(target) === "?";
  // An app that serves one file for every path names its home page on all of them.
  if (!target || (namesHome && pathOf(route.url))) canonical = undefined;
  const tag = ownValue("item") ?? canonical?.split("#")[0];
  const published = Date.parse(ownValue("published"));
  return {
    route,
    item: tag ?? route.url.href.split("#")[0],
    isTagged: !!tag,
    // A canonical link that all the page's queries share, as for sorting. A home page's may not.
    coversQueries: tag && !(tag === canonical && namesHome),
    isPrivate: head.noindex.value || route.isError || isNotFound(ownValue("title")),
    title: shortened(ownValue("ogTitle") ?? ownValue("title") ?? "") || undefined,
    published: published > Date.UTC(1980, 1) ? published : undefined,
  };
}
