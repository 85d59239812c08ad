import { expect, it } from "vitest";
import { isSomeoneElse } from "./same-person.ts";

const ada = { email: "ada@example.com", phone: "+442079460958", name: "Ada Brontë" };

it.each([
  [{ email: ada.email, name: "Countess King", phone: "+442079460000" }, false],
  [{ email: "new@example.com", name: "BRONTE, Ada" }, false],
  [{ email: "new@example.com", phone: ada.phone }, false],
  [{ name: "Ada King" }, false],
  [{}, false],
  [{ email: "bob@example.com" }, true],
  [{ email: "king@example.com", name: "Ada King" }, true],
  [{ email: "bob@example.com", phone: ada.phone, name: "Bob" }, true],
  [{ phone: "+442079460000" }, true],
  [{ name: "Bob" }, true],
])("takes %j for someone else: %s", (given, expected) => {
  expect(isSomeoneElse(ada, given)).toBe(expected);
});

it("lets a first address be added, unless it comes with a stranger's name", () => {
  const known = { ...ada, phone: null };
  expect(isSomeoneElse(known, { phone: ada.phone })).toBe(false);
  expect(isSomeoneElse(known, { phone: ada.phone, name: "Bob" })).toBe(true);
});
