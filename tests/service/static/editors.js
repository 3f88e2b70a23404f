// Starts real editors. Each gives its `editor`, its editable `element`, the `container` that a page
// would have at hand, its `text`, and `undo` and `redo` as its toolbar runs them.

function load(tag, attributes) {
  return new Promise((onload, onerror) => {
    document.head.append(
      Object.assign(document.createElement(tag), attributes, { onload, onerror }),
    );
  });
}

const style = (path) => load("link", { rel: "stylesheet", href: `/npm/${path}` });
const button = (selector) => () => document.querySelector(selector).click();

async function tinyMce(container, name) {
  await load("script", { src: `/npm/${name}/tinymce.min.js` });
  const target = container.appendChild(document.createElement("textarea"));
  // Recorded before the editor exists, as by a page that does not wait for it.
  const early = record(target);
  const [editor] = await tinymce.init({ target, license_key: "gpl", menubar: false });
  return {
    editor,
    early,
    element: editor.getBody(),
    others: [target, editor.getContainer(), editor.iframeElement],
    text: () => editor.getContent({ format: "text" }),
    undo: button("[data-mce-name=undo]"),
    redo: button("[data-mce-name=redo]"),
  };
}

export const EDITORS = {
  async textarea(container) {
    const element = container.appendChild(document.createElement("textarea"));
    const [undo, redo] = ["undo", "redo"].map((name) => () => document.execCommand(name));
    return { editor: element, element, text: () => element.value, undo, redo };
  },

  async prosemirror(container) {
    const { EditorState } = await import("@tiptap/pm/state");
    const { EditorView } = await import("@tiptap/pm/view");
    const { Schema } = await import("@tiptap/pm/model");
    const { history, redo, undo } = await import("@tiptap/pm/history");
    const { keymap } = await import("@tiptap/pm/keymap");
    const { baseKeymap } = await import("@tiptap/pm/commands");
    const paragraph = { content: "text*", toDOM: () => ["p", 0], parseDOM: [{ tag: "p" }] };
    const schema = new Schema({ nodes: { doc: { content: "paragraph+" }, paragraph, text: {} } });
    const plugins = [history(), keymap({ ...baseKeymap, "Mod-z": undo })];
    const editor = new EditorView(container, { state: EditorState.create({ schema, plugins }) });
    editor.dom.style.whiteSpace = "pre-wrap";
    return {
      editor,
      element: editor.dom,
      text: () => editor.state.doc.textContent,
      undo: () => undo(editor.state, editor.dispatch),
      redo: () => redo(editor.state, editor.dispatch),
    };
  },

  async tiptap(container) {
    const { Editor } = await import("@tiptap/core");
    const { StarterKit } = await import("@tiptap/starter-kit");
    const editor = new Editor({ element: container, extensions: [StarterKit] });
    return {
      editor,
      element: editor.view.dom,
      text: () => editor.getText(),
      undo: () => editor.commands.undo(),
      redo: () => editor.commands.redo(),
    };
  },

  async quill(container) {
    const { default: Quill } = await import("quill");
    window.katex = (await import("katex")).default;
    await style("quill/dist/quill.snow.css");
    const place = container.appendChild(document.createElement("div"));
    const modules = { toolbar: ["formula"], history: { delay: 500 } };
    const editor = new Quill(place, { theme: "snow", modules });
    return {
      editor,
      element: editor.root,
      text: () => editor.getText(),
      undo: () => editor.history.undo(),
      redo: () => editor.history.redo(),
    };
  },

  async ckeditor(container) {
    const { ClassicEditor, Essentials, Paragraph, Bold, Table } = await import("ckeditor5");
    await style("ckeditor5/dist/ckeditor5.css");
    const target = container.appendChild(document.createElement("textarea"));
    const early = record(target);
    const plugins = [Essentials, Paragraph, Bold, Table];
    const toolbar = ["undo", "redo"];
    const editor = await ClassicEditor.create({
      attachTo: target,
      licenseKey: "GPL",
      plugins,
      toolbar,
    });
    const element = editor.ui.getEditableElement();
    return {
      editor,
      early,
      element,
      others: [target],
      text: () => new DOMParser().parseFromString(editor.getData(), "text/html").body.textContent,
      undo: button("[data-cke-tooltip-text^=Undo]"),
      redo: button("[data-cke-tooltip-text^=Redo]"),
    };
  },

  async lexical(container) {
    const { createEditor, $getRoot, $createParagraphNode, UNDO_COMMAND, REDO_COMMAND } =
      await import("lexical");
    const { registerRichText } = await import("@lexical/rich-text");
    const { createEmptyHistoryState, registerHistory } = await import("@lexical/history");
    const element = container.appendChild(document.createElement("div"));
    element.contentEditable = true;
    const editor = createEditor({ namespace: "essay", onError: reportError });
    editor.setRootElement(element);
    registerRichText(editor);
    registerHistory(editor, createEmptyHistoryState(), 300);
    editor.update(() => $getRoot().append($createParagraphNode()), { discrete: true });
    return {
      editor,
      element,
      text: () => editor.getEditorState().read(() => $getRoot().getTextContent()),
      undo: () => editor.dispatchCommand(UNDO_COMMAND),
      redo: () => editor.dispatchCommand(REDO_COMMAND),
    };
  },

  async codemirror(container) {
    const { EditorView, minimalSetup } = await import("codemirror");
    const { redo, undo } = await import("@codemirror/commands");
    const editor = new EditorView({ parent: container, extensions: [minimalSetup] });
    return {
      editor,
      element: editor.contentDOM,
      text: () => editor.state.doc.toString(),
      undo: () => undo(editor),
      redo: () => redo(editor),
    };
  },

  tinymce7: (container) => tinyMce(container, "tinymce7"),
  tinymce8: (container) => tinyMce(container, "tinymce"),
};

/** Starts an editor, and records it in each way that a page might, all at once. */
export async function start(name, container) {
  const started = await EDITORS[name](container);
  const { editor, element, text, early, others = [] } = started;
  const recorders = [editor, element, container, ...others].map((target) => record(target));
  recorders.push(record(element, { text }), ...(early ? [early] : []));
  Object.assign(window, started, { recorders });
}
