// What a shop records, with one call each.

// An event with no item is about this page, which an app may still be opening.
function recordHere(event) {
  if (event?.item !== undefined) record(event);
  else if (mayRecord()) whenSettled(() => record({ ...event, item: page.item }));
}

const cart = (item) => recordHere({ type: "cart", item: item?.item ?? item });

// The service knows an order that it has had, so a page of thanks can be loaded again.
function purchase({ order, items }) {
  for (const line of items) {
    const value = line.value == null ? undefined : Number(line.value);
    record({ type: "purchase", order, item: line.item ?? line, value });
  }
}
