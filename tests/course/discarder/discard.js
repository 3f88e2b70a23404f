// A tab that opens at "#discard" has the editor's tab discarded, and then brought back.
const { tabs } = globalThis.browser ?? chrome;
const served = new Set();

tabs.onUpdated.addListener(async (id, _, { url }) => {
  if (!url?.endsWith("#discard") || served.has(id)) return;
  served.add(id);
  const editor = async () => (await tabs.query({})).find((tab) => tab.url.includes("#/write/"));
  await tabs.discard((await editor()).id);
  const discarded = await editor();
  await tabs.update(id, { url: `${url}ed=${discarded.discarded}` });
  await tabs.update(discarded.id, { active: true });
});
