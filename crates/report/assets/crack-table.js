// The sortable, filterable list of cracks. Only the rows in sight exist, so thousands stay quick.

const ROW_HEIGHT = 32;

/** Pixels and millimetres cannot be compared, so cracks in the minor unit sort last. */
function sortKey(name) {
  return (crack) => {
    const figures = figuresOf(crack);
    return figures[name] === null ? -Infinity : figures[name] - (figures.unit === MAIN_UNIT ? 0 : 1e9);
  };
}

function figureCell(name, format) {
  return (crack) => [format(figuresOf(crack)[name], figuresOf(crack).unit)];
}

const COLUMNS = [
  { title: "Crack", width: "16%", key: (crack) => Number(crack.id.slice(1)), cell: (crack) => [swatch(widthColour(figuresOf(crack).maxWidth, figuresOf(crack).unit)), crack.id] },
  { title: "Max. width", width: "28%", number: true, key: sortKey("maxWidth"), cell: (crack) => [maxWidthText(crack)] },
  { title: "Mean width", width: "17%", number: true, key: sortKey("meanWidth"), cell: figureCell("meanWidth", widthText) },
  { title: "Length", width: "16%", number: true, key: sortKey("length"), cell: figureCell("length", lengthText) },
  { title: "Photo", width: "23%", key: (crack) => PHOTO_INDEX.get(crack.sightings[0].photo), cell: (crack) => [crack.sightings[0].photo] },
];

class CrackTable {
  constructor(onSelect) {
    Object.assign(this, { onSelect, column: COLUMNS[1], descending: true, selected: null, rows: [], scroller: byId("scroller") });
    this.headers = COLUMNS.map((column) => {
      const button = element("button", { click: () => this.sortBy(column) }, column.title);
      return element("th", { class: column.number ? "number" : "", style: `width:${column.width}` }, button);
    });
    byId("table").tHead.append(element("tr", {}, ...this.headers));
    for (const id of ["search", "least-width", "which"]) byId(id).addEventListener("input", () => this.refresh(true));
    this.scroller.addEventListener("scroll", () => this.draw());
    new ResizeObserver(() => this.draw()).observe(this.scroller);
    this.scroller.addEventListener("keydown", (event) => {
      const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
      const next = this.rows[this.rows.indexOf(this.selected) + step];
      if (step) event.preventDefault();
      if (next) this.select(next);
    });
    this.refresh(true);
  }

  sortBy(column) {
    this.descending = column === this.column ? !this.descending : Boolean(column.number);
    this.column = column;
    this.refresh(false);
  }

  refresh(keepSelectionInList) {
    const [search, least] = [byId("search").value.trim().toLowerCase(), byId("least-width").valueAsNumber];
    const pool = byId("which").value === "confirmed" ? CONFIRMED : DATA.cracks.filter((crack) => crack.reason);
    const named = (crack) => [crack.id, ...crack.sightings.map((sighting) => sighting.photo)].some((text) => text.toLowerCase().includes(search));
    const keyed = pool.filter((crack) => named(crack) && (!(least > 0) || sortKey("maxWidth")(crack) >= least)).map((crack) => [this.column.key(crack), crack]);
    this.rows = keyed.sort(([a], [b]) => (a === b ? 0 : this.descending ? b - a : a - b)).map(([, crack]) => crack);
    COLUMNS.forEach((column, i) => this.headers[i].setAttribute("aria-sort", column !== this.column ? "none" : this.descending ? "descending" : "ascending"));
    byId("shown").textContent = `${this.rows.length.toLocaleString("en")} of ${pool.length.toLocaleString("en")}`;
    this.scroller.scrollTop = 0;
    if (keepSelectionInList && !this.rows.includes(this.selected)) this.select(this.rows[0] ?? null);
    else this.draw();
  }

  /** Clears any filter that hides the crack. `photo` is the one to show it in, if not its best. */
  select(crack, photo = null) {
    if (crack && !this.rows.includes(crack)) {
      byId("search").value = byId("least-width").value = "";
      byId("which").value = crack.reason ? "unconfirmed" : "confirmed";
      this.refresh(false);
    }
    this.selected = crack;
    const [top, { scroller }] = [Math.max(0, this.rows.indexOf(crack)) * ROW_HEIGHT, this];
    scroller.scrollTop = Math.min(top, Math.max(scroller.scrollTop, top + 3 * ROW_HEIGHT - scroller.clientHeight));
    this.draw();
    this.onSelect(crack, photo);
  }

  draw() {
    const first = Math.max(0, Math.min(this.rows.length, Math.floor(this.scroller.scrollTop / ROW_HEIGHT)) - 10);
    const visible = this.rows.slice(first, first + 20 + Math.ceil(this.scroller.clientHeight / ROW_HEIGHT));
    const gap = (count) => element("tr", { style: `height:${count * ROW_HEIGHT}px`, "aria-hidden": true });
    const row = (crack) => {
      const cells = COLUMNS.map((column) => element("td", { class: column.number ? "number" : "" }, ...column.cell(crack)));
      return element("tr", { "data-id": crack.id, title: crack.sightings[0].photo, "aria-selected": crack === this.selected, click: () => this.select(crack) }, ...cells);
    };
    byId("table").tBodies[0].replaceChildren(gap(first), ...visible.map(row), gap(this.rows.length - first - visible.length));
  }
}
