export { Client } from "./client.js";
export { EigenlinkError } from "./errors.js";
export { signToken } from "./tokens.js";
export type { Options } from "./transport.js";
export type { Schemas } from "./types.js";
