// Shows values with their origins, for the explain and settings pages.
import { h } from "../dom.js";
import { badge, code, muted, table } from "./basics.js";

const tones = { map: "warn", sender: "good", request: "good", producer: "good", transport: "info", destination: "info" };

const position = (p) => p && h("span.muted.mono", { title: p.file }, `${p.file.split(/[\\/]/).at(-1)}:${p.line}`);

export const chain = (names) => names.join(" → ");

const value = (choice) => [code(choice.value), choice.expression && h("small", {}, "from ", code(choice.expression))];

function overridden(decision) {
  const lost = (decision.overrode ?? []).filter((c) => c.layer !== "built-in" || c.value !== decision.value);
  return lost.map((c) => h("small", {}, h("s", {}, code(c.expression ?? c.value)), " ", c.owner ?? c.layer, " ", position(c.position)));
}

export function decisionTable(decisions) {
  return table([
    { title: "Setting", kind: "whole", cell: (d) => d.field },
    { title: "Value", cell: (d) => [value(d), overridden(d)] },
    { title: "Layer", kind: "whole", cell: (d) => (d.layer === "built-in" ? muted(d.layer) : badge(d.layer, tones[d.layer])) },
    { title: "Written in", cell: (d) => [d.owner, " ", position(d.position)] },
  ], decisions);
}

export function mapTable(maps, ...moreColumns) {
  return table([
    { title: "Map", cell: (m) => m.name },
    { title: "When", cell: (m) => (m.when ? code(m.when) : muted("Always")) },
    ...moreColumns,
    { title: "Written in", cell: (m) => position(m.position) },
  ], maps);
}
