import { html, raw } from "hono/html";
import { type Form, shownPrefix } from "./form.ts";
import type { Markup } from "./frame.ts";

function remember(form: Form, name: string): Markup {
  return html`<input type="hidden" name="${shownPrefix}${name}" value="${form.shown.get(name)}" />`;
}

export function checkbox(form: Form, name: string, look: "box" | "switch"): Markup {
  const asSwitch = look === "switch" && raw('role="switch" class="switch"');
  const checked = form.values.get(name) === "on" && "checked";
  return html`<input
      type="checkbox"
      id="${name}"
      name="${name}"
      ${asSwitch}
      ${checked}
    />${remember(form, name)}`;
}

interface Field {
  name: string;
  label: string;
  hint?: string;
  error: string | false;
}

function field(
  form: Form,
  { name, label, hint, error }: Field,
  control: (attributes: Markup) => Markup,
): Markup {
  const note = error || hint;
  const described = note && html`aria-describedby="${name}-note"`;
  const invalid = error && raw('aria-invalid="true" autofocus');
  return html`<div class="field">
    <label for="${name}">${label}</label>
    ${control(html`id="${name}" name="${name}" ${described} ${invalid}`)}${remember(form, name)}
    ${note && html`<span id="${name}-note" class="${error ? "error" : "hint"}">${note}</span>`}
  </div>`;
}

export function inputField(form: Form, about: Field, type: "time" | "date", min?: string): Markup {
  const value = form.values.get(about.name);
  return field(
    form,
    about,
    (attributes) =>
      html`<input type="${type}" ${attributes} value="${value}" ${min && html`min="${min}"`} />`,
  );
}

export function selectField(form: Form, about: Field, choices: [value: string, label: string][]): Markup {
  const current = form.values.get(about.name);
  const options = choices.map(
    ([value, label]) => html`<option value="${value}" ${value === current && "selected"}>${label}</option>`,
  );
  return field(
    form,
    about,
    (attributes) =>
      html`<select ${attributes}>
        ${options}
      </select>`,
  );
}
