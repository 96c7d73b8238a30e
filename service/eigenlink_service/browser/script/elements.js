// What the elements share. They have no shadow root, so the site's own styles reach them.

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
