// Writes typescript/src/schema.ts from the OpenAPI document on standard input. `make clients` runs it.
import { writeFileSync } from "node:fs";
import { json } from "node:stream/consumers";
import openapiTS, { astToString } from "openapi-typescript";
import ts from "typescript";

const types = await openapiTS(await json(process.stdin), {
  transform: ({ format }) =>
    format === "date-time" ? ts.factory.createTypeReferenceNode("Date") : undefined,
});
const notice = `// ${process.argv[2]}\n`;
writeFileSync(new URL("typescript/src/schema.ts", import.meta.url), notice + astToString(types));
