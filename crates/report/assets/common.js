// What every part of the report uses: elements, numbers, colours and the lines that load on demand.

/** Text only ever becomes text nodes, so no name can be taken for markup. */
function element(tag, attributes = {}, ...children) {
  const isSvg = ["svg", "path", "line", "text", "circle"].includes(tag);
  const node = isSvg ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name, value);
    else node.setAttribute(name, value);
  }
  node.append(...children.filter((child) => child !== null));
  return node;
}

const byId = (id) => document.getElementById(id);
const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
const sentence = (text) => `${text[0].toUpperCase()}${text.slice(1)}.`;
const swatch = (colour) => element("span", { class: "swatch", style: `background:${colour}` });

/** Terms and values, leaving out those without a value. */
function definitions(pairs) {
  return pairs.filter(([, value]) => value).flatMap(([term, value]) => [element("dt", {}, term), element("dd", {}, value)]);
}

const PHOTO_INDEX = new Map(DATA.photos.map((photo, index) => [photo.file, index]));
const CRACK_BY_ID = new Map(DATA.cracks.map((crack) => [crack.id, crack]));
const CONFIRMED = DATA.cracks.filter((crack) => !crack.reason);

/** With a model, a crack from a photo that is not in it may be one of the model's over again. */
const isInTotals = (crack) => crack.model !== null || DATA.models.every(({ warnings }) => warnings.some(({ kind }) => kind === "no-surface"));

/** A crack's figures in millimetres if it has them, else in the pixels of its best photo. */
function figuresOf(crack) {
  const inMm = crack.length_mm !== null;
  const [source, unit] = inMm ? [crack, "mm"] : [crack.sightings[0], "px"];
  return {
    unit,
    length: source[`length_${unit}`],
    lengthUncertainty: inMm ? crack.length_uncertainty_mm : null,
    longestPath: source[`longest_path_${unit}`],
    meanWidth: source[`mean_width_${unit}`],
    maxWidth: source[`max_width_${unit}`],
    widthUncertainty: source[`width_uncertainty_${unit}`],
    area: source[`area_${unit}2`],
  };
}

const MAIN_UNIT = DATA.cracks.some((crack) => crack.length_mm !== null) || DATA.photos.some((photo) => photo.scale) ? "mm" : "px";

function quantity(value, unit, decimals, uncertainty = null) {
  if (value === null) return "not measured";
  const format = (number) => number.toLocaleString("en", { minimumFractionDigits: decimals, maximumFractionDigits: decimals });
  // An interval is rounded outwards.
  const interval = uncertainty === null ? "" : ` ± ${format(Math.ceil(uncertainty * 10 ** decimals) / 10 ** decimals)}`;
  return `${format(value)}${interval} ${unit}`;
}

const widthText = (value, unit, uncertainty = null) => quantity(value, unit, unit === "mm" && value < 10 ? 2 : 1, uncertainty);
const lengthText = (value, unit) => (unit === "mm" && value >= 10000 ? quantity(value / 1000, "m", 1) : quantity(value, unit, 0));

function maxWidthText(crack) {
  const { maxWidth, unit, widthUncertainty } = figuresOf(crack);
  return widthText(maxWidth, unit, widthUncertainty) + (crack.width_inferred ? "*" : "");
}

const WIDTH_BREAKS = { mm: DATA.widthBreaks, px: [0.5, 1, 2, 3, 5, 10] };
const WIDTH_COLOURS = DATA.colours.widths.map((colour) => `rgb(${colour})`);
const UNMEASURED_COLOUR = `rgb(${DATA.colours.unmeasured})`;

const widthClass = (width, unit) => WIDTH_BREAKS[unit].filter((limit) => width >= limit).length;
const widthColour = (width, unit) => (width === null ? UNMEASURED_COLOUR : WIDTH_COLOURS[widthClass(width, unit)]);

function classLabel(index, unit) {
  const [from, to] = [WIDTH_BREAKS[unit][index - 1], WIDTH_BREAKS[unit][index]];
  if (from === undefined) return `under ${to} ${unit}`;
  return to === undefined ? `${from} ${unit} or more` : `${from} to ${to} ${unit}`;
}

function legend(unit) {
  const entries = [...WIDTH_COLOURS.map((colour, index) => [colour, classLabel(index, unit)]), [UNMEASURED_COLOUR, "not measured"]];
  return element("div", { class: "legend" }, ...entries.map(([colour, label]) => element("span", {}, swatch(colour), label)));
}

/** The largest of 1, 2 or 5 times a power of ten that is no more than `most`. */
function roundStep(most) {
  const power = 10 ** Math.floor(Math.log10(most));
  return Number((power * [5, 2, 1].find((factor) => factor * power <= most * 1.000001)).toPrecision(1));
}

/** A branch's widths and their unit. */
const widthsOf = (branch) => (branch.widths_mm.length ? [branch.widths_mm, "mm"] : [branch.widths_px, "px"]);

const lineRequests = new Map();

/** Resolves to a photo's `[crack id, branches]` pairs. */
function loadLines(index) {
  if (!DATA.lineFiles[index]) return Promise.resolve([]);
  if (!lineRequests.has(index)) {
    const request = {};
    request.promise = new Promise((resolve) => (request.resolve = resolve));
    lineRequests.set(index, request);
    document.head.append(element("script", { src: DATA.lineFiles[index], error: () => request.resolve([]) }));
  }
  return lineRequests.get(index).promise;
}

window.receiveLines = (index, lines) => lineRequests.get(index).resolve(lines);
