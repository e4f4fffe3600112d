// Width along a crack, its branches laid end to end with the longest first.

function widthPlot(branches, maxWidth, onPoint) {
  const [width, height, left, right, top, bottom] = [720, 160, 46, 12, 16, 32];
  const stepOf = (branch, i) => (i ? Math.hypot(...branch.points[i].map((value, axis) => value - branch.points[i - 1][axis])) : 0);
  const lengthOf = (branch) => branch.points.reduce((sum, _, i) => sum + stepOf(branch, i), 0);
  const unit = widthsOf(branches[0])[1];
  const [samples, starts] = [[], []];
  let total = 0;
  for (const branch of [...branches].sort((a, b) => lengthOf(b) - lengthOf(a))) {
    const [widths] = widthsOf(branch);
    starts.push(total);
    samples.push({ value: null });
    branch.points.forEach((point, i) => samples.push({ along: (total += stepOf(branch, i)), value: widths[i], point }));
  }
  const measured = samples.filter((sample) => sample.value !== null);
  if (!measured.length) return null;

  const highest = 1.1 * measured.reduce((most, sample) => Math.max(most, sample.value), maxWidth ?? 0);
  const toX = (along) => left + (along / total) * (width - left - right);
  const toY = (value) => height - bottom - (value / highest) * (height - top - bottom);
  const rule = (x1, y1, x2, y2, more = {}) => element("line", { x1, y1, x2, y2, stroke: "#dde2e8", ...more });
  const text = (x, y, anchor, content) => element("text", { x, y, "text-anchor": anchor }, content);
  const parts = [text(0, 9, "start", `Width, ${unit}`)];
  const step = roundStep(highest / 2.5);
  for (let value = 0; value <= highest; value += step) {
    parts.push(rule(left, toY(value), width - right, toY(value)), text(left - 6, toY(value) + 4, "end", String(Number(value.toPrecision(3)))));
  }
  for (let percent = 0; percent <= 100; percent += 20) parts.push(text(toX((total * percent) / 100), height - 18, percent < 100 ? "middle" : "end", `${percent} %`));
  parts.push(text((left + width) / 2, height - 3, "middle", branches.length > 1 ? "Along the crack, branch after branch" : "Along the crack"));
  parts.push(...starts.slice(1, 40).map((along) => rule(toX(along), top, toX(along), height - bottom)));
  const move = (sample, i) => (sample.value === null ? "" : `${samples[i - 1].value === null ? "M" : "L"}${toX(sample.along).toFixed(1)} ${toY(sample.value).toFixed(1)}`);
  parts.push(element("path", { d: samples.map(move).join(""), fill: "none", stroke: "#1459a6", "stroke-width": 1.3, "stroke-linejoin": "round" }));
  if (maxWidth !== null) {
    parts.push(rule(left, toY(maxWidth), width - right, toY(maxWidth), { stroke: "#f0222e", "stroke-dasharray": "5 4" }));
    parts.push(text(width - right, 9, "end", "Dashed: maximum width. Click to look at a place."));
  }
  const click = (event) => {
    const box = event.currentTarget.getBoundingClientRect();
    const distance = (sample) => Math.abs(toX(sample.along) - ((event.clientX - box.left) * width) / box.width);
    onPoint(measured.reduce((best, sample) => (distance(sample) < distance(best) ? sample : best)).point);
  };
  return element("svg", { class: "plot", viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": "Width along the crack", click }, ...parts);
}
