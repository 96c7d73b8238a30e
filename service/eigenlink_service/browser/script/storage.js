// Storage: localStorage, or this page's memory where that is blocked or full.

const MOST_KEPT = 200;
// The service remembers an event's id for a day. After that, a retry could count twice.
const NEARLY_A_DAY = DAY - 60 * MINUTE;

// The site's name, which stays when its key is rotated.
const prefix = `eigenlink:${options.key?.slice(3, -41)}:`;
const memory = {};
let disk = {};
try {
  disk = localStorage ?? disk;
} catch {}

const load = (name) => JSON.parse(memory[prefix + name] ?? disk[prefix + name] ?? null);
const names = (start) =>
  Object.keys({ ...disk, ...memory })
    .filter((name) => name.startsWith(prefix + start))
    .map((name) => name.slice(prefix.length))
    .sort();

function remove(name) {
  delete memory[prefix + name];
  delete disk[prefix + name];
}

function save(name, value) {
  delete memory[prefix + name];
  try {
    disk[prefix + name] = JSON.stringify(value);
  } catch {
    memory[prefix + name] = JSON.stringify(value);
  }
}

// A note is one entry of a stored list, with the user whom it belongs to. Each has a key of its
// own, so that tabs never overwrite each other's.
let noted = 0;
function note(kind, value, owner) {
  noted = Math.max(noted + 1, Date.now());
  save(`${kind}:${noted}:${random()}`, { value, owner });
}

// The notes of one kind, oldest first. Those that are too old or too many are removed.
const notes = (kind, maxAge = NEARLY_A_DAY) =>
  names(`${kind}:`).flatMap((name, index, { length }) => {
    const stored = load(name);
    if (length - index > MOST_KEPT || Date.now() - name.split(":")[1] > maxAge) remove(name);
    else if (stored) return { name, ...stored };
    return [];
  });

const discard = (some) => some.forEach(({ name }) => remove(name));
