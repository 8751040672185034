// The graph of states, in columns by the number of steps that first led to each.

// With more states in a column they shrink to dots, and only the edges around the selected one are drawn.
const MAX_ROOMY_ROWS = 14;
const DOT_ROWS = 44;

function svg(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [key, value] of Object.entries(attributes)) element.setAttribute(key, value);
  element.append(...children);
  return element;
}

function layOut(states) {
  const columns = [], places = [];
  states.forEach((state, id) => (columns[state.path.length] ??= []).push(id));
  const tallest = Math.max(...columns.map((column) => column.length));
  const isRoomy = tallest <= MAX_ROOMY_ROWS;
  const pitch = isRoomy ? Math.min(70, 560 / tallest) : Math.min(24, Math.max(10, 440 / tallest));
  const gap = Math.min(isRoomy ? 240 : 160, Math.max(isRoomy ? 110 : 56, (1300 - states.length / DOT_ROWS * pitch) / columns.length));
  const height = Math.min(tallest, DOT_ROWS) * pitch, headings = [];
  let left = gap / 2;
  columns.forEach((column, depth) => {
    const across = Math.ceil(column.length / DOT_ROWS), rows = Math.ceil(column.length / across);
    column.forEach((id, at) => {
      places[id] = { x: left + Math.floor(at / rows) * pitch, y: 34 + height / 2 + ((at % rows) - (rows - 1) / 2) * pitch };
    });
    headings.push({ x: left + ((across - 1) * pitch) / 2, text: depth ? `${depth} step${depth > 1 ? "s" : ""}` : "input" });
    left += (across - 1) * pitch + gap;
  });
  return { places, headings, isRoomy, radius: isRoomy ? 15 : pitch * 0.38, width: left - gap / 2 + 30, height: height + 48 };
}

// Draws the graph into `holder`, and returns a function that marks a state and the steps that lead to it.
function drawGraph(holder, { states, steps }, { rankOf, describe, select }) {
  const { places, headings, isRoomy, radius, width, height } = layOut(states);
  const edge = (from, to, label, kind) => {
    const [p, q] = [places[from], places[to]], isForward = q.x > p.x;
    // An edge that skips a column or goes back bows, to keep clear of the states between.
    const isLong = states[to].path.length - states[from].path.length > 1;
    const bend = { x: (p.x + q.x) / 2 + (isForward ? 0 : 50), y: (p.y + q.y) / 2 - (isLong || q.x < p.x ? 60 : 0) };
    const [start, end] = [p, q].map(({ x, y }) => {
      const share = (radius + 1) / (Math.hypot(bend.x - x, bend.y - y) || 1);
      return { x: x + (bend.x - x) * share, y: y + (bend.y - y) * share };
    });
    // Labels stand near the start, and at different distances, since edges mostly cross in the middle.
    const t = isRoomy ? 0.14 + 0.08 * (to % 3) : 0.4;
    const [x, y] = ["x", "y"].map((axis) => (1 - t) ** 2 * start[axis] + 2 * t * (1 - t) * bend[axis] + t * t * end[axis]);
    const path = svg("path", { d: `M${start.x} ${start.y}Q${bend.x} ${bend.y} ${end.x} ${end.y}` });
    return svg("g", { class: `edge ${kind}` }, path, svg("text", { x, y }, label));
  };
  const label = (from, to) => steps.filter((_, step) => states[from].next[step] === to).map((step) => step.letter).join(" ");
  const edgesFrom = (from, kind) =>
    [...new Set(states[from].next)].filter((to) => Number.isInteger(to) && to !== from).map((to) => edge(from, to, label(from, to), kind));

  const nodes = svg("g", {}), marks = svg("g", {});
  states.forEach((state, id) => {
    const rank = rankOf.get(id), { x, y } = places[id], fails = state.next.some((to) => to?.error);
    const kinds = ["node", rank && "outcome", rank === 1 && "best", fails && (isRoomy || !rank) && "fails"];
    const attributes = { class: kinds.filter(Boolean).join(" "), transform: `translate(${x} ${y})` };
    const r = rank === 1 && !isRoomy ? radius + 2 : radius;
    const node = svg("g", attributes, svg("title", {}, `${describe(id)}: ${state.ops} ops`), svg("circle", { r }));
    if (isRoomy) node.append(svg("text", {}, rank ? `#${rank}` : id ? `s${id}` : "in"));
    node.addEventListener("click", () => select(id));
    nodes.append(node);
  });
  const arrow = { id: "arrow", viewBox: "0 0 8 8", refX: 8, refY: 4, markerWidth: 8, markerHeight: 8, orient: "auto", markerUnits: "userSpaceOnUse" };
  holder.append(svg("svg", { width, height, role: "img", "aria-label": "The graph of states" },
    svg("marker", arrow, svg("path", { d: "M0 0L8 4L0 8z" })),
    ...headings.map(({ x, text }) => svg("text", { x, y: 10 }, text)),
    ...(isRoomy ? states.flatMap((_, id) => edgesFrom(id, "")) : []), nodes, marks));

  return (id, path) => {
    marks.replaceChildren(...edgesFrom(id, "onward"), svg("circle", { class: "ring", cx: places[id].x, cy: places[id].y, r: radius + 3 }));
    const offset = places[id].x - holder.scrollLeft;
    if (offset < 0 || offset > holder.clientWidth) holder.scrollLeft = places[id].x - holder.clientWidth / 2;
    path.reduce((from, step) => {
      const to = states[from].next[step];
      if (to !== from) marks.append(edge(from, to, label(from, to), "taken"));
      return to;
    }, 0);
  };
}
