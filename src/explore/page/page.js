// The panels of the page. Text from the data only ever becomes text nodes.

const [report, texts] = ["report", "texts"].map((id) => JSON.parse(document.getElementById(id).textContent));
const { steps, states, outcomes, failures } = report;
const rankOf = new Map(outcomes.map((outcome) => [outcome.state, outcome.rank]));
const ROWS_AT_ONCE = 200;
const LINES_AT_ONCE = 1500;
const CONTEXT_LINES = 3;
// With more steps, the matrix needs the whole width of the page.
const MAX_STEPS_BESIDE = 10;

function el(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children.flat().filter((child) => child != null && child !== false));
  return element;
}

const panel = (id) => document.querySelector(`#${id} > div`);
const number = (value) => value?.toLocaleString("en", { maximumFractionDigits: 2 }) ?? "∞";
const note = (...text) => el("p", { className: "note" }, ...text);
const button = (text, onclick) => el("button", { onclick }, text);
const numeric = (value) => el("td", { className: "number" }, number(value));
const chip = (step) => el("span", { className: "step", title: steps[step].step, style: `--hue: ${215 + step * 137.5}` }, steps[step].letter);
const chips = (path) => (path.length ? path.map(chip) : ["no step"]);
const follow = (from, path) => path.reduce((at, step) => (Number.isInteger(at) ? states[at].next[step] : at), from);
const shortName = (id) => (rankOf.has(id) ? `#${rankOf.get(id)}` : id ? `s${id}` : "input");
const describe = (id) => (rankOf.has(id) ? `outcome #${rankOf.get(id)}` : id ? `state s${id}` : "the input");

function clickableRow(properties, onclick, ...cells) {
  return el("tr", { ...properties, tabIndex: 0, onclick, onkeydown: (event) => event.key === "Enter" && onclick() }, ...cells);
}

// A table that makes its rows a few at a time. A heading that ends in a space is over numbers.
function list(headings, items, row) {
  const body = el("tbody", {}), more = button("", () => extend());
  const extend = () => {
    body.append(...items.slice(body.rows.length, body.rows.length + ROWS_AT_ONCE).map(row));
    Object.assign(more, { hidden: body.rows.length === items.length, textContent: `Show more of the ${number(items.length)}` });
  };
  extend();
  const head = el("thead", {}, el("tr", {}, headings.map((text) => el("th", { className: text.endsWith(" ") ? "number" : "" }, text))));
  return el("div", { className: "scroll" }, el("table", { className: "list" }, head, body), more);
}

function showSummary() {
  const figure = (value, text, kind = "") => el("div", { className: `figure ${kind}` }, el("b", {}, value), text);
  document.getElementById("summary").append(
    report.exhaustive
      ? figure(number(report.orderings), "orderings, all tried")
      : figure("Not exhaustive", `${number(report.tried)} of ${number(report.orderings)} orderings, from seed ${report.seed}`, "partial"),
    figure(number(outcomes.length), outcomes.length === 1 ? "outcome" : "distinct outcomes"),
    figure(number(failures.reduce((sum, failure) => sum + failure.orderings, 0)), "orderings fail"),
    figure(number(states.length), `states, from ${number(report.runs)} runs`),
    figure(number(report.input.cost), `is the input's cost, with ${number(report.input.ops)} ops`));
}

function showOutcomes() {
  const row = ({ rank, state, cost, ops, orderings, ordering, behaviour }) =>
    clickableRow({ id: `rank-${rank}` }, () => select(state), el("td", {}, `#${rank}`), [cost, ops, orderings].map(numeric),
      el("td", { className: behaviour ?? "unchecked" }, behaviour ?? "unchecked"), el("td", {}, chips(ordering)));
  if (!outcomes.length) return panel("outcomes").append(note("Every ordering that was tried fails."));
  panel("outcomes").append(list(["Rank", "Cost ", "Ops ", "Orderings ", "Behaviour", "Example"], outcomes, row),
    note(`Ranked by ${report.ranked_by}. Select one for its path, its pipeline and its diff from the best.`));
}

