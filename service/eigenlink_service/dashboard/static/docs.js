// Sends a route's form as a real request, and shows the answer as text.

for (const form of document.querySelectorAll("form[data-path]")) {
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    const { method, path } = form.dataset;
    const url = new URL(path, location);
    for (const [name, text] of new FormData(form)) {
      for (const value of text.split(/\r?\n/)) if (value) url.searchParams.append(name, value);
    }
    const key = document.getElementById("key").value.trim();
    const output = form.querySelector("output");
    const [status, answer] = output.children;
    try {
      const response = await fetch(url, {
        method,
        headers: { "Content-Type": "application/json", ...(key && { Authorization: `Bearer ${key}` }) },
        body: form.querySelector("[data-body]")?.value,
      });
      const text = await response.text();
      const isJson = response.headers.get("Content-Type")?.includes("json");
      status.textContent = `${response.status} · ${method} ${url.pathname}${url.search}`;
      answer.textContent = isJson ? JSON.stringify(JSON.parse(text), null, 2) : text;
    } catch (error) {
      status.textContent = "The request could not be made";
      answer.textContent = error.message;
    }
    output.hidden = false;
  });
}
