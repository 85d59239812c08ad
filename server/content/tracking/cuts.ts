import {
  type Constant,
  oncePerConstant,
  type Spliced,
  type Stretch,
} from "#server/channels/messages/spliced.ts";

/** A link, an area of an image map, or one of the VML shapes that Outlook is given as buttons. */
export const anchorStart = /<(?:a|area|v:[a-z]+)\s[^<>"']*(?:(?:"[^"]*"|'[^']*')[^<>"']*){0,50}/.source;
/** A link's tag that goes on after this text, or a VML shape, which depends on the email's other links. */
const dependsOnTheRest = new RegExp(`${anchorStart}(?:"[^"]*|'[^']*)?$|<v:`, "i");
const standsAlone = oncePerConstant((html) => !html.includes("<") || !dependsOnTheRest.test(html));

/** The place of `</body>`, in an email that has one. */
export function lastButOneEndTag(html: string): number {
  const last = html.lastIndexOf("</");
  return last > 0 ? html.lastIndexOf("</", last - 1) : -1;
}

/** A constant is `closed` and then `tail`. If a tag was open before it, `closed` is taken as `head` and `afterHead`. */
interface Cut {
  closed: Constant;
  head: string;
  afterHead: Constant;
  tail: string;
}

function cutAt(text: string, end: number): Cut {
  const closed = text.slice(0, end);
  const head = closed.slice(0, closed.indexOf(">") + 1);
  return {
    closed: { text: closed },
    head,
    afterHead: { text: closed.slice(head.length) },
    tail: text.slice(end),
  };
}

const cutBeforeOpenTag = oncePerConstant((text) => {
  const last = text.lastIndexOf("<");
  return cutAt(text, last > text.lastIndexOf(">") ? last : text.length);
});
const cutBeforeEnding = oncePerConstant((text) => cutAt(text, Math.max(0, lastButOneEndTag(text))));

/**
 * Cuts an email into stretches that can each be tracked alone, keeping as much of the template's own text constant as
 * it can. No link's tag is cut, and the last stretch is a string that holds the place of the open pixel.
 */
export function cutForTracking({ stretches, text }: Spliced): Stretch[] {
  const pieces: Stretch[] = [];
  let open = "";
  let left = stretches.length;
  for (const stretch of stretches) {
    left -= 1;
    if (typeof stretch === "string") {
      if (open || stretch.includes("<")) open += stretch;
      else pieces.push(stretch);
      continue;
    }
    const { closed, head, afterHead, tail } = (left === 0 ? cutBeforeEnding : cutBeforeOpenTag)(stretch);
    if (!open) pieces.push(closed);
    else if (head) pieces.push(open + head, afterHead);
    open = open && !head ? open + stretch.text : tail;
  }
  pieces.push(open);
  const holdsEnding = lastButOneEndTag(open) >= 0 || !/<\/body/i.test(text);
  return holdsEnding && pieces.every(standsAlone) ? pieces : [text];
}
