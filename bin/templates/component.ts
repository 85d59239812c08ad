import { createRequire } from "node:module";
import { resolve } from "node:path";
import { compileFunction } from "node:vm";
import { decodeHTML } from "entities";
import { build } from "esbuild";
import type { ReactNode } from "react";
import { withoutBrowserHints } from "#emails/hints.ts";
import { BelfryError } from "#server/platform/base/errors.ts";
import { isRecord } from "#server/platform/base/merge.ts";
import { type Path, pathText } from "#server/content/liquid/uses.ts";

type Component = ((props: object) => ReactNode) & { PreviewProps?: Record<string, unknown> };

/** A component uses Belfry's copies of these, so its folder needs nothing installed. */
const provided = /^(react|react\/jsx-runtime|react-email|@react-email\/components)$/;

async function load(file: string): Promise<Component> {
  const { outputFiles } = await build({
    entryPoints: [file],
    bundle: true,
    write: false,
    format: "cjs",
    platform: "node",
    jsx: "automatic",
    logLevel: "silent",
    external: ["react", "react-email", "@react-email/components"],
  });
  const [ours, theirs] = [createRequire(import.meta.url), createRequire(resolve(file))];
  const require = (name: string): unknown =>
    provided.test(name) ? ours(name.replace("@react-email/components", "react-email")) : theirs(name);
  const module: { exports: { default?: unknown } } = { exports: {} };
  const run = compileFunction(outputFiles[0]?.text ?? "", ["module", "require"], { filename: file });
  Reflect.apply(run, undefined, [module, require]);
  if (typeof module.exports.default !== "function") throw new Error("Its default export is not a component.");
  return module.exports.default as Component;
}

/** Props in which each value is the Liquid that prints it. `sample` says which of them are objects. */
function liquidProps(sample: Record<string, unknown>, path: Path, read: Set<string>): object {
  return new Proxy(sample, {
    get(_, name) {
      if (typeof name === "symbol") return undefined;
      const value = sample[name];
      const variable = pathText([...path, name]);
      if (Array.isArray(value) || typeof value === "boolean") {
        throw new Error(`It is rendered once for everyone, so use Liquid's "for" or "if" for ${variable}.`);
      }
      if (isRecord(value)) return liquidProps(value, [...path, name], read);
      read.add(variable);
      return `{{ ${variable} }}`;
    },
  });
}

/** A sum or a comparison on a prop has worked on its Liquid, and everyone would get that one wrong result. */
function refuseComputedProps(html: string, read: Set<string>): void {
  const advice = "It is rendered once for everyone, so do that in Liquid.";
  const lost = [...read].find((variable) => !html.includes(`{{ ${variable} }}`));
  if (lost) throw new Error(`It reads ${lost} without printing it as it is. ${advice}`);
  const wrong = /(?<![\w+/-])NaN(?![\w+/-])|Invalid Date/.exec(html)?.[0];
  if (wrong) throw new Error(`It computes "${wrong}" from a prop. ${advice}`);
}

/** Runs a react-email component once, and gives its HTML with Liquid where its props go. */
export async function renderComponent(
  file: string,
): Promise<{ html: string; sampleData?: Record<string, unknown> }> {
  try {
    const component = await load(file);
    const require = createRequire(import.meta.url);
    const { createElement } = require("react") as typeof import("react");
    const { render } = require("react-email") as typeof import("react-email");
    const read = new Set<string>();
    const props = liquidProps(component.PreviewProps ?? {}, ["data"], read);
    const rendered = withoutBrowserHints(await render(createElement(() => component(props))));
    // React has escaped the quotes and comparisons inside Liquid's tags.
    const html = rendered.replaceAll(/\{\{.*?\}\}|\{%.*?%\}/gs, (tag) => decodeHTML(tag));
    refuseComputedProps(html, read);
    return { html, sampleData: component.PreviewProps };
  } catch (error) {
    throw new BelfryError("invalid", `${file}: ${(error as Error).message}`);
  }
}
