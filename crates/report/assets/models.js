// The 3D view of each model, which follows the table, and the model's scale and coverage.

class Models {
  constructor(onPick) {
    Object.assign(this, { onPick, views: new Map(), shown: null, selected: null });
    if (!DATA.models.length) return;
    byId("model").hidden = false;
    this.choice = element("select", { "aria-label": "Model", input: () => this.show(Number(this.choice.value)) });
    this.choice.append(...DATA.models.map(({ id, photos }) => element("option", { value: id }, `Model ${id}, ${counted(photos, "photo")}`)));
    this.choice.hidden = DATA.models.length === 1;
    byId("model").querySelector("h2").append(" ", this.choice);
    this.show(1);
  }

  /** A model's script is loaded when it is first shown. */
  show(id) {
    if (this.shown === id) return;
    const model = DATA.models[id - 1];
    this.shown = this.choice.value = id;
    if (!this.views.has(id)) {
      const stage = element("div", { class: "stage" });
      const load = async () => {
        const [data, onPick] = [globalThis.hairlineModels.pop(), (crack) => crack && this.onPick(crack)];
        stage.view = new ModelView(stage, { ...data, cracks: (await loadScript(DATA.models[id - 1].lines)) ?? data.cracks }, { onPick });
        stage.view.select(this.selected, { frame: false });
      };
      this.views.set(id, stage);
      document.head.append(element("script", { src: model.script, load }));
    }
    byId("model-parts").replaceChildren(this.views.get(id), modelFacts(model));
    byId("model-tools").replaceChildren(...TOOLS.model(model, this.views.get(id)));
  }

  /** After an edit. */
  update() {
    this.views.forEach(async (stage, id) => {
      const lines = await loadScript(DATA.models[id - 1].lines);
      if (lines) stage.view?.setCracks(lines);
    });
  }

  select(crack, frame) {
    this.selected = crack?.id ?? null;
    if (crack?.model) this.show(crack.model);
    this.views.forEach((stage) => stage.view?.select(this.selected, { frame }));
  }
}

function modelFacts({ id, frame, scale, coverage, photos }) {
  const folder = id === 1 ? "" : `model-${id}/`;
  const links = ["model.glb", "cracks.dxf", "cracks.geojson"].flatMap((name) => [element("a", { href: folder + name }, name), " "]);
  const area = (value) => quantity(value, "m²", value < 100 ? 2 : 0);
  const rows = [
    ["Photos", String(photos)],
    ["Scale", scale ? `± ${(100 * scale.relative_uncertainty).toFixed(2)} %, from ${scale.source}` : "none"],
    ["Frame", frame.crs ?? "local"],
    ["Origin", frame.origin.join(", ")],
    ["Checks", element("a", { href: "quality.html" }, "Cameras and control")],
    ["Files", element("span", {}, ...links)],
  ];
  const facts = element("div", { class: "card" }, element("dl", {}, ...definitions(rows)));
  if (coverage) {
    const classes = coverage.inspected_m2.map((value, index) => [element("span", {}, swatch(WIDTH_COLOURS[index]), classLabel(index, "mm")), value > 0 && area(value)]);
    facts.append(
      element("h3", {}, "Narrowest crack that could be found"),
      element("dl", {}, ...definitions([...classes, ["Not inspected, ground included", area(coverage.not_inspected_m2)]])),
      element("p", { class: "muted" }, "Areas are of the whole model, ground included. Whatever is missing from the model was not inspected either."),
    );
  }
  return facts;
}
