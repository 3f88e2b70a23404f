// Tells which fields hold a secret. A field that has been secret once stays so.

const SECRET_AUTOCOMPLETE = /password|one-time-code|cc-/i;
const PASSWORD_NAME = /passw|passcode|passphrase|pwd|(?<![a-z])(pass|pin)(?![a-z])/i;
const CODE_NAME = /(?<![a-z])(t?otp|cv[cv]|csc)(?![a-z])|card.?num/i;
// Shared by all recorders, so that a new one knows a password that is on show.
const secretFields = new WeakSet();

export function markSecret(field) {
  secretFields.add(field);
}

export function knownSecret(field) {
  return secretFields.has(field);
}

/** A one-time code or a card's details: secret, and no text that a person types by heart. */
export function holdsCode(field) {
  return /one-time-code|cc-/i.test(autocompleteOf(field)) || CODE_NAME.test(namesOf(field));
}

/** Watches `target` until `signal` aborts, and returns a function that tests a field. */
export function watchSecrets(target, view, signal) {
  // A "show password" button changes the type, maybe before the field ever has the focus.
  const observer = new view.MutationObserver(read);
  const changes = { attributeFilter: ["type", "autocomplete"], attributeOldValue: true };

  function watch(root) {
    observer.observe(root, { ...changes, childList: true, subtree: true });
    scan(root);
  }

  function scan(root) {
    for (const element of [root, ...(root.querySelectorAll?.("*") ?? [])]) {
      if (element.localName === "input" && looksSecret(element, view)) markSecret(element);
      if (element.shadowRoot) watch(element.shadowRoot);
    }
  }

  function read(mutations) {
    for (const { target: changed, oldValue, addedNodes } of mutations) {
      if (SECRET_AUTOCOMPLETE.test(oldValue ?? "")) markSecret(changed);
      addedNodes.forEach(scan);
    }
  }

  // A web component may attach its shadow root after it was added.
  function watchShadowRoots(event) {
    for (const node of event.composedPath()) if (node.shadowRoot) watch(node.shadowRoot);
  }

  watch(target);
  for (const type of ["pointerdown", "focusin", "click"]) {
    target.addEventListener(type, watchShadowRoots, { capture: true, signal });
  }
  signal.addEventListener("abort", () => observer.disconnect());
  return (field) => {
    read(observer.takeRecords());
    if (!knownSecret(field) && looksSecret(field, view)) markSecret(field);
    return knownSecret(field);
  };
}

function looksSecret(field, view) {
  return (
    field.type === "password" ||
    SECRET_AUTOCOMPLETE.test(autocompleteOf(field)) ||
    PASSWORD_NAME.test(namesOf(field)) ||
    holdsCode(field) ||
    field.closest("[data-keygait-secret]") !== null ||
    /disc|circle|square/.test(view.getComputedStyle(field).webkitTextSecurity)
  );
}

// Firefox leaves the property empty for the values that it does not fill in itself.
function autocompleteOf(field) {
  return field.getAttribute("autocomplete") ?? "";
}

function namesOf(field) {
  if (field.localName !== "input") return "";
  return `${field.name} ${field.id}`.replace(/([a-z])([A-Z])/g, "$1 $2");
}
