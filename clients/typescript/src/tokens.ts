const utf8 = (text: string) => new TextEncoder().encode(text);

function base64url(bytes: Uint8Array): string {
  const base64 = btoa(String.fromCharCode(...bytes));
  return base64.replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");
}

/**
 * Make the token with which a page acts for a logged-in visitor. It calls no service.
 * @param user Your id for the visitor.
 * @param signingSecret The site's, from its settings. It is not the secret key.
 * @param options.expiresIn Seconds for which the token holds.
 * @returns An HS256 JWT, for the script's `identify`.
 * @throws {TypeError} The user or the secret is missing.
 */
export async function signToken(
  user: string | number,
  signingSecret: string,
  { expiresIn = 3600 }: { expiresIn?: number } = {},
): Promise<string> {
  const sub = String(user ?? "");
  if (!sub || !signingSecret) {
    throw new TypeError("a token needs a user and the site's signing secret");
  }
  // A browser refuses a token from before a logout, so no two may be alike.
  const claims = { sub, exp: Math.floor(Date.now() / 1000 + expiresIn), jti: crypto.randomUUID() };
  const parts = [{ alg: "HS256", typ: "JWT" }, claims];
  const body = parts.map((part) => base64url(utf8(JSON.stringify(part)))).join(".");
  const hmac = { name: "HMAC", hash: "SHA-256" };
  const key = await crypto.subtle.importKey("raw", utf8(signingSecret), hmac, false, ["sign"]);
  return `${body}.${base64url(new Uint8Array(await crypto.subtle.sign(hmac, key, utf8(body))))}`;
}
