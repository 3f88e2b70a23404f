// Reads lists of events as JSON, and prints the sample that recorder.js makes of each.
// The page is a stand-in: one empty text field, on a device with a touch screen.

import { readFileSync } from "node:fs";

import { record } from "../../../src/keygait/service/static/recorder.js";

function replay(events) {
  const listeners = [];
  const nothing = () => {};
  const addEventListener = (type, listener) => listeners.push([type, listener]);
  const view = {
    addEventListener,
    navigator: { maxTouchPoints: 5 },
    getComputedStyle: () => ({}),
    setInterval: nothing,
    setTimeout: nothing,
    clearTimeout: nothing,
    MutationObserver: class {
      observe = nothing;
      takeRecords = () => [];
    },
  };
  const field = {
    addEventListener,
    ownerDocument: { defaultView: view },
    isConnected: true,
    value: "",
    nodeType: 1,
    matches: () => true,
    contains: () => false,
    hasAttribute: () => false,
    getRootNode: () => ({}),
    getAttribute: () => null,
    querySelectorAll: () => [],
  };
  const recorder = record(field);
  for (const event of events) {
    for (const [type, listener] of listeners) {
      if (type === event.type) listener({ ...event, composedPath: () => [field] });
    }
  }
  return recorder.sample();
}

console.log(JSON.stringify(JSON.parse(readFileSync(0, "utf8")).map(replay)));
