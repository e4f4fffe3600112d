// The summary and the settings, and the wiring between the parts.

const NOTICE_TITLES = {
  blurred: "blurred, so fine cracks may be missed",
  underexposed: "underexposed, so fine cracks may be missed",
  overexposed: "partly pure white, where fine cracks vanish",
};

function drawSummary() {
  const used = DATA.photos.filter((photo) => photo.status !== "skipped");
  const counts = CONFIRMED.filter((crack) => isInTotals(crack) && figuresOf(crack).unit === MAIN_UNIT);
  const apart = CONFIRMED.filter((crack) => !isInTotals(crack)).length;
  const lengthOf = (cracks) => cracks.reduce((sum, crack) => sum + figuresOf(crack).length, 0);
  const widest = counts.reduce((best, crack) => (figuresOf(crack).maxWidth > (best ? figuresOf(best).maxWidth : 0) ? crack : best), null);
  const limits = used.map((photo) => photo[`detection_limit_${MAIN_UNIT}`]).filter((limit) => limit !== null).sort((a, b) => a - b);
  const tile = (label, value, note) => element("div", { class: "card" }, element("span", { class: "muted" }, label), element("strong", {}, value), element("span", { class: "muted" }, note));
  byId("figures").append(
    tile("Cracks", (CONFIRMED.length - apart).toLocaleString("en"), `${apart ? `${apart} more off the model, ` : ""}${DATA.cracks.length - CONFIRMED.length} more unconfirmed`),
    tile("Widest", widest ? maxWidthText(widest) : "none", widest ? widest.id : ""),
    tile("Total length", lengthText(lengthOf(counts), MAIN_UNIT), counts.length < CONFIRMED.length ? `without ${counted(CONFIRMED.length - counts.length, "crack")} off the model or without a scale` : "all branches"),
    tile("Photos", used.length.toLocaleString("en"), `${DATA.photos.length - used.length} skipped`),
    tile("Finds cracks from", limits.length ? widthText(limits[limits.length >> 1], MAIN_UNIT) : "unknown", limits.length ? "nine times in ten, in the median photo" : "not measured for these photos or masks"),
  );

  const classes = WIDTH_COLOURS.map((_, index) => counts.filter((crack) => figuresOf(crack).maxWidth !== null && widthClass(figuresOf(crack).maxWidth, MAIN_UNIT) === index));
  const most = Math.max(1, ...classes.map((cracks) => cracks.length));
  const row = (cracks, index) => [
    element("span", {}, classLabel(index, MAIN_UNIT)),
    element("div", { class: "bar", style: `width:${(100 * cracks.length) / most}%;background:${WIDTH_COLOURS[index]}` }),
    element("span", { class: "number" }, counted(cracks.length, "crack")),
    element("span", { class: "number muted" }, lengthText(lengthOf(cracks), MAIN_UNIT)),
  ];
  byId("classes").append(element("h3", {}, "By maximum width"), element("div", { class: "classes" }, ...classes.map(row).reverse().flat()));
  byId("classes").hidden = !widest;
  byId("model-link").hidden = !DATA.models.length;
}

function drawNotices() {
  const groups = new Map();
  const add = (text, photo) => groups.set(text, groups.get(text) ?? []).get(text).push(photo.file);
  for (const photo of DATA.photos) {
    if (photo.status === "skipped") add("skipped, and not inspected", photo);
    if (photo.status === "single" && DATA.models.length) add("not placed in a model, so measured alone and left out of the totals", photo);
    photo.warnings.forEach(({ kind, message }) => add(NOTICE_TITLES[kind] ?? message, photo));
  }
  const perPhoto = [...groups].map(([text, files]) => `${files.length <= 2 ? files.join(" and ") : counted(files.length, "photo")}: ${text}.`);
  const notices = [...[DATA, ...DATA.models].flatMap(({ warnings }) => warnings).map(({ message }) => sentence(message)), ...perPhoto];
  byId("notices").append(...notices.map((text) => element("li", {}, text)));
}

function drawSettings() {
  const { network, width_method: method, gsd_mm: gsd, distance_m: distance, tag_size_mm: tag } = DATA.settings;
  const methods = { profile: "grey levels across the crack", orthogonal: "the mask's orthogonal chord", "eight-direction": "the mask's eight-direction chord" };
  const times = DATA.photos.map((photo) => photo.taken).filter(Boolean).sort();
  const sources = new Set(DATA.photos.map((photo) => (photo.scale ? SCALE_SOURCES[photo.scale.source] : null)).filter(Boolean));
  const rows = [
    ["Program", `hairline ${DATA.version}`],
    ["Photos taken", times.length ? [...new Set([times[0], times.at(-1)])].join(" to ") : null],
    ["Detection", network ? `${network.name}, ${network.precision}` : "given masks"],
    ["Weights, BLAKE3", network?.blake3],
    ["Width from", methods[method]],
    ["Scale", [...sources].join("; ") || "none"],
    ["Given pixel size", gsd && `${gsd} mm`],
    ["Given distance", distance && `${distance} m`],
    ["Given tag size", tag && `${tag} mm`],
    ["Full record", element("a", { href: "inspection.json" }, "inspection.json")],
  ];
  byId("settings").append(...definitions(rows));
}

function start() {
  document.title = byId("title").textContent = DATA.title ? `Crack inspection: ${DATA.title}` : "Crack inspection";
  document.querySelector(".unit").textContent = MAIN_UNIT;
  const pick = (id, photo) => {
    table.select(CRACK_BY_ID.get(id), photo);
    byId("cracks").scrollIntoView({ block: "nearest" });
  };
  const dialog = new PhotoDialog(pick);
  const detail = new CrackDetail(pick, (index) => dialog.open(index));
  // The 3D view moves to a crack only when it was chosen somewhere else.
  let follow = false;
  const models = new Models((id) => {
    follow = false;
    table.select(CRACK_BY_ID.get(id));
    follow = true;
  });
  const table = new CrackTable((crack, photo) => {
    detail.show(crack, photo);
    models.select(crack, follow);
  });
  follow = true;
  drawSummary();
  drawNotices();
  drawGallery((index) => dialog.open(index));
  drawSettings();
}

start();
