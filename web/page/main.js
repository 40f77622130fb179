import { byId } from "./dom.js";
import { Explorer } from "./explorer.js";
import { savePicture } from "./picture.js";

/** @type {import("./types.js").Opening} */
const opening = JSON.parse(byId("opening", HTMLScriptElement).text);

if (opening.recording) {
  document.body.classList.add("exported");
  for (const control of document.querySelectorAll(".live")) control.setAttribute("disabled", "");
}

const explorer = new Explorer(opening);
if (opening.recording) explorer.map.fixStart();
explorer.openAddress();
addEventListener("hashchange", () => explorer.openAddress());

for (const format of /** @type {const} */ (["svg", "png"])) {
  byId(`save-${format}`, HTMLElement).addEventListener("click", () => {
    const scene = explorer.race?.scene;
    if (scene) savePicture(format, explorer.map.element, scene, scene.formula || opening.title);
  });
}

byId("theme", HTMLElement).addEventListener("click", () => {
  const { dataset } = document.documentElement;
  const dark = dataset.theme ? dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  dataset.theme = dark ? "light" : "dark";
});
