// Tells which fields hold a secret. A field that has been secret once stays so.

import { ancestorsOf, hostsOf, ownersOf, settingOf } from "./ancestors.js";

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

/** Until `signal` aborts, `watch(root)` follows a part of the page and `check(field)` tests one. */
export function watchSecrets(view, signal) {
  // A "show password" button changes the type, maybe before the field ever has the focus.
  const observer = new view.MutationObserver(read);
  const changes = { attributeFilter: ["type", "autocomplete"], attributeOldValue: true };

  function observe(root) {
    observer.observe(root, { ...changes, childList: true, subtree: true });
    scan(root);
  }

  function scan(root) {
    for (const element of [root, ...(root.querySelectorAll?.("*") ?? [])]) {
      if (element.localName === "input" && looksSecret(element)) markSecret(element);
      if (element.shadowRoot) observe(element.shadowRoot);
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
    const path = event.composedPath();
    for (const node of path) if (node.shadowRoot) observe(node.shadowRoot);
    // Only an event shows the way through a closed root's slot.
    if (path.some((node) => node.hasAttribute?.("data-keygait-secret"))) markSecret(path[0]);
  }

  signal.addEventListener("abort", () => observer.disconnect());
  return {
    watch(root) {
      observe(root);
      for (const type of ["pointerdown", "focusin", "click"]) {
        root.addEventListener(type, watchShadowRoots, { capture: true, signal });
      }
    },
    check(field) {
      read(observer.takeRecords());
      if (!knownSecret(field) && looksSecret(field)) markSecret(field);
    },
  };
}

function looksSecret(field) {
  const style = field.ownerDocument.defaultView?.getComputedStyle(field);
  return (
    [field, ...hostsOf(field)].some((one) => one.type === "password" || knownSecret(one)) ||
    SECRET_AUTOCOMPLETE.test(autocompleteOf(field)) ||
    PASSWORD_NAME.test(namesOf(field)) ||
    holdsCode(field) ||
    [field, ...ancestorsOf(field)].some((one) => one.hasAttribute("data-keygait-secret")) ||
    /disc|circle|square/.test(style?.webkitTextSecurity)
  );
}

function autocompleteOf(field) {
  return [field, ...ownersOf(field)].map((one) => settingOf(one, "autocomplete")).join(" ");
}

function namesOf(field) {
  const own = field.localName === "input" ? [field] : [];
  const names = [...own, ...ownersOf(field)].map((one) => settingOf(one, "name"));
  const ids = [...own, ...hostsOf(field)].map((one) => one.id);
  return [...names, ...ids].join(" ").replace(/([a-z])([A-Z])/g, "$1 $2");
}
