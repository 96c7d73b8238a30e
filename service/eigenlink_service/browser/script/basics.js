// The script's options, and small helpers that every part uses.

const { src, dataset } = document.currentScript;
// A tag manager may strip `data-*`, so each option may also stand in the script's URL.
const options = { ...Object.fromEntries(new URL(src).searchParams), ...dataset };
// How this document was loaded: its status, and whether it came from a cache.
const [arrival = {}] = performance.getEntriesByType("navigation");
const MINUTE = 60e3;
const DAY = 24 * 60 * MINUTE;

const warn = (cause) => console.warn("Eigenlink:", cause);
const ignore = () => {};
const isWeb = (url) => /^https?:/.test(url);
const random = () =>
  [...crypto.getRandomValues(new Uint8Array(16))]
    .map((byte) => byte.toString(16).padStart(2, "0"))
    .join("");

// Half an emoji, from a site's own cut, would spoil the JSON of the whole batch.
const shortened = (text) =>
  [...text.replace(/\p{Cs}/gu, "").trim().replace(/\s+/g, " ")].slice(0, 300).join("");
