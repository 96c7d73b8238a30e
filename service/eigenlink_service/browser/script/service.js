// One call to the service.

// Gives the answer, or nothing if the call is refused for good. Throws if a retry may help.
async function call(route, fields, method = "POST") {
  if (!options.key) return warn("the script needs data-key, or ?key= in its URL");
  const body = JSON.stringify(fields);
  // As plain text with the key in the query, a POST needs no preflight.
  const response = await fetch(new URL(`v1/${route}?key=${options.key}`, src), {
    method,
    body,
    credentials: "omit",
    // It outlives the page, but browsers allow only 64 KB of that at a time.
    keepalive: body.length < 15e3,
    signal: AbortSignal.timeout?.(10e3),
  }).catch(() => {
    // A page can't read the refusal of its origin or of its key.
    throw Error("the service is down, or refuses this key or origin");
  });
  const { status } = response;
  if (status === 429 || status >= 500) throw Error(`the service answered ${status}`);
  const answer = await response.json();
  for (const { error } of answer.rejected ?? []) warn(error);
  if (response.ok) return answer;
  const { token } = fields[0] ?? fields;
  if (status === 403 && token) {
    // The token has expired. What follows is anonymous, and is merged at the next `identify`.
    const user = subjectOf(token);
    if (tokens.get(user) === token) tokens.delete(user);
    if (!tokens.has(account)) account = undefined;
    throw Error(answer.detail);
  }
  warn(answer.detail);
}
