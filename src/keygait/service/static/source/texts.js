// Reads the text of a field, from its value, its editor or the page.

const BLOCK = /^(p|div|li|h[1-6]|pre|blockquote|td|th|dt|dd|figcaption|summary)$/;
// What editors put among the text for their own ends: copies of a selection, a formula's source.
const SCAFFOLDING =
  "[data-mce-bogus=all], .ck-fake-selection-container, .katex-html, annotation, script, style";

export class Texts {
  #editors = new WeakMap();
  #target;
  #given;

  /** `given` is the `text` option. */
  constructor(target, given) {
    [this.#target, this.#given] = [target, given];
  }

  adopt(field, editor) {
    if (editor?.text) this.#editors.set(field, editor);
  }

  of(field) {
    if (field.matches("input, textarea")) {
      return (field === this.#target ? this.#given?.(field) : undefined) ?? field.value;
    }
    const text = this.#given?.(field) ?? this.#editors.get(field)?.text();
    // Browsers swap spaces for no-break ones and back.
    return (text ?? field.editContext?.text ?? shownText(field)).replaceAll("\u00a0", " ");
  }

  /** An EditContext may hold only the lines around the caret, and swap them as the caret moves. */
  isPartial(field) {
    return Boolean(field.editContext) && !this.#given && !this.#editors.has(field);
  }
}

/** An element's text with a line for each block. Unlike `innerText`, it needs no layout. */
function shownText(element) {
  const parts = [];
  const endLine = () => parts.length && parts.at(-1) !== "\n" && parts.push("\n");
  function read(parent) {
    for (let node = parent.firstChild; node; node = node.nextSibling) {
      if (node.nodeType === node.TEXT_NODE && node.data) parts.push(node.data);
      if (node.nodeType !== node.ELEMENT_NODE || node.matches(SCAFFOLDING)) continue;
      if (node.localName === "br") parts.push("\n");
      const isBlock = BLOCK.test(node.localName);
      if (isBlock) endLine();
      read(node);
      if (isBlock) endLine();
    }
  }
  read(element);
  if (parts.at(-1) === "\n") parts.pop();
  // Editors hold the caret's place with characters that have no width.
  return parts.join("").replace(/[\u200b\u2060\ufeff]/g, "");
}