function showPairs() {
  const signs = { always: "=", sometimes: "~", never: "≠", unknown: "·" }, detail = el("div", {}, note("Select a pair for its evidence."));
  const explain = ({ steps: [a, b], same, different, example }) => {
    const counts = `: the same in either order on ${number(same)} of the ${number(same + different)} states where both were tried.`;
    detail.replaceChildren(el("p", {}, chip(a), chip(b), counts));
    if (example === null) return;
    const orders = [[a, b], [b, a]], ends = orders.map((order) => follow(example, order));
    const result = (end) => (end.error ? el("span", { className: "error" }, `fail: ${end.error}`) : `give ${describe(end)}`);
    detail.append(...orders.map((order, at) => el("p", {}, `On ${describe(example)}, `, chips(order), " ", result(ends[at]))));
    select(example);
    if (ends.every(Number.isInteger)) detail.append(button("See the diff", () => jumpToDiff(...ends)));
  };
  const cell = (a, b) => {
    const pair = report.pairs.find(({ steps }) => steps[0] === Math.min(a, b) && steps[1] === Math.max(a, b));
    const title = `${steps[a].letter} and ${steps[b].letter}: ${pair?.commutes}`;
    return el("td", {}, pair && el("button", { className: pair.commutes, title, onclick: () => explain(pair) }, signs[pair.commutes]));
  };
  const row = (step, a) => el("tr", {},
    el("th", {}, chip(a), " ", el("code", {}, step.step), step.idle && el("span", { className: "note" }, " (never changed anything)")),
    steps.map((_, b) => cell(a, b)));
  const head = el("thead", {}, el("tr", {}, el("th", {}), steps.map((_, step) => el("th", {}, chip(step)))));
  const key = Object.entries(signs).map(([kind, sign]) => el("span", { className: kind }, `${sign} ${kind === "unknown" ? "not compared" : kind}\u2003`));
  panel("pairs").append(el("table", { className: "matrix" }, head, el("tbody", {}, steps.map(row))), note(key), detail);
}

function showFailures() {
  const row = ({ orderings, prefix, message, location }) =>
    clickableRow({}, () => select(follow(0, prefix.slice(0, -1)), prefix.slice(0, -1)), numeric(orderings), el("td", { className: "path" }, chips(prefix)),
      el("td", {}, el("code", { className: "error" }, message), el("div", { className: "note" }, location)));
  panel("failures").append(failures.length ? list(["Orderings ", "As at the end of", "Error"], failures, row) : note("None."));
}

function showState(id, path) {
  const outcome = outcomes[rankOf.get(id) - 1], state = states[id];
  const finding = ({ function: name, against, behaviour, detail }) => {
    const other = against ? `outcome #${against}` : "the input";
    const verdict = { alike: `behaves like ${other}`, differs: `differs from ${other}`, untested: "was not tested" }[behaviour];
    return el("pre", { className: behaviour }, `${name} ${verdict}: ${detail}`);
  };
  const onward = (to, step) => to !== null && el("p", {}, chip(step), " ",
    to.error ? el("span", { className: "error" }, to.error) : to === id ? "changes nothing" : button(`gives ${describe(to)}`, () => select(to)));
  panel("state").replaceChildren(el("div", { className: "scroll" },
    el("p", {}, el("b", {}, describe(id)), `, with ${number(state.ops)} ops, after `, chips(path)),
    el("pre", {}, path.map((step) => steps[step].form).join("\n")), outcome?.findings.map(finding),
    el("div", { className: "controls" }, button("Diff from the input", () => jumpToDiff(0, id)),
      outcomes.length > 0 && button("Diff from the best", () => jumpToDiff(outcomes[0].state, id))),
    state.next.map(onward)));
}

function select(id, path = outcomes[rankOf.get(id) - 1]?.ordering ?? states[id].path) {
  document.querySelector("tr.selected")?.classList.remove("selected");
  document.getElementById(`rank-${rankOf.get(id)}`)?.classList.add("selected");
  markPath(id, path);
  showState(id, path);
  showDiff(rankOf.get(id) > 1 ? outcomes[0].state : follow(0, rankOf.has(id) ? [] : states[id].path.slice(0, -1)), id);
}

