import { Tokenizer, TypeGuards } from "liquidjs";

/** A Liquid tag that has been taken out of a text. */
interface HiddenTag {
  /** `if`, `endfor` and so on. Undefined for one that prints a value. */
  name: string | undefined;
  text: string;
}

export const opensBlock = /^(if|unless|case|for|tablerow|capture)$/;

export function tagsIn(source: string): string[] {
  return new Tokenizer(source)
    .readTopLevelTokens()
    .flatMap((token) => (TypeGuards.isHTMLToken(token) ? [] : token.getText()));
}

/**
 * Swaps Liquid tags for plain words, which Markdown, React and HTML parsers leave alone, and back again.
 * Values are filled in only after all of those have run, so none of them ever reads a value.
 */
export class Placeholders {
  readonly pattern: RegExp;
  private readonly tags: HiddenTag[] = [];
  private readonly prefix: string;

  /** `everything` is all the text that the placeholders will stand among. */
  constructor(everything: string) {
    let attempt = 0;
    while (everything.includes(`lq${attempt}z`)) attempt++;
    this.prefix = `lq${attempt}z`;
    this.pattern = new RegExp(String.raw`${this.prefix}\d+z`, "g");
  }

  add(tag: HiddenTag): string {
    return `${this.prefix}${this.tags.push(tag) - 1}z`;
  }

  tagOf(placeholder: string): HiddenTag {
    return this.tags[Number.parseInt(placeholder.slice(this.prefix.length), 10)] as HiddenTag;
  }

  /** Comments are dropped, and what was `raw` becomes ordinary text. */
  hide(source: string): string {
    let commentDepth = 0;
    const pieces = new Tokenizer(source).readTopLevelTokens().map((token) => {
      const name = TypeGuards.isTagToken(token) ? token.name : undefined;
      if (name === "comment") commentDepth++;
      if (name === "endcomment") commentDepth--;
      if (commentDepth > 0 || ["endcomment", "#", "raw", "endraw"].includes(name ?? "")) return "";
      if (TypeGuards.isHTMLToken(token)) return token.getText();
      if (TypeGuards.isTagToken(token) && name === "echo") {
        return token.args ? this.add({ name: undefined, text: `{{ ${token.args} }}` }) : "";
      }
      return this.add({ name, text: token.getText() });
    });
    return pieces.join("");
  }

  /** Replaces each placeholder for a value with one for `change` of its expression. */
  rewriteValues(text: string, change: (expression: string, index: number) => string): string {
    return text.replaceAll(this.pattern, (placeholder, index: number) => {
      const tag = this.tagOf(placeholder);
      if (tag.name) return placeholder;
      const [, open, expression = "", close] = /^(\{\{-?)(.*?)(-?\}\})$/s.exec(tag.text) ?? [];
      return this.add({ name: undefined, text: `${open} ${change(expression.trim(), index)} ${close}` });
    });
  }

  /** Braces in the text around the tags stay text. */
  restore(text: string): string {
    const opensTag = new RegExp(String.raw`\{(?=[{%]|${this.prefix})|${this.pattern.source}`, "g");
    return text.replaceAll(opensTag, (match) => (match === "{" ? '{{ "{" }}' : this.tagOf(match).text));
  }
}
