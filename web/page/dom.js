// Elements are built only here, and children are added as nodes or as text, so users' text stays text.

/** @typedef {Record<string, string | number | boolean>} Attributes */

/**
 * @template {Element} T
 * @param {string} id
 * @param {new () => T} type
 */
export function byId(id, type) {
  const element = document.getElementById(id);
  if (!(element instanceof type)) throw new TypeError(`The page has no ${type.name} #${id}.`);
  return element;
}

/**
 * @template {Element} T
 * @param {T} element
 * @param {Attributes} attributes
 * @param {(Node | string)[]} [children]
 */
export function fill(element, attributes, children = []) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
  element.append(...children);
  return element;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} attributes
 * @param {(Node | string)[]} children
 */
export function html(tag, attributes = {}, ...children) {
  return fill(document.createElement(tag), attributes, children);
}

/**
 * @template {keyof SVGElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} attributes
 * @param {(Node | string)[]} children
 */
export function svg(tag, attributes = {}, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/**
 * Leaves equal text alone, so that a screen reader does not announce it again.
 * @param {Element} element
 * @param {string} text
 */
export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

/**
 * Shows a number in a field, unless the user is typing there.
 * @param {HTMLInputElement} field
 * @param {number | null} value
 */
export function setNumber(field, value) {
  if (field !== document.activeElement) field.value = value === null ? "" : String(value);
}

/**
 * Reports each valid number typed in a field, and null once an optional field is left empty.
 * @param {HTMLInputElement} field
 * @param {(value: number | null) => void} report
 */
export function onNumber(field, report) {
  field.addEventListener("input", () => {
    if (field.validity.valid && field.value !== "") report(field.valueAsNumber);
  });
  field.addEventListener("change", () => {
    if (field.reportValidity() && field.value === "") report(null);
  });
}

/** The size of one rem in pixels, by which drawings scale with the text. */
export function rem() {
  return parseFloat(getComputedStyle(document.documentElement).fontSize);
}
