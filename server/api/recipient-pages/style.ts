import { fonts, inkFor, legible } from "#emails/theme.ts";
import { channels } from "#server/channels/registry.ts";

function accentOn(surface: string, colour: string, contrast: number): string {
  const accent = legible(colour, surface, contrast);
  return `--accent:${accent};--on-accent:${inkFor(accent)};--link:${legible(colour, surface, 5.5)}`;
}

/** A channel that is switched off keeps its ticks, and shows that they are not in force. */
const dormantChips = channels
  .map((channel) => `form:has([id="channel:${channel}"]:not(:checked)) .chip.${channel}`)
  .join(",");

/** Logical properties throughout, so that right-to-left needs no rules of its own. */
const rules = `
*{box-sizing:border-box;margin:0}
body{background:var(--page);color:var(--text);font:1rem/1.5 ${fonts};overflow-wrap:anywhere;-webkit-text-size-adjust:100%}
html{scroll-padding-block:1rem 6rem}
header,main,footer{max-width:44rem;margin-inline:auto;padding-inline:1rem}
header{padding-block:1.75rem 1.25rem;font-size:1.125rem;font-weight:650}
header img{display:block;max-width:12rem;max-height:2.75rem;box-sizing:content-box}
.narrow :is(header,main,footer){max-width:30rem;text-align:center}
.narrow header{padding-top:clamp(2rem,12vh,7rem)}
.narrow header img{margin-inline:auto}
footer{padding-block:1.5rem 2.5rem;font-size:.875rem;color:var(--muted);text-align:center}
footer bdi{white-space:pre-line}
footer nav{display:flex;flex-wrap:wrap;justify-content:center;margin-bottom:.5rem}
footer a{padding:.625rem .375rem;font-size:.8125rem;color:inherit;text-decoration:none}
footer a:hover{text-decoration:underline}
footer [aria-current]{color:var(--text);font-weight:600}
main,.stack{display:grid;grid-template-columns:minmax(0,1fr);gap:1rem}
h1{font-size:1.625rem;line-height:1.25;letter-spacing:-.01em;text-wrap:balance}
:lang(ar) h1{letter-spacing:0}
h2{font-size:1.0625rem}
a{color:var(--link);text-underline-offset:.2em}
:focus-visible{outline:2px solid var(--link);outline-offset:2px}
.demo{background:var(--text);color:var(--page);font-size:.75rem;text-align:center}
.lead{display:grid;gap:.375rem}
.hint{color:var(--muted);font-size:.875rem;font-weight:400;display:block}
.muted{color:var(--muted)}
.name{font-weight:600}
.card{background:var(--card);border:1px solid var(--line);border-radius:1rem;padding:1.25rem;display:grid;grid-template-columns:minmax(0,1fr);gap:.75rem}
.narrow .card{padding:2rem 1.5rem;gap:1rem}
.mark{width:3rem;height:3rem;padding:.75rem;margin-inline:auto;border-radius:50%;background:var(--accent);color:var(--on-accent)}
.notice{padding:.75rem 1rem;border-radius:.75rem;background:var(--good-soft);color:var(--good);font-weight:500}
.notice.bad{background:var(--bad-soft);color:var(--bad)}
.error{color:var(--bad);font-size:.875rem;font-weight:500;display:block}
.rows{display:grid;padding:0;list-style:none;margin-bottom:-.875rem}
.row{display:flex;align-items:center;justify-content:space-between;gap:.625rem 1rem;padding-block:.875rem;border-top:1px solid var(--line)}
.row>:first-child{flex:1;min-width:0}
.row.bare{border:0;padding:0}
.badge{flex:none;padding:.125rem .625rem;border-radius:1rem;background:var(--well);font-size:.8125rem;font-weight:500}
.chips{display:flex;flex-wrap:wrap;gap:.5rem}
.chip{display:flex;align-items:center;gap:.5rem;min-height:2.75rem;padding-inline:.75rem;border:1px solid var(--line);border-radius:.625rem;font-size:.875rem;cursor:pointer}
.chip:has(:checked){border-color:var(--accent);background:color-mix(in srgb,var(--accent) 7%,transparent)}
.chip input{flex:none;width:1.125rem;height:1.125rem;accent-color:var(--accent)}
${dormantChips}{--accent:var(--edge);border-style:dashed;background:none;color:var(--muted);text-decoration:line-through}
.when-off{display:none}
.switch{appearance:none;flex:none;width:3rem;height:1.75rem;padding:.1875rem;border-radius:1rem;background:var(--edge);cursor:pointer}
.switch::before{content:"";display:block;width:1.375rem;height:1.375rem;border-radius:50%;background:var(--card)}
.switch:checked{background:var(--accent)}
.switch:checked::before{margin-inline-start:1.25rem;background:var(--on-accent)}
.row:has(.switch:not(:checked)) .when-off{display:block}
label.row{cursor:pointer}
.fields{display:grid;grid-template-columns:repeat(auto-fit,minmax(min(100%,15rem),1fr));gap:.75rem 1rem;align-items:start}
.pair{display:grid;grid-template-columns:repeat(2,minmax(0,1fr));gap:.75rem 1rem}
.card:has(#quiet:not(:checked)) .pair{display:none}
.field{display:grid;grid-template-columns:minmax(0,1fr);gap:.25rem;text-align:start}
.field label{font-size:.875rem;font-weight:600}
.field :is(input,select){width:100%;height:2.75rem;padding-inline:.75rem;border:1px solid var(--edge);border-radius:.625rem;background:var(--card);color:inherit;font:inherit}
.field [aria-invalid=true]{border:2px solid var(--bad)}
button{min-height:2.75rem;padding:.5rem 1.25rem;border:1px solid var(--edge);border-radius:.625rem;background:var(--card);color:inherit;font:inherit;font-weight:600;cursor:pointer}
button.primary{border-color:var(--accent);background:var(--accent);color:var(--on-accent)}
button:hover{filter:brightness(.95)}
.narrow button{width:100%}
.save{bottom:0;margin:-.75rem -1rem 0;padding:.75rem 1rem;background:var(--page);text-align:end}
form:has(:user-valid,:user-invalid) .save{position:sticky;box-shadow:0 -.5rem .5rem -.5rem #0003}
.row time{flex:none}
@media (max-width:40rem){
.row.topic{flex-direction:column;align-items:stretch}
.chips .chip{flex:1 0 auto}
.chips:has(:nth-child(4)) .chip{flex-basis:40%}
.save button,.leave button{width:100%}
}
@media (prefers-reduced-motion:no-preference){.switch,.switch::before{transition:.15s}}
@media (forced-colors:active){.switch{appearance:auto}.switch::before{display:none}}
`;

/** The whole style sheet. Any accent colour is moved until it is legible, in the light and in the dark. */
export function styleSheet(accentColor: string): string {
  return `
:root{color-scheme:light dark;--page:#f6f6f7;--card:#fff;--well:#efeff1;--text:#18181b;--muted:#5b5b66;--line:#e4e4e7;--edge:#85858f;--good:#14532d;--good-soft:#dcfce7;--bad:#991b1b;--bad-soft:#fee2e2;${accentOn("#ffffff", accentColor, 3)}}
@media (prefers-color-scheme:dark){
:root{--page:#111113;--card:#1c1c20;--well:#2e2e34;--text:#f4f4f5;--muted:#a9a9b3;--line:#323238;--edge:#74747f;--good:#bbf7d0;--good-soft:#12301e;--bad:#fecaca;--bad-soft:#451a1a;${accentOn("#1c1c20", accentColor, 5.5)}}
header img{background:#fff;border-radius:.5rem;padding:.375rem .625rem}
}${rules}`;
}
