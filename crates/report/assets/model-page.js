// Shows each loaded model in the next element that waits for one.

document.querySelectorAll(".model-view").forEach((element, index) => {
  element.view = new ModelView(element, globalThis.hairlineModels[index]);
});
