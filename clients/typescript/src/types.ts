import type { components, paths } from "./schema.js";

/** Everything that the API takes and gives, by name: `Schemas["Event"]`, `Schemas["Links"]`. */
export type Schemas = components["schemas"];

/** Every route, as in "POST /v1/events". */
export type Route = keyof Operations;

/** What a route takes, in its body or else in its query. */
export type Takes<R extends Route> = Operations[R] extends { requestBody: Json<infer Body> }
  ? Body
  : Operations[R] extends { parameters: { query?: infer Query } }
    ? Query
    : never;

/** What a route gives when it succeeds. */
export type Gives<R extends Route> = Operations[R] extends {
  responses: { 200: Json<infer Body> } | { 202: Json<infer Body> };
}
  ? Body
  : never;

type Json<Body> = { content: { "application/json": Body } };
type Method = "get" | "post" | "put" | "patch" | "delete";
type Entry = {
  [P in keyof paths]: {
    [M in Method]: paths[P][M] extends object ? [`${Uppercase<M>} ${P}`, paths[P][M]] : never;
  }[Method];
}[keyof paths];
type Operations = { [E in Entry as E[0]]: E[1] };
