// What the elements share. They have no shadow root, so the site's own styles reach them.

// Every element that is in the page, also inside a site's own shadow roots.
const connected = new Set();
const elements = (type) => [...connected].filter((element) => element instanceof type);

function redraw(type = Part) {
  for (const element of elements(type)) element.update();
}

class Part extends HTMLElement {
  connectedCallback() {
    connected.add(this);
    addStyles(this.getRootNode());
    this.update();
  }
  disconnectedCallback() {
    connected.delete(this);
  }
  attributeChangedCallback() {
    this.update();
  }
  update() {
    if (page && connected.has(this)) this.draw();
  }
  option(name, otherwise) {
    return this.getAttribute(name) ?? otherwise;
  }
}

// Functions become handlers, and the rest attributes. Text only ever goes in as a text node.
function make(tag, attributes, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element[name] = value;
    else element.setAttribute(name, value);
  }
  element.append(...children);
  return element;
}

const cite = (title) => make("cite", { dir: "auto" }, title);
const commaList = (text) => text.split(",").map((part) => part.trim());
