import { expect, it } from "vitest";
import type { Definition } from "#server/content/definition/definition.ts";
import { withGreetingsChanged } from "./greetings.ts";

const change = { from: "recipient.name", to: "data.name", except: "en" };
const everywhere = (body: string): Definition["content"] => ({
  en: { sms: { body } },
  de: { sms: { body } },
});

it.each([
  "{% if FIELD %}Hallo {{ FIELD }},{% else %}Hallo,{% endif %} {{ recipient.name }}",
  "{%if FIELD%}Hallo {{FIELD}},{%else%}Hallo,{%endif%}",
  "{% if FIELD %}Nr. {{ FIELD | format_number }}{% else %}Hallo{% endif %}",
])("changes the field of %s in the other languages", (text) => {
  const [before, after] = [text.replaceAll("FIELD", change.from), text.replaceAll("FIELD", change.to)];
  expect(withGreetingsChanged(everywhere(before), change)).toEqual({ de: { sms: { body: after } } });
});

it.each([
  "{% if data.vip %}Hallo {{ recipient.name }},{% else %}Hallo,{% endif %}",
  "{% if recipient.email %}Hallo {{ recipient.email }},{% else %}Hallo,{% endif %}",
  "{% if recipient.name %}Hallo {{ recipient.name }},{% endif %}",
])("leaves %s alone", (text) => {
  expect(withGreetingsChanged(everywhere(text), change)).toEqual({});
});
