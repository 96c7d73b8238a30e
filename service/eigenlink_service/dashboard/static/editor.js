// The placement editor: a preview that follows the form, and a blank row that is always at hand.

const form = document.querySelector(".editor");
let timer, latest;

function draw() {
  const list = form.querySelector("eigenlink-list");
  if (list) list.show(JSON.parse(list.dataset.answer));
}

async function refresh() {
  const body = new URLSearchParams(new FormData(form));
  const asked = (latest = fetch(form.action, { method: "POST", body }).then((got) => got.text()));
  const page = new DOMParser().parseFromString(await asked.catch(() => ""), "text/html");
  if (asked !== latest) return;
  const lost = "The preview could not be loaded. You may have been signed out.";
  const parts = page.querySelector("#preview")?.childNodes ?? [lost];
  form.querySelector("#preview").replaceChildren(...parts);
  draw();
}

for (const rows of form.querySelectorAll(".rows")) {
  const blank = rows.lastElementChild.cloneNode(true);
  rows.addEventListener("input", () => {
    if (!rows.lastElementChild.firstElementChild.value) return;
    const row = rows.appendChild(blank.cloneNode(true));
    const position = row.querySelector("[name=position]");
    if (position) position.value = rows.children.length;
  });
}

form.addEventListener("input", () => {
  clearTimeout(timer);
  timer = setTimeout(refresh, 250);
});
draw();
