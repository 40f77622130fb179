// Saves the map, with its formula and a legend, as a file that needs no style sheet.

import { html, rem, svg } from "./dom.js";
import { ball } from "./trails.js";
import { nameOf } from "./wording.js";

/** @import { Scene } from "./types.js" */

const paintProperties = [
  "fill",
  "fill-opacity",
  "fill-rule",
  "stroke",
  "stroke-width",
  "stroke-opacity",
  "stroke-dasharray",
  "stroke-linecap",
  "stroke-linejoin",
  "opacity",
];
const textProperties = ["font-family", "font-size", "font-weight", "paint-order"];

/** Slide programs do not know the notation that mixed colours come in. @param {string} value */
function portable(value) {
  return value.replace(
    /color\(srgb (.*)\)/,
    (_, /** @type {string} */ channels) =>
      `rgb(${channels
        .split(" ")
        .map((channel) => Math.round(255 * Number(channel)))
        .join(", ")})`,
  );
}

/** Turns the styles of a drawing that is on the page into attributes. @param {SVGSVGElement} drawing */
function fixStyles(drawing) {
  const painted = [...drawing.querySelectorAll("path, circle, rect, text")].map((element) => {
    const style = getComputedStyle(element);
    const names = element.tagName === "text" ? [...paintProperties, ...textProperties] : paintProperties;
    if (element.tagName === "circle") element.setAttribute("r", style.getPropertyValue("r"));
    return { element, values: names.map((name) => [name, portable(style.getPropertyValue(name))]) };
  });
  for (const { element, values } of painted)
    for (const [name, value] of values) element.setAttribute(name, value);
  for (const element of drawing.querySelectorAll("*")) {
    for (const name of ["class", "style", "id", "tabindex", "role", "aria-label", "aria-hidden"])
      element.removeAttribute(name);
  }
}

/**
 * @param {SVGSVGElement} map
 * @param {Scene} scene
 * @param {string} title
 */
function pictureOf(map, scene, title) {
  const unit = rem();
  const width = map.clientWidth + 2 * unit;
  const columns = Math.max(1, Math.min(scene.runs.length, Math.floor(width / (11 * unit))));
  const legendTop = map.clientHeight + 4.4 * unit;
  const height = Math.ceil(legendTop + Math.ceil(scene.runs.length / columns) * 2 * unit);
  const room = Math.floor(width / (0.7 * unit));
  const heading = [...title].length > room ? `${[...title].slice(0, room - 1).join("")}…` : title;
  const picture = svg(
    "svg",
    { width, height, viewBox: `0 0 ${width} ${height}` },
    svg("rect", { width, height, style: "fill: var(--paper)" }),
    svg(
      "text",
      { class: "remark", style: "font-size: 1.15rem", x: width / 2, y: 2 * unit, "text-anchor": "middle" },
      heading,
    ),
    svg(
      "g",
      { id: "map", transform: `translate(${unit} ${3 * unit})` },
      ...[...map.children].map((layer) => layer.cloneNode(true)),
    ),
  );
  scene.runs.forEach((run, i) => {
    const x = width / 2 + ((i % columns) - columns / 2 + 0.25) * 10 * unit;
    const y = legendTop + Math.floor(i / columns) * 2 * unit;
    picture.append(
      ball(i, [x, y], 0.72 * unit),
      svg("text", { class: "axis-label", x: x + unit, y, dy: "0.35em" }, nameOf(run, scene.runs)),
    );
  });
  picture.querySelector(".start text")?.replaceChildren("start");
  document.body.append(picture);
  fixStyles(picture);
  picture.remove();
  return new Blob([new XMLSerializer().serializeToString(picture)], { type: "image/svg+xml" });
}

/**
 * @param {Blob} picture
 * @returns {Promise<Blob | null>}
 */
async function rasterized(picture) {
  const image = html("img", { src: URL.createObjectURL(picture) });
  await image.decode();
  const width = 2400;
  const canvas = html("canvas", {
    width,
    height: Math.round((width * image.naturalHeight) / image.naturalWidth),
  });
  canvas.getContext("2d")?.drawImage(image, 0, 0, canvas.width, canvas.height);
  URL.revokeObjectURL(image.src);
  return new Promise((resolve) => canvas.toBlob(resolve));
}

/**
 * @param {"svg" | "png"} format
 * @param {SVGSVGElement} map
 * @param {Scene} scene
 * @param {string} title
 */
export async function savePicture(format, map, scene, title) {
  const picture = pictureOf(map, scene, title);
  const file = format === "svg" ? picture : await rasterized(picture);
  if (!file) return;
  const link = html("a", { href: URL.createObjectURL(file), download: `thalweg.${format}` });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}
