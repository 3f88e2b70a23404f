// Finds the elements whose attributes speak for a field.

/** TinyMCE and CKEditor hide the element that they are started on, and stand after it. */
export const REPLACEMENT = ".tox-tinymce, .ck-editor";

/** The elements around a field, nearest first, out through slots, shadow roots and frames. */
export function ancestorsOf(field) {
  const above = (node) =>
    node.assignedSlot ??
    node.parentNode ??
    (node.nodeType === node.DOCUMENT_NODE ? node.defaultView?.frameElement : node.host);
  const ancestors = [];
  for (let node = above(field); node; node = above(node)) {
    if (!node.matches) continue;
    ancestors.push(node);
    if (node.matches(REPLACEMENT) && node.previousElementSibling) {
      ancestors.push(node.previousElementSibling);
    }
  }
  return ancestors;
}

/** The hosts of the web components that a field is in or slotted into, nearest first. */
export function hostsOf(field) {
  const ancestors = ancestorsOf(field);
  // A closed root shows its host only from the inside.
  const hosts = new Set([field, ...ancestors].map((node) => node.getRootNode().host));
  const isCustom = (node) => node.localName.includes("-") && node.matches(":defined");
  return ancestors.filter((node) => hosts.has(node) || node.shadowRoot || isCustom(node));
}

/** A page cannot write on a component's inner field, so it writes on the host or above it. */
export function ownersOf(field) {
  const [host] = hostsOf(field);
  const ancestors = ancestorsOf(field);
  return host ? ancestors.slice(ancestors.indexOf(host)) : [];
}

/** Frameworks set a component's properties in place of its attributes. */
export function settingOf(element, name) {
  const property = element[name];
  return element.getAttribute(name) ?? (typeof property === "string" ? property : "");
}
