// The browser's steps in a launch from a learning platform.
//
// A frame may be denied cookies, so the proof that this browser began the login is also left in
// the frame's own storage and with the platform. Any one of the three is enough.

// Canvas's mobile apps offer the platform's storage, and never answer. Asking for the proof is the
// last resort, so that is worth a longer wait.
const WAIT_MS = { "lti.put_data": 1000, "lti.get_data": 5000 };
const root = document.querySelector("[data-step]");
const { name, proof, platform, target } = root?.dataset ?? {};

/** Storage that is blocked throws, and so does a frame that is not there. */
function attempt(action) {
  try {
    return action();
  } catch {
    return undefined;
  }
}

/** Only the host of the platform's login may read the message, or answer it. */
function askPlatform(subject, value) {
  const host = parent === window ? opener : parent;
  const frame = target && attempt(() => (target === "_parent" ? host : host.frames[target]));
  if (!frame) return undefined;
  const { origin } = new URL(platform);
  const message = { subject, message_id: crypto.randomUUID(), key: name, value };
  return new Promise((resolve) => {
    addEventListener("message", ({ origin: sender, data }) => {
      if (sender === origin && data?.message_id === message.message_id) resolve(data.value);
    });
    setTimeout(resolve, WAIT_MS[subject]);
    frame.postMessage(message, origin);
  });
}

const steps = {
  async login() {
    attempt(() => sessionStorage.setItem(name, proof));
    await askPlatform("lti.put_data", proof);
    location.replace(root.querySelector("a").href);
  },
  async resume() {
    const kept = attempt(() => sessionStorage.getItem(name)) ?? (await askPlatform("lti.get_data"));
    attempt(() => sessionStorage.removeItem(name));
    if (kept) {
      root.elements.proof.value = kept;
      root.submit();
    } else {
      [root.hidden, document.getElementById("blocked").hidden] = [true, false];
    }
  },
  return: () => root.submit(),
  registered() {
    root.onclick = () => (opener ?? parent).postMessage({ subject: "org.imsglobal.lti.close" }, "*");
  },
};

steps[root?.dataset.step]?.();
