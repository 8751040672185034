// Differences between lists of line numbers. There are too many pairs of states to work them out beforehand.

// Past this many pairs of lines, a stretch with no line to anchor on is shown as replaced.
const MAX_CELLS = 1 << 24;

// The pairs of positions at which `a` and `b` stay the same, in order.
function align(a, b) {
  const pairs = [];
  const stretch = (i, iEnd, j, jEnd) => {
    while (i < iEnd && j < jEnd && a[i] === b[j]) pairs.push([i++, j++]);
    let tail = 0;
    for (; i < iEnd && j < jEnd && a[iEnd - 1] === b[jEnd - 1]; tail++) [iEnd, jEnd] = [iEnd - 1, jEnd - 1];
    const [left, right, i0, j0] = [a.slice(i, iEnd), b.slice(j, jEnd), i, j];
    if ((left.length + 1) * (right.length + 1) <= MAX_CELLS) {
      for (const [x, y] of longestCommon(left, right)) pairs.push([i0 + x, j0 + y]);
    } else {
      const found = anchors(left, right);
      for (const [x, y] of found) {
        stretch(i, i0 + x, j, j0 + y);
        pairs.push([i0 + x, j0 + y]);
        [i, j] = [i0 + x + 1, j0 + y + 1];
      }
      if (found.length) stretch(i, iEnd, j, jEnd);
    }
    for (let k = 0; k < tail; k++) pairs.push([iEnd + k, jEnd + k]);
  };
  stretch(0, a.length, 0, b.length);
  return pairs;
}

function longestCommon(a, b) {
  const width = b.length + 1, lengths = new Uint16Array((a.length + 1) * width), pairs = [];
  for (let i = a.length - 1; i >= 0; i--) {
    for (let j = b.length - 1, at = i * width + j; j >= 0; j--, at--) {
      lengths[at] = a[i] === b[j] ? lengths[at + width + 1] + 1 : Math.max(lengths[at + width], lengths[at + 1]);
    }
  }
  for (let i = 0, j = 0; i < a.length && j < b.length; ) {
    if (a[i] === b[j]) pairs.push([i++, j++]);
    else if (lengths[(i + 1) * width + j] >= lengths[i * width + j + 1]) i++;
    else j++;
  }
  return pairs;
}

// Lines that each side has once, as far as they come in the same order.
function anchors(a, b) {
  const once = (lines) => lines.reduce((at, line, i) => at.set(line, at.has(line) ? -1 : i), new Map());
  const inB = once(b), pairs = [];
  for (const [line, i] of once(a)) {
    if (i >= 0 && inB.get(line) > (pairs.at(-1)?.[1] ?? -1)) pairs.push([i, inB.get(line)]);
  }
  return pairs;
}

// Every line of either side, with its sign and its numbers on the sides that have it.
function diffRows(a, b) {
  const rows = [];
  let [i, j] = [0, 0];
  for (const [x, y] of [...align(a, b), [a.length, b.length]]) {
    while (i < x) rows.push({ sign: "-", line: a[i], old: ++i, new: "" });
    while (j < y) rows.push({ sign: "+", line: b[j], old: "", new: ++j });
    if (i < a.length) rows.push({ sign: " ", line: a[i], old: ++i, new: ++j });
  }
  return rows;
}
