// Adapters for rich editors. Each returns nothing for an object that is not its editor, or else:
//   element      the editable element
//   text()       the document's text, where the page does not show it faithfully
//   subscribe()  calls its argument at each change, and returns a function that ends that

const ADAPTERS = [tipTap, proseMirror, codeMirror, quill, ckEditor, lexical, tinyMce];

export function adapterFor(editor, element) {
  return ADAPTERS.map((adapt) => adapt(editor, element)).find(Boolean);
}

/** The adapter for the editor that runs in an element, where the element leads to it. */
export function adapterBehind(element) {
  const page = element.ownerDocument.defaultView;
  const editor =
    (element.pmViewDesc && element.editor) ??
    element.cmTile?.root?.view ??
    element.cmView?.view ??
    element.ckeditorInstance ??
    element.__lexicalEditor ??
    (element.matches(".ql-editor") ? page.Quill?.find(element.parentNode) : undefined) ??
    (page.frameElement ? page.parent : page).tinymce?.get(element.dataset.id ?? element.id);
  if (editor) return adapterFor(editor, element);
  // ProseMirror's element leads to its document, and not to its view.
  return element.pmViewDesc && { text: proseText(() => element.pmViewDesc?.node) };
}

function tipTap(editor) {
  if (!editor.extensionManager) return undefined;
  const text = proseText(() => editor.state.doc);
  return { element: editor.view.dom, text, subscribe: emitted(editor, "transaction") };
}

function proseMirror(view) {
  if (!view.dom?.pmViewDesc) return undefined;
  const setPlugins = (plugins) => view.isDestroyed || view.setProps({ plugins });
  function subscribe(update) {
    const plugin = { props: {}, spec: { view: () => ({ update }) } };
    setPlugins([...(view.props.plugins ?? []), plugin]);
    return () => setPlugins(view.props.plugins?.filter((other) => other !== plugin));
  }
  return { element: view.dom, text: proseText(() => view.state.doc), subscribe };
}

function codeMirror(view) {
  if (!view.contentDOM || !view.constructor.updateListener) return undefined;
  function subscribe(changed) {
    // The recorder imports nothing, so it reaches StateEffect through one of the view's effects.
    const { appendConfig } = view.constructor.scrollIntoView(0).constructor;
    const listener = view.constructor.updateListener.of((update) => update.docChanged && changed());
    // The first focus may come in the middle of an update, which allows no other.
    queueMicrotask(() => view.dispatch({ effects: appendConfig.of(listener) }));
  }
  return { element: view.contentDOM, text: readOnce(() => view.state.doc, String), subscribe };
}

function quill(editor) {
  if (!editor.root || !editor.getText) return undefined;
  const text = () => editor.getText().slice(0, -1);
  return { element: editor.root, text, subscribe: emitted(editor, "text-change") };
}

function ckEditor(editor, element) {
  if (!editor.editing?.view) return undefined;
  const { document } = editor.model;
  const roots = [...editor.editing.view.domRoots];
  const [name, root] = roots.find(([, other]) => other === element) ?? roots[0] ?? [];
  const line = (text) => (text.endsWith("\n") ? text : `${text}\n`);
  const lines = (node) => node.data ?? line([...node.getChildren()].map(lines).join(""));
  const text = () => lines(document.getRoot(name)).slice(0, -1);
  return { element: root, text, subscribe: emitted(document, "change:data") };
}

function lexical(editor) {
  if (!editor.registerUpdateListener) return undefined;
  const subscribe = (changed) => editor.registerUpdateListener(changed);
  return { element: editor.getRootElement(), subscribe };
}

function tinyMce(editor) {
  if (!editor.editorManager) return undefined;
  const element = editor.initialized ? editor.getBody() : null;
  return { element, subscribe: emitted(editor, "change undo redo SetContent") };
}

function emitted(emitter, name) {
  return (changed) => {
    // Some emitters take a handler's result as an order to cancel.
    const handler = () => void changed();
    emitter.on(name, handler);
    return () => emitter.off(name, handler);
  };
}

function proseText(current) {
  const leaf = (node) => (node.isInline && node.type.spec.selectable === false ? "\n" : "");
  return readOnce(current, (doc) => doc.textBetween(0, doc.content.size, "\n", leaf));
}

/** The text of an immutable document, read again only when the editor has a new one. */
function readOnce(current, read) {
  let [known, text] = [undefined, ""];
  return () => {
    const doc = current();
    if (doc && doc !== known) [known, text] = [doc, read(doc)];
    return text;
  };
}
