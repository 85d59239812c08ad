import { describe, expect, it } from "vitest";
import { wordsByLanguage } from "#server/content/languages/language.ts";
import { parseConfig } from "./adapter/config.ts";
import { adapterFor, providerTypes } from "./adapters.ts";
import { channelDefinitions, channels } from "./registry.ts";

describe.each(channels)("%s", (channel) => {
  const { labels, fields, titleField, builtIn, providerTypes: own } = channelDefinitions[channel];

  it("has a label in each language of the recipient's pages", () => {
    expect(Object.keys(labels).toSorted()).toEqual(Object.keys(wordsByLanguage).toSorted());
  });

  it("names a field of its own as its title, if any", () => {
    expect([undefined, ...Object.keys(fields)]).toContain(titleField);
  });

  it("offers its providers and a sandbox, unless it is built in", () => {
    for (const type of own) {
      expect(adapterFor(type).channel).toBe(channel);
      expect(providerTypes.includes(type)).toBe(!builtIn);
    }
    const addSandbox = (): unknown => parseConfig(adapterFor("sandbox"), { channel });
    if (builtIn) expect(addSandbox).toThrow("config.channel:");
    else expect(addSandbox()).toEqual({ channel });
  });
});
