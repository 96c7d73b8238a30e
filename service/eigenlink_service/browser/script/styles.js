// The elements' few styles.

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