// The state that `#3`, `3`, `s12` or `input` names.
function stateNamed(text) {
  const [, isState, digits] = text.trim().match(/^(?:#|(s))?(\d+)$/) ?? [];
  if (text.trim() === "input" || Number(digits) === 0) return 0;
  return isState ? states[Number(digits)] && Number(digits) : outcomes[digits - 1]?.state;
}

const sides = ["From", "To"].map((ariaLabel) =>
  el("input", { ariaLabel, onchange: () => showDiff(...sides.map((side) => stateNamed(side.value))) }));
const diffBody = el("div", {});

function diffLines(rows) {
  const kinds = { "+": "added", "-": "removed", " ": "" }, made = [];
  const line = (row) => el("tr", { className: kinds[row.sign] }, [row.old, row.new, row.sign, texts.lines[row.line]].map((text) => el("td", {}, text)));
  const fold = (text, open) => {
    const row = clickableRow({ className: "fold" }, () => row.replaceWith(...open()), el("td", { colSpan: 4 }, text));
    return row;
  };
  const all = (rows) => rows.slice(0, LINES_AT_ONCE).map(line).concat(rows.length > LINES_AT_ONCE ? [unchanged(rows.slice(LINES_AT_ONCE))] : []);
  const unchanged = (rows) => fold(`${number(rows.length)} unchanged line${rows.length > 1 ? "s" : ""}`, () => all(rows));
  const isShown = (at) => rows.slice(Math.max(0, at - CONTEXT_LINES), at + CONTEXT_LINES + 1).some((row) => row.sign !== " ");
  for (let at = 0; at < rows.length; ) {
    if (made.length >= LINES_AT_ONCE) return [...made, fold("Show more", () => diffLines(rows.slice(at)))];
    const start = at;
    while (at < rows.length && !isShown(at)) at++;
    made.push(at > start ? unchanged(rows.slice(start, at)) : line(rows[at++]));
  }
  return made;
}

function showDiff(...ids) {
  if (ids.includes(undefined)) return diffBody.replaceChildren(note("There is no such outcome or state."));
  ids.forEach((id, side) => (sides[side].value = shortName(id)));
  if (ids.some((id) => !texts.states[id])) {
    return diffBody.replaceChildren(note("This module was left out to keep the page small. For an outcome, use --diff=M,N."));
  }
  const linesOf = (id) => texts.states[id].flatMap(([start, length]) => Array.from({ length }, (_, at) => start + at));
  const rows = diffRows(...ids.map(linesOf)), count = (sign) => number(rows.filter((row) => row.sign === sign).length);
  diffBody.replaceChildren(note(`From ${describe(ids[0])} to ${describe(ids[1])}. Lines removed: ${count("-")}. Lines added: ${count("+")}.`),
    el("table", { className: "lines" }, el("tbody", {}, diffLines(rows))));
}

function jumpToDiff(from, to) {
  showDiff(from, to);
  document.getElementById("diff").scrollIntoView();
}

for (const id of ["outcomes", "pairs"]) panel(id).parentElement.classList.toggle("wide", steps.length > MAX_STEPS_BESIDE);
showSummary();
showOutcomes();
showPairs();
showFailures();
const markPath = drawGraph(panel("graph"), report, { rankOf, describe, select });
panel("graph").after(note("Green is the best outcome, blue another, and a red ring a state on which a step fails. ",
  "Solid edges lead to the selected state and dashed ones leave it. A step that changes nothing has no edge."));
panel("diff").append(el("div", { className: "controls" }, "From", sides[0], "to", sides[1],
  button("Swap", () => showDiff(...sides.map((side) => stateNamed(side.value)).reverse())),
  el("span", { className: "note" }, "Type a rank such as #2, a state such as s7, or input.")), diffBody);
select(outcomes[0]?.state ?? 0);
