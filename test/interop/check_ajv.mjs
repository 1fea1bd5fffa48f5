// Prints random tools and arguments, with the verdict of ajv on each. Usage: check_ajv.mjs SEED TOOLS
import Ajv07 from "ajv";
import Ajv2019 from "ajv/dist/2019.js";
import Ajv2020 from "ajv/dist/2020.js";
import addFormats from "ajv-formats";

let state = Number(process.argv[2]);
const random = () => (state = (state * 48271) % 2147483647) / 2147483647;
const below = (n) => Math.floor(random() * n);
const pick = (list) => list[below(list.length)];
const some = (n, make) => Array.from({ length: n }, make);

const names = ["a", "b", "c"];
const numbers = [0, 1, 2, 3, -1, 2.5, 10, 100, 1e21];
const strings = [
  "", "a", "abc", "ORD-12", "é😀", "12", "a\n", "a\u00a0b", "a b", "a\rb", "2026-02-28", "2026-02-30",
  "2026-01-02T03:04:05Z", "2026-01-02T03:04:05",
  "2026-01-02t03:04:05.6+01:00", "2026-01-02 03:04:05Z", "2026-01-02T03:04:05+0100", "03:04:05Z", "03:04",
  "P1D", "PT1H30M", "dana@example.com", "dana@", "dana@localhost",
  "https://example.com/a?b=c", "https://example.com/a b", "example.com", "/a/b",
  "192.0.2.1", "192.0.2.256", "::1", "123e4567-e89b-12d3-a456-426614174000",
];
const formats = ["date", "date-time", "time", "duration", "email", "uri", "uuid", "ipv4", "ipv6", "hostname"];
const patterns = ["^ORD-\\d+$", "^a$", "b", "^(?!a)", "^\\p{L}+$", "^.{2,3}$", "\\u00e9", "^\\S+$", "\\s", "^\\w*$"];

function value(depth) {
  switch (below(depth > 0 ? 8 : 6)) {
    case 0: return pick([null, true, false]);
    case 1: case 2: return pick(numbers);
    case 6: return some(below(4), () => value(depth - 1));
    case 7: return object(depth - 1);
    default: return pick(strings);
  }
}
const object = (depth) => Object.fromEntries(names.filter(() => random() < 0.6).map((name) => [name, value(depth)]));

function schema(depth, draft, refs = true) {
  const sub = () => schema(depth - 1, draft, refs);
  const leaves = [
    () => ({ type: pick(["string", "number", "integer", "boolean", "array", "object", ["string", "null"], ["integer", "string"]]) }),
    () => ({ enum: [pick(strings), pick(numbers), null] }),
    () => ({ const: value(1) }),
    () => ({ [pick(["minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"])]: pick(numbers) }),
    () => ({ [pick(["minLength", "maxLength", "minItems", "maxItems", "minProperties", "maxProperties"])]: below(4) }),
    () => ({ multipleOf: pick([2, 0.5]), maximum: 1000 }),
    () => ({ format: pick(formats) }),
    () => ({ format: pick(formats) }),
    () => ({ pattern: pick(patterns) }),
    () => ({ required: [pick(names)] }),
    () => ({ uniqueItems: true }),
    () => ({ [draft === 7 ? "dependencies" : "dependentRequired"]: { a: ["b"] } }),
  ];
  const branches = [
    () => ({ [pick(["anyOf", "oneOf", "allOf"])]: some(2, sub) }),
    () => ({ [pick(["not", "items", "contains", "additionalProperties", "propertyNames"])]: sub() }),
    () => ({ if: sub(), then: sub(), else: sub() }),
    () => ({ properties: { a: sub(), b: sub() }, additionalProperties: random() < 0.5 }),
    () => (draft === 2020 ? { prefixItems: [sub()], items: sub() } : { items: [sub()], additionalItems: sub() }),
  ];
  // ajv applies the siblings of $ref in draft-07 too, against that draft.
  if (refs && random() < 0.1) return { $ref: "#/definitions/shared" };
  const first = pick(depth > 0 && random() < 0.5 ? branches : leaves)();
  return random() < 0.3 ? { ...pick(leaves)(), ...first } : first;
}

const dialects = [
  [7, Ajv07, "http://json-schema.org/draft-07/schema#"],
  [2019, Ajv2019, "https://json-schema.org/draft/2019-09/schema"],
  [2020, Ajv2020, undefined],
].map(([draft, Ajv, $schema]) => ({ draft, $schema, ajv: addFormats(new Ajv({ strict: false, validateSchema: false })) }));

const cases = some(Number(process.argv[3]), () => {
  const { draft, $schema, ajv } = pick(dialects);
  const properties = { a: schema(2, draft), b: schema(1, draft) };
  const inputSchema = { $schema, type: "object", properties, definitions: { shared: schema(1, draft, false) } };
  const validate = ajv.compile(inputSchema);
  const values = some(30, () => object(2));
  return { tool: { name: "t", inputSchema }, values, valid: values.map((v) => validate(v)) };
});
console.log(JSON.stringify(cases));
