// Conveniences only: every page works without them.

for (const button of document.querySelectorAll("[data-copy]")) {
  button.addEventListener("click", async () => {
    const text = button.previousElementSibling;
    getSelection().selectAllChildren(text); // without TLS there is no clipboard to write to
    await navigator.clipboard?.writeText(text.textContent).then(
      () => (button.textContent = "Copied"),
      () => {},
    );
    setTimeout(() => (button.textContent = "Copy"), 2000);
  });
}

// A form acts once, so Back must not bring up a page whose forms have been used.
addEventListener("pageshow", (event) => event.persisted && location.reload());

// A page that waits for something reloads once that has changed, unless the owner is typing.
const stateOf = (page) => page.querySelector("[data-reload-on-change]")?.dataset.reloadOnChange;
const isTyping = () => document.activeElement.matches("input:not([type=radio])") && document.activeElement.value;

async function watch() {
  if (!document.hidden && !isTyping()) {
    const here = document.querySelector("nav [aria-current=page]").href;
    const answer = await fetch(here).catch(() => null);
    if (answer?.ok) {
      const page = new DOMParser().parseFromString(await answer.text(), "text/html");
      if (stateOf(page) !== stateOf(document)) return location.replace(here);
    }
  }
  setTimeout(watch, 2000);
}
if (stateOf(document)) setTimeout(watch, 1000);
