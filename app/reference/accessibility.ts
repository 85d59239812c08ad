const mends: Record<string, (element: Element) => void> = {
  "button[role=search]:not([aria-label])": (button) => button.setAttribute("aria-label", "Search"),
  ".scalar-code-copy:not([aria-label])": (button) => button.setAttribute("aria-label", "Copy"),
  "ul.endpoints:not([tabindex])": (list) => list.setAttribute("tabindex", "0"),
  // A plain button cannot be selected. Scalar sets the attribute again whenever the reader moves on.
  "button[aria-selected]:not([role])"(button) {
    button.setAttribute("aria-current", button.getAttribute("aria-selected") ?? "false");
    button.removeAttribute("aria-selected");
  },
};

/** Mends where Scalar's markup falls short of WCAG 2.2 AA, as it is drawn. Returns what stops that. */
export function keepAccessible(frame: Element): () => void {
  const observer = new MutationObserver(() => {
    for (const [selector, mend] of Object.entries(mends)) frame.querySelectorAll(selector).forEach(mend);
  });
  observer.observe(frame, { subtree: true, childList: true, attributeFilter: ["aria-selected"] });
  return () => observer.disconnect();
}
