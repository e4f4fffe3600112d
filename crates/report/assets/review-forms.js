// How a review asks for things: a form, clicks on a picture, and a line of status.

/** `key` is a letter that presses it. */
function toolButton(text, click, key = null) {
  return element("button", { type: "button", click, ...(key ? { "data-key": key } : {}) }, text, key && element("kbd", { "aria-hidden": true }, key.toUpperCase()));
}

const toolRow = (...tools) => element("div", { class: "toolbar" }, ...tools);

function say(text, hasFailed = false) {
  const status = byId("status") ?? document.body.appendChild(element("div", { id: "status", popover: "manual", role: "status" }));
  Object.assign(status, { textContent: text, className: hasFailed ? "failed" : "" });
  // Showing it anew lifts it above any dialog.
  status.togglePopover(false);
  status.togglePopover(true);
  clearTimeout(status.timer);
  status.timer = setTimeout(() => status.togglePopover(false), hasFailed ? 12000 : 3000);
}

/** A field has a `name` and a `label`, and may be `optional`, have a `value`, `choices` to pick from or `hints` to offer. */
function inputFor({ name, choices, hints, lines, optional, value = "" }) {
  const attributes = { name, ...(optional ? {} : { required: "" }) };
  const options = (values) => values.map((choice) => element("option", { value: choice }, choice));
  if (choices) return [Object.assign(element("select", attributes, ...options(choices)), value ? { value } : {})];
  if (lines) return [element("textarea", { ...attributes, rows: lines })];
  return [element("input", { ...attributes, type: "text", value, list: `hints-${name}`, autocomplete: "off" }), element("datalist", { id: `hints-${name}` }, ...options(hints ?? []))];
}

/**
 * Stays open until `submit` succeeds with the values, so that a refusal loses no typing. Blank ones are null.
 * `caution` gives a text about the values as they are typed, and `action` names the button.
 */
function ask(title, fields, submit, explanation = null, { caution = null, action = "Save" } = {}) {
  const values = () => Object.fromEntries([...new FormData(form)].map(([name, value]) => [name, value.trim() || null]));
  // A refusal takes the caution's place, until the values change.
  const notices = element("ul", { class: "notices", "aria-live": "polite" });
  const input = () => {
    const text = caution?.(values());
    notices.replaceChildren(...(text ? [element("li", {}, text)] : []));
  };
  const send = async (event) => {
    event.preventDefault();
    if (form.inert) return;
    const given = values();
    form.inert = true;
    try {
      await submit(given);
      dialog.close();
    } catch (error) {
      notices.replaceChildren(element("li", { class: "serious" }, sentence(error.message)));
    }
    form.inert = false;
  };
  const labels = fields.map((field) => element("label", {}, field.label, ...inputFor(field)));
  const buttons = toolRow(toolButton("Cancel", () => dialog.close()), element("button", {}, action));
  const form = element("form", { submit: send, input }, element("h3", {}, title), explanation && element("p", { class: "muted" }, explanation), ...labels, notices, buttons);
  input();
  const dialog = element("dialog", { class: "ask", "aria-label": title, close: () => dialog.remove() }, form);
  document.body.appendChild(dialog).showModal();
}

/** The clicking that is under way, with `finish`, `back` and `cancel`. */
let picking = null;

/**
 * Collects clicks, with a prompt in the toolbar `bar`. `listen` is given the function that takes a point, and null at
 * the end; `draw` is given the points so far. With `least`, the user says when they are enough; otherwise one is.
 */
function pickPoints(bar, prompt, { listen, draw, least = null }, done) {
  picking?.cancel();
  const points = [];
  const cancel = () => {
    picking = null;
    banner.remove();
    document.body.classList.remove("picking");
    listen(null);
    draw([]);
  };
  const finish = () => {
    if (points.length < (least ?? 1)) return say(`Click at least ${counted(least ?? 1, "point")}.`, true);
    cancel();
    done(points);
  };
  const back = () => draw(points.splice(-1) && points);
  const banner = element("div", { class: "prompt" }, prompt, least && toolButton("Done", finish), least && toolButton("Back", back), toolButton("Cancel", cancel));
  bar.append(banner);
  document.body.classList.add("picking");
  picking = { finish, back, cancel };
  listen((point) => {
    points.push(point);
    draw(points);
    if (!least) finish();
  });
}

/** For `pickPoints`: each point is a `pixel` of the photo with the `id` of the crack there, if any. */
function inPhoto(view, least = null) {
  const { camera } = view;
  const inside = (pixel) => pixel.map((value, axis) => Math.round(100 * Math.max(0, Math.min(view.photo.size_px[axis], value))) / 100);
  const listen = (take) => (camera.tool = take && { points: [], click: (pixel, id) => take({ pixel: inside(pixel), id }) });
  const draw = (points) => {
    if (camera.tool) camera.tool.points = points.map(({ pixel }) => pixel);
    view.move({});
  };
  return { listen, draw, least };
}

PhotoView.afterDrawing = (view, context, toScreen) => {
  const { camera, layout, photo } = view;
  // The report's copy is sharp only along the cracks that were found.
  if (!view.original && layout.reduction > 1 && (camera.tool || (!view.selected && camera.zoom * layout.reduction > 1.2) || view.selected?.review.drawn)) {
    view.original = element("img", { src: `photo/${photo.blake3}`, load: () => view.draw() });
  }
  const points = (camera.tool?.points ?? []).map(toScreen);
  context.beginPath();
  points.forEach((point) => context.lineTo(...point));
  points.forEach(([x, y]) => context.rect(x - 2, y - 2, 4, 4));
  view.outline(context, 1.5);
};
