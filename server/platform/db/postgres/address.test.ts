import fc from "fast-check";
import { expect, it } from "vitest";
import { readAddress } from "./address.ts";

const env = { HOME: "/nowhere", USER: "me" };

it.each<[string, object]>([
  [
    "postgresql://postgres.abc:pw@aws-0.pooler.supabase.example:5432/postgres",
    { user: "postgres.abc", servers: [{ host: "aws-0.pooler.supabase.example" }], tls: { mode: "prefer" } },
  ],
  [
    "postgres://ada:pw@/shop?host=/cloudsql/project:region:instance",
    { servers: [{ host: "/cloudsql/project:region:instance", port: 5432 }], database: "shop" },
  ],
  ["postgres://%2Frun%2Fpostgresql/shop", { servers: [{ host: "/run/postgresql" }], user: "me" }],
  ["postgres://ada@[::1]:6432", { servers: [{ host: "::1", port: 6432 }], database: "ada" }],
  [
    "postgres://a:1,b/shop",
    {
      servers: [
        { host: "a", port: 1 },
        { host: "b", port: 5432 },
      ],
    },
  ],
  ["postgres://ada@azure:p@ss%@db/shop", { user: "ada@azure", password: "p@ss%", servers: [{ host: "db" }] }],
  ["postgres://db/shop?user=ada&password=a+b=", { user: "ada", password: "a+b=" }],
  ["postgres://db/shop?options=endpoint%3Dep-cool-1", { options: "endpoint=ep-cool-1" }],
  ["postgres://db/shop?options=-c+a%3D1+-c+b%3Dx+y", { options: "-c a=1 -c b=x+y" }],
  ["postgres://db/shop?sslmod=require&schema=public", { unknown: ["sslmod"] }],
])("reads %s", (url, address) => {
  expect(readAddress(url, env)).toMatchObject(address);
});

it("lets the address outrank the environment", () => {
  const variables = { ...env, PGHOST: "other", PGPORT: "7", PGPASSWORD: "pw", PGSSLMODE: "disable" };
  expect(readAddress("postgres://db/shop?ssl=true", variables)).toMatchObject({
    servers: [{ host: "db", port: 7 }],
    password: "pw",
    tls: { mode: "require" },
  });
});

it("gives back any user, password and database that were percent-encoded", () => {
  const word = fc.string({ unit: "grapheme", minLength: 1 });
  fc.assert(
    fc.property(word, word, word, (user, password, database) => {
      const [a, b, c] = [user, password, database].map(encodeURIComponent);
      expect(readAddress(`postgres://${a}:${b}@db/${c}`, env)).toMatchObject({ user, password, database });
    }),
    { seed: 1 },
  );
});
