// The tools for the whole inspection: elements, scale bars, notes, the gauge's correction, labels and signing.

function askNote(photo = null) {
  ask(photo ? `Note on ${photo}` : "Note", [{ name: "text", label: "Spalls, rust, leaks or anything else", lines: 4 }], ({ text }) => sendEdit({ action: "note", text, photo }));
}

function askScaleBar() {
  const choices = [...new Set(markedNames())];
  if (choices.length < 2) return say("Mark both of its ends in the photos first.", true);
  const fields = [
    { name: "from", label: "From", choices, value: choices.at(-2) },
    { name: "to", label: "To", choices, value: choices.at(-1) },
    { name: "length", label: "Length with its unit, as in 1.000 m" },
    { name: "use", label: "Use it", choices: ["for the scale", "only as a check"] },
  ];
  const explanation = "It takes effect when you finish here and run hairline inspect again, which reuses its work.";
  ask("Scale bar", fields, ({ use, ...bar }) => sendEdit({ action: "scale-bar", ...bar, check: use === "only as a check" }), explanation);
}

TOOLS.model = (model, stage) => {
  const describe = (points) => {
    const fields = [
      { name: "name", label: "Name" },
      { name: "kind", label: "Kind", choices: SETTINGS.kinds },
      { name: "span", label: "Span", optional: true },
      { name: "material", label: "Material", choices: ["", ...SETTINGS.materials], optional: true },
      { name: "exposure", label: "Exposure", hints: SETTINGS.exposures, optional: true },
    ];
    ask("Element", fields, (values) => sendEdit({ action: "element", ...values, model: model.id, points }));
  };
  const onModel = { listen: (take) => (stage.view.onPoint = take), draw: (points) => stage.view.mark(points), least: 3 };
  const prompt = "Click the element's corners, turning the model as needed, then press Enter. Its box is the smallest around them.";
  const bar = toolRow(
    toolButton("Add an element", () => stage.view && pickPoints(bar, prompt, onModel, describe)),
    element("a", { class: "aside", href: "elements.toml", target: "_blank" }, "The clicked elements, for a project file"),
  );
  return model.scale?.gives_millimetres ? [bar] : [];
};

TOOLS.edit = ({ number, action, status }) => (action === "undo" || status === "undone" ? [] : [element("button", { class: "link", click: () => tell(sendEdit({ action: "undo", edit: number })) }, "Undo")]);

function askSignature(role) {
  const cracks = confirmed();
  const open = [
    [cracks.filter(POOLS.unreviewed).length, "crack", "not been reviewed"],
    [cracks.filter(POOLS.doubtful).length, "crack", "a grade in doubt, or none"],
    [DATA.review.edits.filter(({ action, status }) => status === "no-longer-fits" && action !== "sign").length, "edit", "not been applied"],
  ].filter(([count]) => count);
  const explanation = [...open.map(([count, noun, what]) => `${counted(count, noun)} ${count === 1 ? "has" : "have"} ${what}.`), "Any later change to the results voids the signature."].join(" ");
  const newest = DATA.review.edits.at(-1)?.number ?? 0;
  const [named, other] = [DATA.project[role], role === "inspector" ? "checker" : "inspector"];
  const otherName = DATA.review.signatures.find((signature) => signature.role === other)?.name ?? DATA.project[other];
  const caution = ({ who }) =>
    [named && who !== named && `The project file names ${named} as the ${role}.`, who && who === otherName && `${who} is the ${other}; the inspector and the checker must be two people.`].filter(Boolean).join(" ");
  ask(`Sign as the ${role}`, [{ name: "who", label: "Your name", value: byId("who").value }], ({ who }) => sendEdit({ action: "sign", role, who, newest }), explanation, { caution, action: "Sign" });
}

TOOLS.record = () => {
  const exportLabels = async () => {
    const { photos, folder } = await post("labels", {});
    say(`${counted(photos, "photo")} with labels in ${folder}`);
  };
  return [
    toolRow(
      toolButton("Add a note", () => askNote()),
      toolButton("Add a scale bar", askScaleBar),
      !DATA.review.gauge?.corrections.length && toolButton("Remove the camera's bias", () => tell(sendEdit({ action: "remove-bias" }))),
      toolButton("Export labels", () => tell(exportLabels())),
      toolButton("Sign as the inspector", () => askSignature("inspector")),
      toolButton("Sign as the checker", () => askSignature("checker")),
    ),
  ];
};
