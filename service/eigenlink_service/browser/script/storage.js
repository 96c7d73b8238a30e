// Storage: localStorage, or this page's memory where that is blocked or full.

// The site's name, which stays when its key is rotated.
const prefix = `eigenlink:${options.key?.slice(3, -41)}:`;
const memory = {};
let disk = {};
try {
  disk = localStorage ?? disk;
} catch {}

const load = (name) => JSON.parse(memory[prefix + name] ?? disk[prefix + name] ?? null);
const names = (start) =>
  [...Object.keys(disk), ...Object.keys(memory)]
    .filter((name) => name.startsWith(prefix + start))
    .map((name) => name.slice(prefix.length))
    .sort();

function remove(name) {
  delete memory[prefix + name];
  delete disk[prefix + name];
}

function save(name, value) {
  try {
    disk[prefix + name] = JSON.stringify(value);
  } catch {
    memory[prefix + name] = JSON.stringify(value);
  }
}

// Each note has a key of its own, so that tabs never overwrite each other's.
let noted = 0;
function note(kind, value) {
  noted = Math.max(noted + 1, Date.now());
  save(`${kind}:${noted}:${random()}`, { value, owner: account });
}

// This visitor's notes of one kind, oldest first. An account's wait until it is identified.
const notes = (kind, maxAge = NEARLY_A_DAY) =>
  names(`${kind}:`).flatMap((name, index, { length }) => {
    const { value, owner = account } = load(name) ?? {};
    if (length - index > MOST_KEPT || Date.now() - name.split(":")[1] > maxAge) remove(name);
    else if (value && owner === account) return { name, value };
    return [];
  });
const discard = (some) => some.forEach(({ name }) => remove(name));
