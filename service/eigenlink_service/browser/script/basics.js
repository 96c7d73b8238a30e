// The script's options, and small helpers that every part uses.

const { src, dataset: options } = document.currentScript;
const MINUTE = 60e3;
// The service remembers an event's id for a day. After that, a retry could count twice.
const NEARLY_A_DAY = 23 * 60 * MINUTE;
const MOST_KEPT = 200;
const BATCH = 20;
const LEAST_SECONDS = 3;

const warn = (cause) => console.warn("Eigenlink:", cause);
const ignore = () => {};
const all = (selector) => [...document.querySelectorAll(selector)];
const lists = () => all("eigenlink-list");
const isWeb = (url) => url?.match(/^https?:/);
const random = () =>
  [...crypto.getRandomValues(new Uint8Array(16))]
    .map((byte) => byte.toString(16).padStart(2, "0"))
    .join("");
