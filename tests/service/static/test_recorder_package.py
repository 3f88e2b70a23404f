"""The folder installs as an npm package, with types, as the manual says."""

import subprocess
from importlib.resources import files

from tests.npm import node_modules

PAGE = """import { record, type Edit } from "keygait-recorder";

export function start(field: HTMLElement): [Edit[] | undefined, string] {
  const recorder = record(field, { resume: { edits: 0 } });
  // @ts-expect-error
  record(field, { key: false });
  return [recorder.takeNew({ final: true })?.edits, recorder.text()];
}
"""


def test_the_package_installs_type_checks_and_imports_with_no_browser(tmp_path):
    compiler = node_modules() / ".bin" / "tsc"
    (tmp_path / "package.json").write_text('{"type": "module"}')
    (tmp_path / "page.ts").write_text(PAGE)
    static = files("keygait.service") / "static"
    for command in (
        ["npm", "install", "--offline", "--no-audit", "--install-links", str(static)],
        [compiler, "--strict", "--module", "nodenext", "page.ts"],
        ["node", "page.js"],
    ):
        subprocess.run(command, cwd=tmp_path, check=True)
