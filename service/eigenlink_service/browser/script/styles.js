// Puts the styles into the page. The build gives `STYLES` the text of styles.css.

const css = STYLES;
const styled = new WeakSet();

// `root` is the document or a shadow root. An adopted sheet passes a strict CSP.
function addStyles(root) {
  if (styled.has(root)) return;
  styled.add(root);
  if (!root.adoptedStyleSheets) return (root.head ?? root).append(make("style", {}, css));
  const sheet = new CSSStyleSheet();
  sheet.replaceSync(css);
  root.adoptedStyleSheets = [...root.adoptedStyleSheets, sheet];
}
