// The calls that a site may make, and the script's start.

const commands = {
  identify(signed) {
    noticeReset();
    const claims = atob(signed.split(".")[1].replace(/-/g, "+").replace(/_/g, "/"));
    const bytes = Uint8Array.from(claims, (letter) => letter.charCodeAt());
    const user = `${JSON.parse(new TextDecoder().decode(bytes)).sub}`;
    if (account && account !== user) commands.reset();
    const isNew = !account;
    token = given = signed;
    account = user;
    if (mayRecord()) needId();
    if (isNew) redraw();
    syncSoon();
  },

  reset() {
    leave();
    wipe();
  },

  // The id waits in storage until the service has erased it. A token can't, so that may fail.
  forget() {
    noticeReset();
    const signed = given;
    if (id) save(`erase:${id}`, id);
    wipe();
    return inTurn(() =>
      Promise.all([!signed || call("users", { token: signed }, "DELETE"), erase()]),
    ).then((answers) => !!answers?.[0]);
  },

  consent(isGiven) {
    const could = mayRecord();
    // Only a departure from the page's default is stored.
    if (!isGiven === (options.consent === "wait")) remove("consent");
    else if (!(isGiven && navigator.globalPrivacyControl)) save("consent", !!isGiven);
    if (could && !isGiven) wipe();
    if (page && !could && mayRecord()) view();
  },

  record: (event) => record({ item: readPage().item, ...event }),

  push: ([name, value]) => api[name](value),
};

const after = (type, action) => document.addEventListener(type, action, { once: true });

// A mistake in a call is logged, and never thrown at the page. A prerendered page may never be
// seen, so its calls wait, as its visit does.
const api = {};
for (const name in commands) {
  api[name] = (value) => {
    if (document.prerendering) return after("prerenderingchange", () => api[name](value));
    try {
      return commands[name](value);
    } catch (error) {
      warn(error);
    }
  };
}

customElements.define("eigenlink-list", List);
customElements.define("eigenlink-rating", Rating);
customElements.define("eigenlink-prompt", Prompt);

const early = window.eigenlink;
window.eigenlink = api;
if (Array.isArray(early)) early.forEach(api.push);

(function startWhenSeen() {
  if (document.prerendering) after("prerenderingchange", startWhenSeen);
  else if (document.readyState === "loading") after("DOMContentLoaded", startWhenSeen);
  else start();
})();
