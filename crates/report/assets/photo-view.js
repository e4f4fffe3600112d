// A photo on a canvas, with pan, zoom, a scale bar and, if wanted, its cracks coloured by width.

class PhotoView {
  /**
   * `onPick` gets the id of a clicked crack. Views that share a `camera` move together. While the camera has a `tool`,
   * clicks go to its `click`, and its `points` are drawn.
   */
  constructor({ overlay, camera = { views: [] }, onPick = () => {} }) {
    Object.assign(this, { overlay, camera, onPick, lines: [], photo: null });
    this.canvas = element("canvas", { class: "view", role: "img", "aria-label": overlay ? "Photo with cracks" : "Unaltered photo" });
    camera.views.push(this);
    new ResizeObserver(() => this.draw()).observe(this.canvas);
    this.listen();
  }

  /** `selected` is a crack to stress; the others are drawn faintly. */
  show(index, lines, selected = null) {
    Object.assign(this, { lines, selected, photo: DATA.photos[index], layout: DATA.pictures[index] });
    const load = (suffix) => element("img", { src: `report/${this.layout.name}${suffix}.jpg`, load: () => this.draw(), error: () => this.draw() });
    this.preview = load("");
    this.sheet = this.layout.tiles.length ? load("-tiles") : null;
    this.original = null;
    this.sighting = selected?.sightings.find((sighting) => sighting.photo === this.photo.file);
  }

  frame([left, top, right, bottom], margin = 0) {
    const fit = Math.min(this.canvas.clientWidth / (right - left + 2 * margin), this.canvas.clientHeight / (bottom - top + 2 * margin));
    this.move({ x: (left + right) / 2, y: (top + bottom) / 2, zoom: fit });
  }

  move(change) {
    Object.assign(this.camera, change);
    this.camera.zoom = Math.min(40, Math.max(this.camera.zoom, 100 / Math.max(...this.photo.size_px)));
    this.camera.views.forEach((view) => view.draw());
  }

  pixelAt(event) {
    const { x, y, zoom } = this.camera;
    return [x + (event.offsetX - this.canvas.clientWidth / 2) / zoom, y + (event.offsetY - this.canvas.clientHeight / 2) / zoom];
  }

  zoomBy(factor, [x, y] = [this.camera.x, this.camera.y]) {
    const { camera } = this;
    const zoom = Math.min(40, camera.zoom * factor);
    this.move({ x: x + ((camera.x - x) * camera.zoom) / zoom, y: y + ((camera.y - y) * camera.zoom) / zoom, zoom });
  }

  listen() {
    const { canvas, camera } = this;
    let drag = null;
    canvas.addEventListener("wheel", (event) => {
      event.preventDefault();
      this.zoomBy(Math.exp(-event.deltaY * (event.deltaMode ? 0.05 : 0.002)), this.pixelAt(event));
    });
    canvas.addEventListener("pointerdown", (event) => {
      canvas.setPointerCapture(event.pointerId);
      drag = { from: event, x: camera.x, y: camera.y, moved: false };
    });
    canvas.addEventListener("pointermove", (event) => {
      if (!drag) return;
      const [dx, dy] = [event.clientX - drag.from.clientX, event.clientY - drag.from.clientY];
      drag.moved ||= Math.hypot(dx, dy) > 3;
      this.move({ x: drag.x - dx / camera.zoom, y: drag.y - dy / camera.zoom });
    });
    canvas.addEventListener("pointerup", (event) => {
      if (drag && !drag.moved) this.click(this.pixelAt(event));
      drag = null;
    });
    canvas.addEventListener("pointercancel", () => (drag = null));
  }

  click(pixel) {
    const id = this.crackAt(pixel);
    if (this.camera.tool) this.camera.tool.click(pixel, id);
    else if (id) this.onPick(id);
  }

  crackAt([x, y]) {
    let [nearest, least] = [null, 2 + 12 / this.camera.zoom];
    for (const [id, branches] of this.lines) {
      for (const point of branches.flatMap((branch) => branch.points)) {
        const distance = Math.hypot(point[0] - x, point[1] - y);
        if (distance < least) [nearest, least] = [id, distance];
      }
    }
    return nearest;
  }

  draw() {
    const { canvas, camera } = this;
    if (!this.photo || !camera.zoom || !canvas.clientWidth) return;
    const [width, height, ratio] = [canvas.clientWidth, canvas.clientHeight, window.devicePixelRatio];
    [canvas.width, canvas.height] = [width * ratio, height * ratio];
    const context = canvas.getContext("2d");
    context.scale(ratio, ratio);
    const toScreen = ([x, y]) => [(x - camera.x) * camera.zoom + width / 2, (y - camera.y) * camera.zoom + height / 2];
    this.drawPhoto(context, toScreen);
    if (this.overlay) this.drawCracks(context, toScreen);
    this.drawScaleBar(context, width, height);
    PhotoView.afterDrawing(this, context, toScreen);
  }

  /** A review draws its tools here. */
  static afterDrawing = () => {};

  drawPhoto(context, toScreen) {
    const { reduction, tile, tiles, tiles_across: across } = this.layout;
    const box = (x, y, width, height) => {
      const [[left, top], [right, bottom]] = [toScreen([x, y]), toScreen([x + width, y + height])].map((at) => at.map(Math.round));
      return [left, top, right - left, bottom - top];
    };
    context.save();
    context.rect(...box(0, 0, ...this.photo.size_px));
    context.clip();
    context.imageSmoothingQuality = "high";
    if (this.preview.naturalWidth) {
      context.drawImage(this.preview, ...box(0, 0, this.preview.naturalWidth * reduction, this.preview.naturalHeight * reduction));
    } else if (this.preview.complete) {
      context.fillStyle = "#fff";
      context.fillText("Keep the folder “report” beside this page.", ...toScreen([this.camera.x, this.camera.y]));
    }
    if (this.sheet?.naturalWidth && this.camera.zoom * reduction * window.devicePixelRatio > 1.2) {
      context.imageSmoothingQuality = "low";
      tiles.forEach(([column, row], index) => {
        context.drawImage(this.sheet, (index % across) * tile, Math.floor(index / across) * tile, tile, tile, ...box(column * tile, row * tile, tile, tile));
      });
    }
    if (this.original?.naturalWidth) context.drawImage(this.original, ...box(0, 0, ...this.photo.size_px));
    context.restore();
  }

  drawCracks(context, toScreen) {
    const unconfirmed = new Set(DATA.cracks.filter((crack) => crack.reason).map((crack) => crack.id));
    Object.assign(context, { lineCap: "round", lineJoin: "round", font: "600 12px system-ui, sans-serif" });
    for (const [id, branches] of this.lines) {
      const paths = new Map();
      for (const branch of branches) {
        const [widths, unit] = widthsOf(branch);
        let lastColour = null;
        for (let i = 1; i < branch.points.length; i++) {
          const colour = widthColour(widths[i], unit);
          if (!paths.has(colour)) paths.set(colour, new Path2D());
          if (colour !== lastColour) paths.get(colour).moveTo(...toScreen(branch.points[i - 1]));
          paths.get(colour).lineTo(...toScreen(branch.points[i]));
          lastColour = colour;
        }
      }
      const faint = this.selected ? this.selected.id !== id : unconfirmed.has(id);
      Object.assign(context, { globalAlpha: faint ? 0.45 : 1, lineWidth: faint ? 1.5 : 2.5 });
      for (const [colour, path] of paths) {
        context.strokeStyle = colour;
        context.stroke(path);
      }
      context.globalAlpha = 1;
      const { points } = branches[0];
      const [first, middle] = [points[0], points[points.length >> 1]].map(toScreen);
      if (!this.selected && !faint && Math.hypot(first[0] - middle[0], first[1] - middle[1]) > 15) this.label(context, id, middle[0] + 8, middle[1] - 8);
    }
    if (this.sighting?.widest_at_px) {
      context.beginPath();
      context.arc(...toScreen(this.sighting.widest_at_px), 13, 0, 2 * Math.PI);
      this.outline(context, 1.5);
    }
  }

  drawScaleBar(context, width, height) {
    const mmPerPx = this.sighting ? this.sighting.mm_per_px : this.photo.scale?.mm_per_px;
    const [unit, unitSize] = shownAs(mmPerPx ? "mm" : "px");
    const perScreenPixel = (mmPerPx ?? 1) / unitSize / this.camera.zoom;
    const size = roundStep(Math.min(width / 3, 160) * perScreenPixel);
    // Cracks and their ids may run beneath it.
    Object.assign(context, { fillStyle: "#000b" }).fillRect(6, height - 35, Math.max(size / perScreenPixel, 70) + 12, 29);
    context.beginPath();
    for (const [x, y] of [[0, -6], [0, 0], [size / perScreenPixel, 0], [size / perScreenPixel, -6]]) context.lineTo(12 + x, height - 12 + y);
    this.outline(context, 2);
    this.label(context, `${size} ${unit}`, 18, height - 20);
  }

  /** White with a dark rim shows on any concrete. */
  outline(context, lineWidth) {
    Object.assign(context, { strokeStyle: "#000c", lineWidth: lineWidth + 2 }).stroke();
    Object.assign(context, { strokeStyle: "#fff", lineWidth }).stroke();
  }

  label(context, text, x, y) {
    Object.assign(context, { font: "600 12px system-ui, sans-serif", lineJoin: "round", lineWidth: 3, strokeStyle: "#000c", fillStyle: "#fff" });
    context.strokeText(text, x, y);
    context.fillText(text, x, y);
  }
}
